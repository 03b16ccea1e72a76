import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline
from scipy.stats import norm
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import LinearSVC
from support import finding_of, folds_in, public, shared, study_of

import reportgen
from reportgen.audits.covariates import AUDIT
from reportgen.audits.covariates.terms import spline
from reportgen.dataset.covariates import age_and_sex
from reportgen.errors import InputError
from reportgen.render import overview


def aged(rows=400, tracking=1.0, signal=0.0, gap=15, classes=2, curve=np.asarray, seed=0):
    """Each class is `gap` years older than the last. Three markers follow age, and `x3` tells the outcome itself."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes if classes else random.normal(size=rows)
    age = np.round(50 + gap * y + 10 * random.normal(size=rows))
    X = random.normal(size=(rows, 6))
    X[:, :3] += tracking * curve((age[:, None] - age.mean()) / 10)
    X[:, 3] += signal * y
    return pd.DataFrame(X).add_prefix("x").assign(age=age, y=y).sample(frac=1, random_state=0, ignore_index=True)


def test_the_spline_spans_the_natural_cubic_splines():
    values = np.random.default_rng(0).gamma(3, size=300)
    knots = np.quantile(values, [0.05, 0.35, 0.65, 0.95])
    natural, inside = CubicSpline(knots, [1, -2, 0.5, 3], bc_type="natural"), np.clip(values, knots[0], knots[-1])
    curve = natural(inside) + natural(inside, 1) * (values - inside)
    assert spline(values).shape == (300, 3)
    assert LinearRegression().fit(spline(values), curve).score(spline(values), curve) == pytest.approx(1)


def test_markers_that_only_track_age_are_named_on_page_one_with_the_score_at_equal_age():
    result = reportgen.audit(aged(), "y", drop="age", only="covariates", jobs=1).result
    finding = result.finding("covariates")
    assert (finding.status, finding in overview.featured(result)) == ("warn", True)
    assert result.estimate.value > 0.7
    assert result.corrected.value == pytest.approx(0.5, abs=0.05)
    assert result.corrected.reason == "at equal “age”"
    # Two normal distributions that are 1.5 SD apart.
    assert finding.measures["alone"].value == pytest.approx(norm.cdf(0.75), abs=0.04)
    assert finding.measures["added"].low < 0.005 > finding.measures["added"].value


@pytest.mark.parametrize("classes", [2, 3, 0])
@pytest.mark.parametrize(("drop", "status"), [("age", "warn"), (None, "open")])
def test_tracking_is_found_for_each_kind_of_outcome(classes, drop, status):
    finding = finding_of(AUDIT, aged(600, classes=classes, gap=10), target="y", drop=drop, repeats=1)
    assert finding.status == status
    assert finding.corrected.value < (1 / classes if classes else 0) + 0.06


def test_tracking_along_a_curve_is_found():
    table = aged(600, gap=0, curve=np.square)
    table["y"] = (np.abs(table["age"] - 50) + np.random.default_rng(1).normal(0, 5, 600) > 8).astype(int)
    assert finding_of(AUDIT, table, drop="age", repeats=1).status == "warn"


@pytest.mark.parametrize("model", [None, GaussianNB(), LinearSVC()])
@pytest.mark.parametrize("drop", ["age", None])
def test_a_true_marker_is_left_alone_with_or_without_age(model, drop):
    finding = finding_of(AUDIT, aged(tracking=0.2, signal=1.2), model=model, drop=drop, repeats=1)
    assert (finding.status, finding.corrected, finding.rungs) == ("pass", None, [])
    assert finding.measures["added_roc_auc"].low > 0


def test_the_auc_at_equal_age_is_that_of_the_markers_own_effect():
    table = aged(4000, tracking=0, signal=1)
    finding = finding_of(AUDIT, table, metric="roc_auc", repeats=1)
    expected = {"alone": 1.5, "adjusted": 1, "together": np.hypot(1, 1.5)}
    for name, distance in expected.items():
        assert finding.measures[name].value == pytest.approx(norm.cdf(distance / np.sqrt(2)), abs=0.015)


def test_the_figures_equal_scikit_learns_on_the_same_folds():
    table = aged(1000, tracking=0.5, signal=0.6)
    report = reportgen.audit(table, "y", drop="age", only="covariates", repeats=1, jobs=1)
    measures, y = report.result.finding("covariates").measures, table["y"].to_numpy()
    terms = SplineTransformer(3, knots="quantile").fit_transform(table[["age"]])
    plain, (folds,) = LogisticRegression(C=100, max_iter=1000), folds_in(report.predictions)
    areas = [
        roc_auc_score(y[test], plain.fit(terms[own], y[own]).decision_function(terms[test])) for own, test in folds
    ]
    assert measures["alone_roc_auc"].value == pytest.approx(np.mean(areas), abs=0.005)
    overlap = np.abs(y - plain.fit(terms, y).predict_proba(terms)[:, 1])
    called = report.predictions.sort_values("row")["predicted"].astype(int)
    expected = balanced_accuracy_score(y, called, sample_weight=overlap)
    assert measures["adjusted"].value == pytest.approx(expected, abs=0.005)


def test_r2_at_equal_sex_is_that_of_the_departures_from_each_sexs_means():
    table = aged(300, classes=0, signal=1).drop(columns="age")
    table["Gender"] = np.where(table["x0"] > 0, "F", "M")
    report = reportgen.audit(table, "y", only="covariates", repeats=1, jobs=1)
    both = report.predictions.sort_values("row")[["observed", "predicted"]].reset_index(drop=True)
    departures = both - both.groupby(table["Gender"]).transform("mean")
    assert report.result.finding("covariates").measures["adjusted"].value == pytest.approx(
        r2_score(*departures.T.values)
    )


def test_the_authors_are_not_blamed_for_what_the_stand_in_cannot_see():
    table = aged(500)
    table["x4"] += 2.5 * table["y"] * np.random.default_rng(2).choice([-1, 1], 500)
    finding = finding_of(AUDIT, table, drop="age", repeats=1)
    assert (finding.status, finding.corrected) == ("skipped", None)
    assert finding_of(AUDIT, table, drop="age", repeats=1, model=LogisticRegression()).status == "warn"


@pytest.mark.parametrize(("model", "status"), [(None, "open"), (LogisticRegression(), "warn")])
def test_the_authors_model_must_add_to_what_they_name(model, status):
    table = aged(800, tracking=0).rename(columns={"age": "score"})
    assert finding_of(AUDIT, table, model=model, covariate="score", repeats=1).status == status


def test_a_covariate_may_come_from_the_metadata_and_have_gaps(tmp_path):
    table = aged().rename_axis("sample_id").reset_index().astype({"age": object})
    table.loc[:29, "age"] = "unknown"
    table[["sample_id", "age", "y"]].to_csv(tmp_path / "samples.csv", index=False)
    finding = finding_of(AUDIT, table.drop(columns=["age", "y"]), metadata=tmp_path / "samples.csv", target="y")
    assert finding.status == "warn"
    assert "370 rows" in finding.tables[0].caption


def test_classes_that_share_no_age_get_a_question_and_no_corrected_score():
    finding = finding_of(AUDIT, aged(gap=90), drop="age", repeats=1)
    assert (finding.status, finding.corrected, "adjusted" in finding.measures) == ("open", None, False)


def test_it_works_forward_in_time_and_with_subjects():
    table = aged(900).assign(day=np.arange(900))
    assert finding_of(AUDIT, table, target="y", drop="age", time="day").status == "warn"
    visits = table.loc[table.index.repeat(2)].rename(columns={"day": "patient_id"})
    assert finding_of(AUDIT, visits, target="y", drop="age", repeats=1).status == "warn"


@pytest.mark.parametrize(
    ("names", "target", "found"),
    [
        (["Age (years)", "PatientSex"], "y", ["Age (years)", "PatientSex"]),
        (["age_at_death", "stage", "gestational_age", "sex_hormone"], "y", []),
        (["age_group", "is_male"], "age", ["is_male"]),
    ],
)
def test_age_and_sex_are_known_by_name(names, target, found):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 9, (40, len(names) + 1)), columns=[*names, target])
    assert age_and_sex(study_of(table, target=target, task="regression").dataset) == found


def test_what_cannot_be_compared_is_skipped_or_refused():
    assert finding_of(AUDIT, aged().drop(columns="age")).status == "skipped"
    assert "Too few" in finding_of(AUDIT, aged(16)).summary
    assert "uses only “age”" in finding_of(AUDIT, aged(), feature="age").summary
    assert (
        "common levels"
        in finding_of(AUDIT, aged().assign(note=[f"n{n}" for n in range(400)]), covariate="note").summary
    )
    for name, message in (("agee", "age"), ("y", "is the target")):
        with pytest.raises(InputError, match=message):
            study_of(aged(), target="y", covariate=name)


@pytest.mark.parametrize(
    ("name", "target"),
    [("saheart.csv", "chd"), ("icu.csv", "Survive"), ("babies.csv", "bwt"), ("gusto_development.csv", "day30")],
)
def test_sound_tables_pass(name, target):
    assert finding_of(AUDIT, shared(f"studies/{name}"), target=target).status == "pass"


def test_pima_passes_without_age_among_its_features():
    assert finding_of(AUDIT, public("pima_diabetes.csv"), drop="Age").status == "pass"


@pytest.mark.parametrize(("signal", "covariate", "status"), [(0, None, "open"), (0, "age", "warn"), (2, None, "pass")])
@pytest.mark.parametrize("classes", [2, 0])
def test_ready_made_predictions(signal, covariate, status, classes):
    table = aged(600, signal=signal, classes=classes)
    table = table[["age", "y"]].assign(said=table["x0"] + signal * table["x3"])
    result = reportgen.audit(table, "y", score="said", covariate=covariate, only="covariates", jobs=1).result
    assert result.finding("covariates").status == status


def test_gusto_agrees_with_r():
    """R 4's glm on ns(age) and sex in 5 × 5 folds, with pROC's paired DeLong test, and a weighted count of pairs."""
    result = reportgen.audit(
        shared("studies/gusto_external_risks.csv"), "day30", score="risk", only="covariates"
    ).result
    measures = result.finding("covariates").measures
    assert measures["alone"].value == pytest.approx(0.7398, abs=0.005)
    assert measures["added"].bounds == pytest.approx((0.0292, 0.0689), abs=0.005)
    assert measures["adjusted"].value == pytest.approx(0.6732, abs=0.004)


def test_a_strong_covariate_on_few_rows_is_never_cleared_by_chance():
    findings = [finding_of(AUDIT, aged(36, 2, gap=9, seed=seed), drop="age", repeats=2) for seed in range(25)]
    assert any("whether the outcome is associated with" in finding.summary for finding in findings)
    assert sum(finding.status == "pass" for finding in findings) <= 2


@pytest.mark.parametrize("seed", [3, 9])
def test_a_second_models_luck_among_a_few_matched_rows_excuses_nothing(seed):
    random, y = np.random.default_rng(seed), np.arange(200) % 2
    age = np.round(50 + 15 * y + 10 * random.normal(size=200))
    X = random.normal(size=(200, 30)) + np.outer((age - 57) / 12, np.arange(30) < 8)
    table = pd.DataFrame(X.round(3)).add_prefix("m").assign(age=age, sex=random.choice(["F", "M"], 200), y=y)
    assert finding_of(AUDIT, table.sample(frac=1, random_state=0)).status == "open"
