"""Whole runs on a time to an event."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import somersd
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import EXAMPLES, findings_in, folds_in, follow_up, public, shared

import reportgen
from reportgen.audits.sample_size import riley
from reportgen.errors import InputError
from reportgen.predictors.builtin.linear import NewtonCox
from reportgen.scoring.follow_up import FollowUp

QUICK = {"target": "status", "duration": "months", "only": "balance", "repeats": 1, "jobs": 1, "quiet": True}


def audited(table, **options):
    return reportgen.audit(table, **QUICK | options)


def finding(audit, table, **options):
    return findings_in(audited(table, only=audit, **options))[audit]


def records(table):
    return np.asarray(np.rec.fromarrays([table["status"] == 1, table["months"]], names="event,time"))


@pytest.fixture
def linear():
    return pytest.importorskip("sksurv.linear_model")


@pytest.mark.parametrize("features", [5, 60])
def test_the_stand_in_solves_the_problem_of_scikit_survival(linear, features):
    table = follow_up(100, features).round({"months": 0})
    X, y = table.filter(like="x").to_numpy(), records(table)
    theirs = linear.CoxPHSurvivalAnalysis(alpha=3).fit(X, y)
    ours = NewtonCox().set_params(alpha=3).fit(X, FollowUp(y["time"], y["event"]).signed)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5)
    assert ours.risks_by(X, 6) == pytest.approx(
        [1 - curve(6) for curve in theirs.predict_survival_function(X)], abs=1e-5
    )


def own_models():
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
    from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis, IPCRidge
    from sksurv.svm import FastSurvivalSVM

    search = GridSearchCV(
        make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis()), {"coxphsurvivalanalysis__alpha": [1, 99]}
    )
    return {
        "search": (search, True),
        "net": (make_pipeline(StandardScaler(), CoxnetSurvivalAnalysis(alphas=[0.05])), False),
        "forest": (RandomSurvivalForest(10, random_state=0), True),
        "boosting": (GradientBoostingSurvivalAnalysis(n_estimators=10, random_state=0), True),
        "svm": (FastSurvivalSVM(random_state=0), False),
        "predicts times": (IPCRidge(), False),
    }


@pytest.mark.parametrize("name", ["search", "net", "forest", "boosting", "svm", "predicts times"])
def test_the_authors_estimator_gets_its_own_score(linear, name):
    table, (model, has_risks) = follow_up(120).assign(months=lambda t: t["months"] + 0.1), own_models()[name]
    X, y = table.filter(like="x"), records(table)
    report = audited(table, model=model, folds=3)
    scores = [clone(model).fit(X.iloc[a], y[a]).score(X.iloc[b], y[b]) for a, b in folds_in(report.predictions)[0]]
    assert report.to_dict()["estimate"]["value"] == pytest.approx(np.mean(scores))
    assert ("brier_score" in report.to_dict()["metrics"]) == has_risks


def test_rotterdam_and_gbsg_give_the_table_of_mclernon_and_colleagues(linear):
    options = {"target": "event", "duration": "years", "horizon": 5, "test": shared("studies/gbsg_5y.csv")}
    report = audited(shared("studies/rotterdam_5y.csv"), model=linear.CoxPHSurvivalAnalysis(ties="efron"), **options)
    found = report.to_dict()["cohorts"][0]["metrics"]
    published = {
        "concordance": (0.65, 0.62, 0.69),
        "uno_concordance": (0.64, 0.60, 0.67),
        "roc_auc": (0.68, 0.62, 0.73),
    }
    for name, expected in (published | {"calibration_slope": (1.06, 0.82, 1.30)}).items():
        assert tuple(found[name].values()) == pytest.approx(expected, abs=0.01), name
    assert found["observed_over_expected"]["value"] == pytest.approx(1.02, abs=0.005)
    assert found["brier_score"]["value"] == pytest.approx(0.22, abs=0.005)


def test_two_real_cohorts_give_their_known_concordance():
    gbsg = audited(shared("studies/gbsg.csv"), duration="rfstime", repeats=5)
    heart = audited(public("heart_failure.csv"), target="DEATH_EVENT", duration="time", repeats=5)
    assert [each.to_dict()["estimate"]["value"] for each in (gbsg, heart)] == pytest.approx([0.67, 0.71], abs=0.02)


def test_folds_balance_the_events():
    events = audited(follow_up(longest=4)).predictions.groupby("fold")["observed"].sum()
    assert np.ptp(events) <= 1


BAD = {
    "is '-1.0' in row 4, but must be a number that is not negative": (
        lambda t: t.assign(months=t["months"].mask(t.index == 3, -1.0)),
        {},
    ),
    "must say whether the event happened.*Competing risks": (lambda t: t.assign(status=t.index % 3), {}),
    "horizon 99 is beyond the follow-up": (lambda t: t, {"horizon": 99}),
    "No event comes by the horizon": (lambda t: t.assign(months=t["months"] + 1), {"horizon": 0.5}),
    "--horizon needs --duration": (lambda t: t, {"horizon": 5, "duration": None}),
    "marks the event or its absence": (lambda t: t.rename(columns={"status": "censored"}), {"target": "censored"}),
    "Cannot tell whether 'Y' in 'alive'": (
        lambda t: t.assign(alive=t.pop("status").map({0: "Y", 1: "N"})),
        {"target": "alive"},
    ),
    "Cannot tell whether '[CD]' in 'status'": (lambda t: t.assign(status=t["status"].map({0: "C", 1: "D"})), {}),
    "Ridge is a regressor, which cannot allow for censoring": (lambda t: t, {"model": Ridge()}),
    "lacks a column of the outcome: 'months'": (lambda t: t, {"test": follow_up(seed=1).drop(columns="months")}),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_names_its_cause(message):
    change, options = BAD[message]
    with pytest.raises(InputError, match=message):
        audited(change(follow_up()), **options)


def test_rows_without_a_time_are_left_out_and_counted():
    result = audited(follow_up().assign(months=lambda t: t["months"].mask(t.index < 3))).to_dict()
    assert result["data"]["rows"] == 197
    assert "The audit leaves out 3 rows without a follow-up time in “months”." in result["notes"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [((1, 2), {}), (("Alive", "Dead"), {}), (("0:LIVING", "1:DECEASED"), {}), ((1, 0), {"positive": 0})],
)
def test_the_event_is_found_however_it_is_coded(flags, options):
    table = follow_up()
    coded = table.assign(status=table["status"].map(dict(enumerate(flags))))
    assert audited(coded, **options).to_dict()["data"]["events"] == table["status"].sum()


@pytest.mark.parametrize("target", ["status", "months"])
def test_survival_data_without_duration_are_told_the_command(target):
    assert "--target status --duration months" in repr(audited(follow_up(), target=target, duration=None)).replace(
        "\n ", ""
    )


def test_follow_up_under_a_name_that_says_nothing_is_told_by_its_values():
    table = pd.read_csv(EXAMPLES / "simulated_survival.csv").rename(columns={"months": "v9", "relapse": "y"})
    assert "--duration v9" in finding("target_leakage", table, target="y", duration=None)["summary"]


def test_among_several_follow_up_times_none_is_guessed():
    table = follow_up().rename(columns={"months": "dtime"}).assign(rtime=lambda t: t["dtime"] / 2)
    notes = audited(table.assign(status=table["status"] * (1 + table.index % 2)), duration=None).to_dict()["notes"]
    assert "--target status --duration dtime or rtime, whichever go together" in " ".join(notes)


def test_a_duration_that_is_no_follow_up_draws_no_hint():
    loans = follow_up().rename(columns={"months": "duration", "status": "class"})
    assert "survival" not in repr(audited(loans, target="class", duration=None))


def test_other_endpoints_are_leaks_and_strong_markers_are_not():
    table, relapse = follow_up(300), np.random.default_rng(1).exponential(15, 300).round(1)
    second = table.assign(
        v1=30.4 * np.minimum(table["months"], relapse), v2=1 * ((relapse < table["months"]) | table["status"])
    )
    found = finding("target_leakage", second)
    assert (found["status"], set(found["columns"])) == ("warn", {"v1", "v2"})
    assert finding("target_leakage", table.assign(v1=table["status"]))["status"] == "fail"
    assert finding("target_leakage", table)["status"] == "pass"


def test_the_time_of_something_during_follow_up_is_a_leak_and_so_is_its_flag():
    table, random = follow_up(600), np.random.default_rng(1)
    has_relapsed = random.random(600) < np.where(table["status"], 0.95, 0.6)
    relapse = table["months"] * random.uniform(0, 1, 600) ** 2
    found = finding("target_leakage", table.assign(v1=relapse.where(has_relapsed), v2=1 * has_relapsed))
    assert "never outlasts the follow-up" in found["summary"]
    assert set(found["columns"]) == {"v1", "v2"}


def test_predictions_of_one_kind_of_event_can_be_fed_back_with_the_data_or_alone(tmp_path):
    table = follow_up().assign(status=lambda t: 2 * t["status"] + (t["status"] == 0) * (t.index % 2))
    first = audited(table, positive=2, format="json")
    first.save(tmp_path)
    lines, expected = tmp_path / "predictions.csv", pytest.approx(first.to_dict()["estimate"]["value"])
    assert audited(table, positive=2, predictions=lines).to_dict()["estimate"]["value"] == expected
    assert audited(None, predictions=lines, target=None, duration=None).to_dict()["estimate"]["value"] == expected


def test_sample_size_counts_events():
    table = follow_up(300).assign(status=lambda t: t["status"] * (t["status"].cumsum() <= 8))
    found = finding("sample_size", table)
    assert (found["status"], "8 events" in found["summary"]) == ("warn", True)


def test_riley_s_minimum_is_that_of_the_published_example():
    # Riley and colleagues, BMJ 2020: 30 parameters, 0.065 events a year over 2.07 years, and an R² of 0.051.
    assert max(riley.for_survival(30, 0.065 * 2.07, r2=0.051)) == 5143


def test_the_best_cut_point_finds_a_difference_in_noise_far_too_often():
    found = finding("cut_point", follow_up(signal=0))["measures"]
    # Altman and colleagues (1994) give about 40% for cuts between the outer tenths.
    assert 0.3 < found["false_alarms"]["value"] < 0.55
    assert found["corrected_p_value"]["value"] > found["p_value"]["value"]


def test_a_cut_point_is_priced_with_the_hazard_ratio_of_scikit_survival(linear):
    table = follow_up(120).assign(lp=lambda t: 1.0 * (t["x0"] > 0.3) + 2)
    expected = np.exp(linear.CoxPHSurvivalAnalysis().fit(table[["lp"]], records(table)).coef_[0])
    assert finding("cut_point", table, score="lp")["measures"]["best"]["value"] == pytest.approx(expected, rel=1e-3)


def test_a_score_that_only_tells_sites_apart_has_no_skill_within_them():
    sites = np.arange(600) % 3
    table = follow_up(600, signal=0).assign(
        site=sites, months=lambda t: t["months"] * 3.0**sites, lp=-sites + np.random.default_rng(0).normal(0, 0.3, 600)
    )
    found = finding("confounding", table, score="lp")
    assert found["status"] != "pass"
    assert found["measures"]["within"]["value"] == pytest.approx(0.5, abs=0.05)


def test_true_risks_are_calibrated_and_halved_ones_are_not():
    table = follow_up(3_000)
    risks = 1 - np.exp(-np.exp(0.7 * (table["x0"] + table["x1"])))
    true, halved = (finding("calibration", table.assign(risk=r), score="risk", horizon=12) for r in (risks, risks / 2))
    assert (true["status"], halved["status"]) == ("pass", "warn")
    assert true["measures"]["slope"]["low"] < 1 < true["measures"]["slope"]["high"]


def test_risks_are_only_ranked_until_their_horizon_is_given():
    table = follow_up().assign(risk=lambda t: 1 / (1 + np.exp(-t["x0"])))
    assert "brier_score" not in audited(table, score="risk").to_dict()["metrics"]
    with pytest.raises(InputError, match="seems reversed"):
        audited(table.assign(risk=1 - table["risk"]), score="risk")


def test_predictions_csv_fed_back_gives_the_same_metrics(tmp_path):
    first = audited(follow_up(), horizon=8, repeats=2, format="json")
    first.save(tmp_path)
    again = audited(follow_up(), horizon=8, predictions=tmp_path / "predictions.csv")
    pd.testing.assert_frame_equal(*(pd.DataFrame(each.to_dict()["metrics"]) for each in (first, again)))


def test_the_example_from_table_to_verified_pdf(run, tmp_path):
    options = ["--target", "relapse", "--duration", "months", "--effort", "quick", "--repeats", "1", "--jobs", "1"]
    assert run("audit", EXAMPLES / "simulated_survival.csv", *options, "--out", "out").exit_code == 0
    result = json.loads((tmp_path / "out" / "report.json").read_text())
    assert all(f["status"] != "skipped" for f in result["audits"] if f["is_core"] and f["id"] != "groups")
    assert all("censor" in (tmp_path / "out" / name).read_text() for name in ("methods.md", "dome.json"))
    assert run("verify", "out/report.pdf", EXAMPLES / "simulated_survival.csv", "--jobs", "1").exit_code == 0


def test_the_numbers_at_risk_add_up():
    table = follow_up()
    (figure,) = audited(table).to_dict()["figures"]
    at_risk = figure["panels"][0]["at_risk"]
    assert np.sum(list(at_risk["counts"].values()), axis=0).tolist() == [
        (table["months"] >= t).sum() for t in at_risk["times"]
    ]


def test_a_time_during_follow_up_is_asked_about_though_the_model_makes_little_of_it():
    table = follow_up(600)
    response = table["months"].clip(upper=2) * np.random.default_rng(1).uniform(0, 1, 600)
    found = finding("target_leakage", table.assign(v1=response.mask(table.index % 2 == 0)))
    assert (found["status"], found["columns"]) == ("open", ["v1"])


def test_follow_up_without_censoring_has_the_concordance_of_somers_d():
    table = follow_up().assign(status=1)
    expected = (1 + somersd(table["months"], -table["x0"]).statistic) / 2
    assert audited(table, score="x0").to_dict()["estimate"]["value"] == pytest.approx(expected)
    assert "error" not in {found["status"] for found in findings_in(audited(table, only=(), effort="quick")).values()}
    with pytest.raises(InputError, match="only one class"):
        audited(table.assign(status=0))


def test_a_risk_that_is_also_the_score_may_be_given_twice():
    table = follow_up().assign(risk=lambda t: t["x0"].rank(pct=True))
    once, twice = (audited(table.assign(p=table["risk"]), score=score, horizon=8) for score in ("risk", ["p", "risk"]))
    assert once.to_dict()["metrics"] == twice.to_dict()["metrics"]


def test_a_long_median_follow_up_is_written_out(tmp_path):
    table = follow_up().assign(months=lambda t: t["months"].mask(t["status"] == 0, 463).clip(upper=463) * 10)
    audited(table, format="html").save(tmp_path)
    assert "median follow-up of 4,630" in (tmp_path / "report.html").read_text()


def test_risks_with_a_clearly_large_intercept_are_never_said_to_show_no_fault():
    table = follow_up(3000)
    is_early = table["months"] <= 8
    risks = np.where((table["status"] == 1) & is_early, 0.95, 1e-4) * (1 + table["x0"].rank(pct=True) / 100)
    found = finding("calibration", table.assign(risk=risks), score="risk", horizon=8)
    assert found["measures"]["intercept"]["low"] > 0.2
    assert "no miscalibration" not in found["summary"]
