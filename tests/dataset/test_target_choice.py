"""Which column is the outcome, and which of its classes is the case."""

import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of, written
from support import simulated

from reportgen.errors import InputError

RANDOM = np.random.default_rng(0)


def classes(*labels):
    return RANDOM.choice(labels or (0, 1), 120)


def table_of(**columns):
    return simulated(features=3).drop(columns="y").assign(**columns)


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"diagnosis": classes(), "smoker": classes()}, "diagnosis"),
        ({"label": classes(), "died": classes()}, "label"),
        ({"sex": classes(), "chd": classes()}, "chd"),
        ({"smoker": classes(), "DEATH_EVENT": classes()}, "DEATH_EVENT"),
        ({"rs1": classes(), "rs2": classes(), "rs3": classes(), "sick": classes()}, "sick"),
        ({"label": 0.03, "status": classes()}, "status"),
    ],
)
def test_a_target_without_a_rival_is_inferred(columns, target):
    assert dataset_of(table_of(**columns)).target.name == target


FINE = classes("a", "b", "c", "d")


@pytest.mark.parametrize(
    "columns",
    [
        {"Response": classes("good", "poor"), "Recurred": classes()},
        {"outcome": FINE, "tumour": FINE > "b", "sex": classes()},
        {"Survive": classes(), "Emergency": classes()},
        {"stroke": classes(), "hypertension": classes()},
        {"death": classes(), "relapse": classes()},
        {"disease": classes(), "taxon": classes(0, 0, 0, 0.013, 0.2)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_where_another_column_is_as_likely_both_are_listed(columns):
    with pytest.raises(InputError, match="--target") as error:
        dataset_of(table_of(**columns))
    assert all(f"'{name}'" in str(error.value) for name in list(columns)[:2])


def test_a_persons_sex_is_never_guessed():
    with pytest.raises(InputError, match="--target"):
        dataset_of(table_of(sex=classes("f", "m")))


def test_without_a_header_classes_at_both_ends_stop(tmp_path):
    table = pd.concat([pd.Series(classes()), table_of(last=classes())], axis=1)
    with pytest.raises(InputError, match="'5' or '1'"):
        dataset_of(written(tmp_path, table.to_csv(index=False, header=False)))


PAIRS = (
    "case/control AD/healthy tumour/normal relapsed/censored t/n malignant/benign M/B dead/alive CRC/Healthy_Control"
)
PAIRS += " yes/no 2/1 1/0 1/-1 4/2 IBD/nonIBD non-survivor/survivor recurrence/no-recurrence ER+/ER- abnormal/normal"


@pytest.mark.parametrize("pair", PAIRS.split())
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_the_case_is_positive_however_common(pair, share):
    case, control = pair.split("/")
    assert dataset_of(table_of(y=np.where(np.arange(120) < share * 120, case, control))).target.positive == case


def test_labels_that_say_nothing_make_the_rarer_positive():
    assert dataset_of(table_of(y=["ALL", "ALL", "AML"] * 40)).target.positive == "AML"


@pytest.mark.parametrize("code", [-9, 9, 999])
def test_nines_apart_from_the_outcomes_are_missing(code):
    table = table_of(y=[1, 2, 2, 1, 2, code] * 20)
    dataset = dataset_of(table)
    assert (dataset.target.counts, dataset.unlabelled) == ({"1": 40, "2": 60}, 20)
    assert len(dataset_of(table, categorical="y").target.classes) == 3


@pytest.mark.parametrize("values", [range(10), (4, 9), (3, 6, 9), range(-9, 12), range(60, 100)])
def test_a_nine_among_the_outcomes_is_one(values):
    assert dataset_of(table_of(y=np.resize(values, 120))).unlabelled == 0


@pytest.mark.parametrize(("spread", "is_noted"), [(0.05, True), (0.7, False)])
def test_a_class_of_repeated_injections_is_named(spread, is_noted):
    table = simulated(shares=(0.45, 0.45, 0.1))
    table.loc[table["y"] == 2, table.columns[:-1]] *= spread
    assert any("--missing 'y=2'" in note for note in dataset_of(table).notes) == is_noted
