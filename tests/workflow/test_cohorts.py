import json

import numpy as np
import pytest
from inputs import written
from scipy import stats
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import BRIEF, audited, clinics, shared, simulated, study_of

import reportgen
from reportgen.engine.holdout import holdouts_of
from reportgen.errors import InputError
from reportgen.render.html import to_page
from reportgen.scoring import curves

FEATURES = ["x0", "x1"]
TRAIN, NORTH, SOUTH = (clinics([400], seed=seed, spread=0)[[*FEATURES, "y"]] for seed in range(3))
RISKS = clinics([600], seed=1).drop(columns="site")


def with_risks(**options):
    return reportgen.audit(clinics([200]).drop(columns="site"), "y", score="risk", test=RISKS, **options).result


def test_each_cohort_has_scikit_learns_figures(tmp_path):
    files = [written(tmp_path, NORTH, "north.csv"), written(tmp_path, SOUTH[:300], "south, east.csv")]
    report = audited(TRAIN, LogisticRegression(), test=files, threshold=0.3)
    model = LogisticRegression().fit(TRAIN[FEATURES], TRAIN["y"])
    for found, name, table in zip(report.result.cohorts, ["north", "south, east"], [NORTH, SOUTH[:300]], strict=True):
        y, risks = table["y"], model.predict_proba(table[FEATURES])[:, 1]
        assert (found.name, found.rows, found.events) == (name, len(y), y.sum())
        expected = {
            "roc_auc": sk.roc_auc_score(y, risks),
            "brier_score": sk.brier_score_loss(y, risks),
            "sensitivity": sk.recall_score(y, risks >= 0.3),
            "observed_over_expected": y.sum() / risks.sum(),
        }
        assert {name: found.metrics[name].value for name in expected} == pytest.approx(expected)
        assert found.metrics.keys() == report.result.metrics.keys()
    assert report.predictions["cohort"].value_counts().to_dict() == {"north": 400, "south, east": 300}
    assert [len(figure.panels) for figure in report.result.figures if figure.name == "cohort"] == [3, 3]


def test_a_cohort_has_the_figures_of_statsmodels_and_proc():
    found = with_risks(only="balance").cohorts[0].metrics
    # statsmodels 0.15: GLM(y, add_constant(logit(risk)), Binomial()), and with that as the offset of a constant.
    slope, intercept = found["calibration_slope"], found["calibration_intercept"]
    assert (slope.value, intercept.value) == pytest.approx((0.541248, -0.423520), abs=1e-5)
    assert slope.bounds == pytest.approx((0.389193, 0.693303), abs=1e-4)
    # So wrong a slope makes Wald's interval of the intercept too narrow: this is that of cov_type="HC0".
    assert intercept.bounds == pytest.approx((-0.6606, -0.1864), abs=0.002)
    # pROC 1.18: ci.auc(roc(y, risk))
    assert (found["roc_auc"].value, *found["roc_auc"].bounds) == pytest.approx(
        (0.697437, 0.647064, 0.747809), abs=0.002
    )


def test_the_smooth_curve_is_rs_natural_spline():
    # l <- qlogis(risk); k <- quantile(l, c(.05, .35, .65, .95))
    # glm(y ~ ns(l, knots = k[2:3], Boundary.knots = k[c(1, 4)]), binomial), predicted with se.fit at three risks
    (holdout,) = holdouts_of(study_of(RISKS[::-1][:100], target="y", score="risk", test=RISKS))
    band = curves.smooth_calibration(holdout.forecasts, np.array([0.1, 0.3, 0.6]), holdout.samples, 1)
    assert band.centre == pytest.approx([0.124606, 0.229455, 0.407493], abs=1e-4)
    assert [*band.low, *band.high] == pytest.approx([0.0880, 0.1860, 0.3407, 0.1735, 0.2795, 0.4779], abs=0.006)


def test_the_decision_curves_band_is_that_of_a_mean():
    (holdout,) = holdouts_of(study_of(RISKS[::-1][:100], target="y", score="risk", test=RISKS))
    band = curves.net_benefit(holdout.forecasts, np.array([0.2]), holdout.samples, 1)
    gains = (RISKS["risk"] >= 0.2) * np.where(RISKS["y"], 1, -0.2 / 0.8)
    assert (band.low[0], band.high[0]) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


