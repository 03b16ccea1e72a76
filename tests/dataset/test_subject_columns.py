"""Subjects, counters and second names under names that say nothing, beside the columns that resemble them."""

import numpy as np
import pandas as pd
import pytest
from inputs import dataset_of
from support import cohort, finding_of, simulated, study_of

from reportgen.audits.battery import BATTERY
from reportgen.errors import InputError

CODES = np.random.default_rng(5).choice(10**8, 1_000, replace=False) + 10**8
WRITTEN = {
    "from 1": lambda number: number + 1,
    "by hundreds": lambda number: 101 + number // 10 * 100 + number % 10,
    "random": lambda number: CODES[number],
    "text": lambda number: f"{'ABC'[number % 3]}-{CODES[number]:x}",
}


def subjects_of(table, **options):
    return study_of(table, target="y", **options).design.dependence.subjects


def assert_found(table, truth, **options):
    assert np.array_equal(subjects_of(table, **options).codes, pd.factorize(truth)[0])


def noise(*shape, seed=3):
    return np.random.default_rng(seed).normal(size=shape)


def unnamed(table, written="from 1"):
    return table.assign(patient_id=table["patient_id"].map(WRITTEN[written])).rename(columns={"patient_id": "q"})


@pytest.mark.parametrize("written", WRITTEN)
@pytest.mark.parametrize("outcome", ["of the subject", "of the visit", "quantity"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_subjects_are_found_under_any_name(written, outcome, shuffled):
    table = unnamed(cohort(40, 4, likeness=0.8), written)
    table["y"] = {"of the subject": table["y"], "of the visit": noise(160) > 0, "quantity": noise(160)}[outcome]
    table = table.sample(frac=1, random_state=0) if shuffled else table
    assert_found(table, table["q"])
    assert dataset_of(table).excluded == {"q": "identifier"}


def test_a_faint_likeness_in_many_features_counts_where_subjects_keep_their_outcome():
    table = unnamed(cohort(40, 4, likeness=0.33, features=80))
    assert_found(table, table["q"])


def test_an_outcome_that_is_fixed_at_each_number_and_free_at_the_next_shows_subjects():
    table = unnamed(cohort(60, 4, likeness=0))
    assert_found(table, table["q"])
    assert subjects_of(table.assign(y=table["q"] > 30)) is None


def test_a_panel_that_measures_only_its_outcome():
    person, day = np.divmod(np.arange(200), 8)
    table = pd.DataFrame({"q": person + 301, "t": day, "y": 2 * day + 2 * noise(25, seed=1)[person] + noise(200)})
    assert_found(table, person)
    assert list(dataset_of(table).features) == ["t"]


def test_a_trait_of_the_subjects_stays_a_feature():
    table = unnamed(cohort(40, 4))
    table = table.assign(a=table["q"] // 2, b=CODES[table["q"]] % 3_000 + 1_000)[["a", "b", *table]]
    assert dataset_of(table).excluded == {"q": "identifier"}


@pytest.mark.parametrize("kind", ["integers", "text"])
def test_subjects_are_found_among_thousands_of_counts(kind):
    table = unnamed(cohort(30, 4, features=2_000), "from 1" if kind == "integers" else "text")
    counts = (table.filter(like="x") * 4).round().abs().astype(int)
    table = pd.concat([counts.iloc[:, :900], table[["q"]], counts.iloc[:, 900:], table[["y"]]], axis=1)
    assert dataset_of(table).excluded == {"q": "identifier"}


def test_subjects_are_preferred_to_their_sessions():
    table = unnamed(cohort(40, 6)).assign(session=np.arange(240) // 2)
    table[table.filter(like="x").columns] += noise(120, 10).repeat(2, axis=0)
    assert_found(table, table["q"])
    assert set(dataset_of(table).excluded) == {"q", "session"}


def test_a_placeholder_does_not_hide_unnamed_subjects():
    table = unnamed(cohort(40, 4), "text")
    assert subjects_of(table.assign(q=table["q"].mask(table.index < 48, "unknown"))).count == 28 + 48


def test_an_infinite_value_is_no_code():
    assert dataset_of(unnamed(cohort()).assign(z=np.append(np.inf, np.arange(149) % 30))).subject_column == "q"


def test_a_long_table_is_sampled():
    assert dataset_of(unnamed(cohort(10_000, 3)).sample(frac=1, random_state=0)).subject_column == "q"


def test_keep_overrides_and_the_note_names_the_option():
    table = unnamed(cohort())
    assert subjects_of(table, keep="q") is None
    assert study_of(table, group="none").design.unit == "row"


def lookalike(kind, seed):
    random = np.random.default_rng(seed)
    table, rows = simulated(400, seed=seed), 400
    features = table.columns.drop("y")
    if kind in ("site", "category", "many categories"):
        levels = {"site": 12, "category": 15, "many categories": 40}[kind]
        codes = random.integers(levels, size=rows)
        table[features] += random.normal(size=(levels, len(features)))[codes]
        return table.assign(q=codes + 1 if kind == "site" else ["kind " + "x" * code for code in codes])
    values = {
        "age": random.integers(18, 90, rows),
        "count": random.poisson(12, rows) - 3,
        "dose": np.arange(rows) % 40,
        "sorted": np.sort(random.integers(0, 100, rows)),
        "copies": random.integers(0, 300, rows),
    }[kind]
    table[features] += 3 * (values / values.std())[:, None]
    table = table.assign(q=values)
    return table.iloc[np.arange(rows) % 100] if kind == "copies" else table


@pytest.mark.parametrize("kind", ["age", "count", "dose", "sorted", "copies", "site", "category", "many categories"])
@pytest.mark.parametrize("seed", range(3))
def test_features_that_make_rows_alike_are_no_subjects(kind, seed):
    table = lookalike(kind, seed)
    assert subjects_of(table) is None
    assert dataset_of(table).excluded == {}


def test_a_column_that_may_be_sites_or_subjects_is_named_and_not_cleared():
    table = lookalike("site", 0)
    assert any("“q”" in note and "--group" in note and "--batch" in note for note in dataset_of(table).notes)
    assert "“q” may identify subjects" in finding_of(BATTERY["groups"], table).summary


def test_the_ages_of_unnamed_patients_are_not_their_numbers():
    table = cohort(40, 4)
    ages = np.random.default_rng(0).integers(20, 80, 40)[table.pop("patient_id")]
    assert dataset_of(table.assign(q=ages)).excluded == {}


@pytest.mark.parametrize("options", [{}, {"group": "patient_id"}])
def test_a_second_name_for_a_group_is_no_feature_but_a_trait_is(options):
    table = cohort()
    number = table["patient_id"]
    others = {"a": number.map(lambda n: f"{CODES[n]:x}"), "b": 900 - 2 * number, "c": noise(30)[number]}
    excluded = dataset_of(table.assign(**others, d=CODES[number] % 5_000), **options).excluded
    assert set(excluded) == {"patient_id", "a", "b"}


@pytest.mark.parametrize("order", ["rising", "falling", "shuffled"])
def test_a_counter_with_gaps_is_no_feature(order):
    table = simulated(150).assign(q=np.sort(np.random.default_rng(0).choice(200, 150, replace=False)))
    table = {"rising": table, "falling": table[::-1], "shuffled": table.sample(frac=1, random_state=0)}[order]
    assert dataset_of(table).excluded == {"q": "row counter"}


@pytest.mark.parametrize("spread", [30, 3_000])
def test_a_sorted_measurement_is_no_counter(spread):
    assert dataset_of(simulated(150).assign(q=np.sort(noise(150) * spread).round())).excluded == {}


def test_two_subjects_are_said_to_be_two():
    with pytest.raises(InputError, match="come from 2 subjects"):
        study_of(simulated().assign(subject=["subject-1", "subject-2"] * 60))


@pytest.mark.parametrize("name", ["patient_id", "q"])
@pytest.mark.parametrize("with_it", [[], ["y"]])
def test_an_identifier_typed_once_for_each_block_is_filled_down(name, with_it):
    whole = cohort(40, 5).rename(columns={"patient_id": name}).sample(frac=0.8, random_state=0).sort_index()
    table = whole.copy()
    table[[name, *with_it]] = whole[[name, *with_it]].mask(whole[name].duplicated(), axis=0)
    assert_found(table, whole[name])
    assert dataset_of(table).target.values.tolist() == whole["y"].tolist()


def test_a_block_keeps_its_identifier_where_its_first_row_has_no_outcome():
    table = cohort().astype(float)
    table.loc[table.index % 5 > 0, "patient_id"] = np.nan
    table.loc[::10, "y"] = np.nan
    assert subjects_of(table).count == 30


@pytest.mark.parametrize("sort", [False, True])
def test_identifiers_that_are_merely_lost_are_not_filled_down(sort):
    table = simulated(200).sort_values("y") if sort else simulated(200)
    is_lost = np.append(False, noise(199) > 0)
    assert subjects_of(table.assign(patient_id=np.where(is_lost, np.nan, np.arange(200)))) is None


@pytest.mark.parametrize(
    ("name", "site", "visits"),
    [
        ("patient", "site", 1),
        ("patient", "site", 3),
        ("patient", "Klinik", 3),
        ("q", "site", 3),
        ("id", "site", 1),
        ("patient", "Klinik", 1),
    ],
)
def test_numbers_that_restart_at_each_site_are_different_people(name, site, visits):
    table = cohort(240, visits)
    person = table.pop("patient_id")
    assert_found(table.assign(**{name: person % 60 + 1, site: (person // 60).map("WXYZ".__getitem__)}), person)


@pytest.mark.parametrize("likeness", [0, 1])
def test_patients_who_are_measured_in_every_batch_stay_whole(likeness):
    table = cohort(60, 4, likeness=likeness, signal=0).assign(batch=np.arange(240) % 4)
    assert_found(table.assign(y=noise(240) > 0) if likeness else table, table["patient_id"])


@pytest.mark.parametrize(("placeholder", "rows"), [("unknown", 5), ("-", 5), ("pending", 30), (0, 30), (-1, 5)])
@pytest.mark.parametrize("options", [{}, {"group": "patient_id"}])
def test_a_placeholder_is_no_subject(placeholder, rows, options):
    table = cohort(40)
    ids = table["patient_id"] + 1
    ids = ids.map("P{}".format) if isinstance(placeholder, str) else ids
    found = subjects_of(table.assign(patient_id=ids.mask(table.index < rows, placeholder)), **options)
    assert found.count == 40 - rows // 5 + rows


def test_subject_0_is_a_subject():
    assert subjects_of(cohort(40)).count == 40


def test_a_subtype_in_some_names_is_no_subject():
    table = simulated(60)
    table.loc[:19, "x3"] += 5
    names = [f"T_{CODES[row]}_{'early' if row < 20 else 'late'}" if row < 40 else f"N_{row}" for row in range(60)]
    assert subjects_of(table.assign(sample=names)) is None


@pytest.mark.parametrize(("name", "restarts"), [("patient_id", True), ("patient_id", False), ("q", False)])
def test_a_hospitals_prefix_is_no_subject(name, restarts):
    table = cohort(12, 8).assign(y=noise(96) > 0)
    numbers = np.arange(96) % 8 + 1 if restarts else CODES[:96] % 1_000
    ids = [f"H{hospital:02}-{number:03}" for hospital, number in zip(table.pop("patient_id"), numbers, strict=True)]
    assert subjects_of(table.assign(**{name: ids})) is None


@pytest.mark.parametrize("name", ["patient_id", "q"])
def test_visits_with_outcomes_of_their_own_still_go_with_their_stem(name):
    table = cohort(12, 4).assign(y=noise(48) > 0)
    person = table.pop("patient_id")
    assert_found(table.assign(**{name: [f"P{number}_V{row % 4}" for row, number in person.items()]}), person)


def molecules(count):
    random = np.random.default_rng(0)
    parts = ["C(=O)", "[C@@H](N)", "c1ccccc1", "OC", "C(F)(F)", "N=C", "[NH2+]"]
    return ["C" * (1 + row // 5) + "(O)" + "".join(random.choice(parts, 8)) for row in range(count)]


def test_the_start_of_a_molecule_is_no_subject():
    table = cohort().drop(columns="patient_id").assign(q=molecules(150))
    assert subjects_of(table) is None
    assert any("scaffolds" in note for note in dataset_of(table).notes)


def test_molecules_alone_stop_with_what_to_add():
    with pytest.raises(InputError, match=r"descriptors.*scaffolds"):
        dataset_of(pd.DataFrame({"num": range(100), "active": [0, 1] * 50, "q": molecules(100)}))


def test_subjects_found_by_their_values_are_sought_in_the_held_out_rows():
    table = unnamed(cohort(40, likeness=5, signal=0), "random")
    finding = finding_of(BATTERY["holdout"], table[table.index % 5 > 0], test=table[::5], repeats=1)
    assert (finding.status, finding.measures["shared_groups"].value) == ("fail", 40)
