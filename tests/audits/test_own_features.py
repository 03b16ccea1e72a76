"""The authors' coefficients and selections, against plain scikit-learn on the same folds."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVC
from support import finding_of, simulated, study_of

from reportgen.audits.features import AUDIT, nogueira
from reportgen.audits.features.reading import read


def read_and_fitted(table, model):
    study = study_of(table, model, target="y", repeats=1, folds=3)
    X, y = table.drop(columns="y"), table["y"]
    with study.engine:
        return read(study), [clone(model).fit(X.iloc[f.train], y.iloc[f.train]) for f in study.design.splits[0]]


def cells(finding):
    (table,) = finding.tables
    return {row[0]: dict(zip(table.header[1:], row[1:], strict=True)) for row in table.rows}


def spread_out(coefficients, support):
    whole = np.zeros(len(support))
    whole[support] = np.ravel(coefficients)
    return whole


LOGISTIC = LogisticRegression(tol=1e-8)
SELECTING = make_pipeline(StandardScaler(), SelectKBest(k=6), LOGISTIC)
COEFFICIENTS = {
    "bare": (LOGISTIC, lambda m: m.coef_[0]),
    "selector": (SELECTING, lambda m: spread_out(m[-1].coef_, m[1].get_support())),
    "tables": (clone(SELECTING).set_output(transform="pandas"), lambda m: spread_out(m[-1].coef_, m[1].get_support())),
    "search": (
        GridSearchCV(SELECTING, {"selectkbest__k": [4]}, cv=2),
        lambda m: spread_out(m.best_estimator_[-1].coef_, m.best_estimator_[1].get_support()),
    ),
    "rfe": (RFE(LOGISTIC, n_features_to_select=5, step=0.5), lambda m: spread_out(m.estimator_.coef_, m.support_)),
    "pca": (make_pipeline(PCA(4, svd_solver="full"), LOGISTIC), lambda m: m[-1].coef_[0] @ m[0].components_),
    "pls": (PLSRegression(2), lambda m: m.coef_[0]),
    "sampler": (with_sampler(SMOTE(random_state=0), SVC(kernel="linear")), lambda m: m[-1].coef_[0]),
    "own code": (
        make_pipeline(FunctionTransformer(lambda X: np.exp(X[["x7", "x1"]].to_numpy() / 4)), LOGISTIC),
        lambda m: spread_out(m[-1].coef_[0, ::-1], np.isin(np.arange(150), [1, 7])),
    ),
}


@pytest.mark.parametrize("name", COEFFICIENTS)
def test_coefficients_on_a_wide_table(name):
    model, coefficients = COEFFICIENTS[name]
    readout, fitted = read_and_fitted(simulated(60, 150, shares=(0.6, 0.4)), model)
    expected = np.array([coefficients(each) for each in fitted])
    np.testing.assert_allclose(readout.coefficients, expected, atol=1e-5)
    np.testing.assert_array_equal(readout.kept, expected != 0)


def test_a_lasso_selects_by_its_zeros():
    table, model = simulated(80, 300, shares=None), make_pipeline(StandardScaler(), Lasso(0.3))
    kept = np.array([each[-1].coef_ != 0 for each in read_and_fitted(table, model)[1]])
    finding = finding_of(AUDIT, table, model=model, repeats=1, folds=3)
    assert finding.measures["selected"].value == kept.sum(axis=1).mean()
    assert f"agree on {kept.all(axis=0).sum()}, and {kept.any(axis=0).sum()} are kept" in finding.summary
    assert [cells(finding)[name]["Folds kept"] for name in ("x0", "x1")] == ["3 of 3"] * 2


@pytest.mark.parametrize("last", [[SVC()], [Nystroem(n_components=9), LOGISTIC]])
def test_a_selection_before_a_black_box(last):
    table, model = simulated(60, 400), make_pipeline(SelectFromModel(Ridge(), max_features=7), *last)
    readout, fitted = read_and_fitted(table, model)
    np.testing.assert_array_equal(readout.kept, [each[0].get_support() for each in fitted])
    finding = finding_of(AUDIT, table, model=model, repeats=1)
    assert "standing in" not in finding.summary
    assert cells(finding)["x0"] == {"Folds kept": "5 of 5"}


def test_a_forest_on_a_wide_table_gives_its_own_importances():
    readout, fitted = read_and_fitted(simulated(60, 150), RandomForestClassifier(10, random_state=0))
    np.testing.assert_allclose(readout.weights, [each.feature_importances_ for each in fitted])


def test_columns_keep_their_names_through_blocks_splines_and_products():
    table = simulated(150, 5, shares=None).assign(kind=np.resize(["north", "south", "east"], 150))
    table = table.assign(y=table["y"] + 3 * table["x2"] * table["x3"], x4=table["x4"].mask(table.index < 9))
    blocks = make_column_transformer(
        (OneHotEncoder(), ["kind"]),
        (SplineTransformer(), [0]),
        (PolynomialFeatures(interaction_only=True, include_bias=False), slice("x2", "x3")),
        (make_union(SimpleImputer(), SimpleImputer(strategy="median")), ["x4"]),
        remainder="passthrough",
    )
    model = make_pipeline(blocks, Ridge())
    readout, fitted = read_and_fitted(table, model)
    by_name = [dict(zip(each[0].get_feature_names_out(), each[-1].coef_, strict=True)) for each in fitted]
    expected = [[own["remainder__x1"], own["polynomialfeatures__x2 x3"]] for own in by_name]
    np.testing.assert_allclose(readout.coefficients[:, [1, -1]], expected)
    finding = finding_of(AUDIT, table, model=model, target="y", repeats=1)
    shown = {name: row["Coefficient (range over folds)"] for name, row in cells(finding).items()}
    assert (next(iter(shown)), shown["x0"], shown["kind"], shown["x1"][:2]) == ("x2 × x3", "", "", "+1")


@pytest.mark.parametrize("drop", [None, "first"])
def test_a_level_is_set_against_the_commonest_unless_it_is_rare_or_a_site(drop):
    table = simulated(200, 2).assign(
        stage=np.resize(["II", "II", "I", "III"], 200), clinic=np.resize(["Mercy", "Grace"], 200)
    )
    table.loc[:3, "stage"] = "Tristan"
    encoder = OneHotEncoder(drop=drop, handle_unknown="ignore")
    model = make_pipeline(make_column_transformer((encoder, ["stage", "clinic"]), remainder="passthrough"), LOGISTIC)
    fitted = read_and_fitted(table, model)[1]
    by_name = [dict(zip(each[0].get_feature_names_out(), each[-1].coef_[0], strict=True)) for each in fitted]
    expected = np.mean([own["onehotencoder__stage_III"] - own["onehotencoder__stage_II"] for own in by_name])
    finding = finding_of(AUDIT, table, model=model, target="y", repeats=1, folds=3)
    shown = cells(finding)["stage: III against II"]["Coefficient (range over folds)"]
    assert float(shown.split()[0].replace("−", "-")) == pytest.approx(expected, abs=0.005)
    assert not any(level in str(finding) for level in ("Tristan", "Mercy", "Grace"))


@pytest.mark.parametrize(("positive", "sign"), [("case", "+"), ("control", "−")])
def test_a_positive_coefficient_favours_the_positive_class(positive, sign):
    table = simulated().replace({"y": {0: "control", 1: "case"}})
    finding = finding_of(AUDIT, table, model=LOGISTIC, positive=positive, repeats=1)
    assert cells(finding)["x0"]["Coefficient (range over folds)"].startswith(sign)


def test_it_takes_one_fit_for_each_fold_and_no_new_search(monkeypatch):
    study = study_of(simulated(60, 150), GridSearchCV(SELECTING, {"selectkbest__k": [2, 9]}, cv=2), repeats=2)
    with study.engine:
        assert study.has_skill
        monkeypatch.delattr(GridSearchCV, "_run_search")
        before = study.engine.fits
        assert AUDIT.run(study).measures["selected"].value <= 9
    assert study.engine.fits - before == 5


def test_stability_is_kunchevas_index_where_the_lists_are_equally_long():
    first, second = np.arange(20) < 5, (np.arange(20) >= 2) & (np.arange(20) < 7)
    assert nogueira(np.array([first, second])) == pytest.approx((3 * 20 - 5**2) / (5 * (20 - 5)))