def test_calibration_is_judged_in_the_cohort():
    rarer = SOUTH.drop(SOUTH.index[SOUTH["y"] == 1][::2])
    alone, same, other = (
        audited(TRAIN, LogisticRegression(), only="calibration", test=test).result
        for test in (None, NORTH, [NORTH, rarer])
    )
    assert [result.finding("calibration").status for result in (alone, same, other)] == ["pass", "pass", "warn"]
    assert other.finding("calibration").summary.startswith(
        "In “cohort 2”, the model’s probabilities of class “1” are too high"
    )
    assert other.finding("calibration").measures["slope"] == other.cohorts[1].metrics["calibration_slope"]


def test_intervals_count_new_sites_from_three_up():
    train, new = clinics(spread=0).drop(columns="risk"), clinics([300] * 4, first=10, seed=3).drop(columns="risk")
    known = new.assign(site=new["site"].str.replace("Clinic1", "Clinic"))
    tests = [new, new.drop(columns="site"), known, new[:600]]
    by_site, by_row, same, two = audited(train, None, test=tests, skip="sites").result.cohorts
    assert [(one.new_sites, one.allows_for_sites) for one in (by_site, same, two)] == [
        (4, True),
        (0, False),
        (2, False),
    ]
    assert same.metrics == by_row.metrics
    ratios = [
        rest["y"].sum() / rest["risk"].sum()
        for rest in (clinics([300] * 4, seed=3).query(f"site != 'St Clinic{site}'") for site in range(4))
    ]
    stored = reportgen.audit(clinics(), "y", score="risk", test=clinics([300] * 4, first=10, seed=3), only="balance")
    ratio = stored.result.cohorts[0].metrics["observed_over_expected"]
    error = np.sqrt(3 * np.var(ratios)) / ratio.value
    assert ratio.high == pytest.approx(ratio.value * np.exp(stats.t.ppf(0.975, 3) * error))
    for name, wide in by_site.metrics.items():
        assert wide.low <= by_row.metrics[name].low < by_row.metrics[name].high <= wide.high


def test_sites_that_only_the_cohort_names_count_too():
    result = audited(TRAIN, None, test=clinics([100] * 3, seed=5).drop(columns="risk")).result
    assert result.cohorts[0].allows_for_sites


def test_a_cohort_needs_only_the_columns_that_the_model_reads():
    train = TRAIN.assign(weight=np.arange(400) % 17 * 1.5, sex=np.resize(["f", "m"], 400), day=np.arange(400))
    model = make_pipeline(make_column_transformer(("passthrough", FEATURES)), LogisticRegression())
    result = audited(train, model, test=NORTH, subgroup="sex", time="day", only="holdout,subgroups").result
    assert result.cohorts[0].metrics == audited(TRAIN, model, test=NORTH).result.cohorts[0].metrics
    assert None not in (result.finding("holdout"), result.finding("subgroups"))
    with pytest.raises(InputError, match="'cohort 2' lacks 1 column that the model reads: 'x1'"):
        audited(train, model, test=[NORTH, SOUTH.drop(columns="x1")])


def test_ready_made_risks_need_no_features_in_a_cohort():
    result = reportgen.audit(clinics([200]), "y", score="risk", test=RISKS[["y", "risk"]], only="holdout").result
    assert "copies cannot be looked for" in result.finding("holdout").detail


def test_subgroups_are_compared_in_the_cohort_with_their_events():
    train, test = (table.assign(ward=np.resize(["east", "west"], 400)) for table in (TRAIN, NORTH))
    test.loc[test["ward"] == "west", FEATURES] *= -1
    found = audited(train, None, test=test, subgroup="ward", only="subgroups").result.finding("subgroups")
    assert found.status == "warn"
    assert found.summary.startswith("In “cohort 1”")
    events = [str(count) for count in test.groupby("ward")["y"].sum()]
    assert [row[2] for row in found.tables[1].rows] == events
    assert {"Events", "Sensitivity", "Specificity", "Observed over expected"} <= set(found.tables[1].header)


def test_risks_that_are_wrong_in_one_subgroup_warn_though_they_rank_well():
    table = clinics([3000], spread=0).drop(columns="site").assign(sex=np.resize(["f", "m"], 3000))
    table["risk"] = 1 / (1 + np.exp(1 - table["x0"] - 0.5 * table["x1"] + (table["sex"] == "f")))
    found = reportgen.audit(table, "y", score="risk", subgroup="sex", only="subgroups").result.finding("subgroups")
    assert found.status == "warn"
    assert found.summary.startswith("Calibration intercept is")
    assert found.measures["sex: f"].low < 1 < found.measures["sex: f"].high


