import numpy as np
import pytest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, MinMaxScaler, StandardScaler
from support import finding_of, simulated, study_of

from benchmarks.stand_in import PlainRidge
from reportgen.audits.choices import AUDIT


def test_each_choice_equals_scikit_learn():
    table = simulated(83, 4, shares=None)
    table.loc[::7, "x0"] = np.nan
    study = study_of(table, repeats=1)
    X, y, folds = study.dataset.matrix, study.target.values, [f.rows for f in study.design.splits[0]]
    measures = AUDIT.run(study).measures
    median, scale = SimpleImputer(strategy="median"), StandardScaler()
    # Mirrored, because a value on an edge goes to the lower bin, which keeps a run of zeros apart.
    bins = FunctionTransformer(np.negative), KBinsDiscretizer(encode="ordinal", quantile_method="linear")
    complete = [(train[train % 7 > 0], test) for train, test in folds]
    for key, steps, cv in [
        ("usual", [median, scale], folds),
        ("min_max", [median, MinMaxScaler()], folds),
        ("binning", [median, *bins, scale], folds),
        ("constant", [SimpleImputer(strategy="constant", fill_value=0), scale], folds),
        ("knn", [scale, KNNImputer(), StandardScaler()], folds),
        ("complete_cases", [median, scale], complete),
    ]:
        predicted = cross_val_predict(make_pipeline(*steps, PlainRidge()), X, y, cv=cv)
        assert measures[key].value == pytest.approx(r2_score(y, predicted)), key


def abundances(seed=0):
    """The outcome is linear in the logarithms of very skewed features."""
    table = simulated(200, 4, signal=2, shares=None, seed=seed)
    table.iloc[:, :4] = np.exp(4 * table.iloc[:, :4])
    return table


@pytest.mark.parametrize("seed", range(5))
def test_a_result_that_needs_logarithms_is_described(seed):
    finding = finding_of(AUDIT, abundances(seed), repeats=1)
    assert finding.status == "skipped"
    assert "with logarithms of skewed columns" in finding.summary
    assert finding.measures["log"].value == pytest.approx(8 / 9, abs=0.04)


def test_the_authors_model_is_not_warned_for_what_a_stand_in_hangs_on():
    finding = finding_of(AUDIT, abundances(), model=Ridge(), repeats=1)
    assert finding.status == "skipped"
    assert "only the stand-in. With default ridge regression" in finding.summary


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.3, 0.3, 0.4), None])
def test_only_choices_that_apply_are_tried(shares):
    finding = finding_of(AUDIT, simulated(signal=0.5, shares=shares), repeats=1)
    assert (finding.status, set(finding.measures)) == ("pass", {"usual", "min_max", "binning"})


def test_numbering_unordered_categories_loses_their_signal():
    table = simulated(150, 2, signal=0, shares=None).assign(kind=np.tile(["a", "b", "c"], 50))
    finding = finding_of(AUDIT, table.assign(y=table["y"] + 4 * (table["kind"] == "b")), repeats=1)
    assert finding.measures["ordinal"].value < 0.1 < 0.6 < finding.measures["usual"].value
    assert "falls to" in finding.summary


def test_a_tree_on_yes_or_no_features_has_no_choice():
    table = simulated(60)
    assert finding_of(AUDIT, (table > 0.5).astype(int), model="tree").status == "skipped"