@pytest.mark.parametrize(("shares", "model"), [(None, Ridge()), ((0.3, 0.3, 0.4), LogisticRegression())])
def test_a_quantity_and_several_classes(shares, model):
    train, test = (simulated(200, signal=0.8, shares=shares, seed=seed) for seed in (0, 1))
    result = audited(train, model, test=[test, test[:2]], only="holdout,calibration").result
    predicted = model.fit(train.drop(columns="y"), train["y"]).predict(test.drop(columns="y"))
    found = result.cohorts[0]
    if shares:
        assert found.metrics["accuracy"].value == pytest.approx(sk.accuracy_score(test["y"], predicted))
    else:
        assert found.metrics["calibration_slope"].value == pytest.approx(stats.linregress(predicted, test["y"]).slope)
    assert found.events is None
    assert "The held-out cohort “cohort 1”" in to_page(result).html


def test_a_cohort_that_overlaps_training_is_marked_and_not_used_for_calibration():
    result = audited(TRAIN, LogisticRegression(), test=[NORTH, TRAIN[:200]], only="holdout,calibration").result
    assert [one.overlaps for one in result.cohorts] == [False, True]
    assert (result.finding("holdout").status, result.finding("holdout").summary[:10]) == ("fail", "“cohort 2”")
    assert "cohort 2" not in result.finding("calibration").summary + result.finding("calibration").detail
    assert "cohort 2 †" in to_page(result).html


def test_bad_cohorts_are_refused_by_name():
    with pytest.raises(InputError, match="are the same"):
        audited(TRAIN, None, test=[NORTH, NORTH])
    with pytest.raises(InputError, match=r"“cohort 2”: .* not a class"):
        audited(TRAIN, None, test=[NORTH, SOUTH.assign(y=7)])
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough"), LogisticRegression()
    )
    with pytest.raises(InputError, match="cannot predict 'cohort 1'"):
        audited(TRAIN.assign(ward=np.resize(["a", "b"], 400)), model, test=NORTH.assign(ward="c"))


def test_settings_files_and_verify_take_several_cohorts_in_any_order(run, tmp_path):
    for name, table in {"train": TRAIN, "north": NORTH, "south": SOUTH}.items():
        written(tmp_path, table, f"{name}.csv")
    assert run("init", "train.csv", "--test", "north.csv", "--test", "south.csv").exit_code == 0
    assert run("audit", "--config", "reportgen.toml", "--format", "json", *BRIEF).exit_code == 0
    stored = json.loads((tmp_path / "train-audit" / "report.json").read_text())
    assert [one["name"] for one in stored["cohorts"]] == ["north", "south"]
    (tmp_path / "north.csv").rename(tmp_path / "renamed.csv")
    verify = "verify", "train-audit/report.json", "train.csv", "--jobs", "1", "--test", "south.csv"
    assert run(*verify, "--test", "renamed.csv").stdout.endswith("Verified.\n")
    assert "--test (south.csv)" in run(*verify[:-1], "renamed.csv").output
    assert "--test (north.csv)" in run(*verify).output
    written(tmp_path, NORTH[1:], "edited.csv")
    assert "Changed file" in run(*verify, "--test", "edited.csv").stdout
    written(tmp_path, 'data = "train.csv"\ntest = "south.csv"\n', "older.toml")
    assert "south (400 rows" in run("audit", "--config", "older.toml", "--format", "json", *BRIEF).stdout


def test_gustos_ready_made_risks():
    path = shared("studies/gusto_external_risks.csv")
    result = reportgen.audit(path, score="risk", threshold=0.1, only="calibration").result
    assert result.metrics["calibration_slope"].in_brief() == "0.81 (0.72 to 0.90)"
    assert result.metrics["calibration_intercept"].in_brief() == "0.26 (0.13 to 0.38)"
    # pROC 1.18: ci.auc(roc(day30, risk))
    assert (result.estimate.value, *result.estimate.bounds) == pytest.approx((0.792353, 0.767861, 0.816845), abs=0.002)
    assert result.finding("calibration").status == "warn"
