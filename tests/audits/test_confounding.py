import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC
from support import cohort, finding_of, public, shared, simulated, study_of

from reportgen.audits.confounding import AUDIT
from reportgen.audits.confounding.within_batches import leaving_out


def batched(link, effect=2.0, rows=240, **options):
    """Two batches that shift one feature. `link` is the share of rows whose batch is set by their outcome."""
    table = simulated(rows, **options)
    random = np.random.default_rng(5)
    batch = np.where(random.random(rows) < link, table.y > table.y.mean(), random.random(rows) < 0.5)
    return table.assign(x5=table.x5 + effect * batch, batch=np.where(batch, "north", "south"))


def by_batch(study, score):
    part = study.predictions.pooled[0]
    frame = pd.DataFrame({"observed": part.observed, "predicted": part.predicted})
    return score(frame.groupby(study.dataset.batches.batch.to_numpy()[part.rows]))


def test_a_model_that_knows_only_the_batch_fails():
    finding = finding_of(AUDIT, batched(0.8, effect=4, signal=0), repeats=1)
    assert finding.status == "fail"
    assert finding.measures["within"].value == pytest.approx(0.5, abs=0.08)
    assert finding.measures["alone"].value == pytest.approx(0.9, abs=0.04)


def test_the_score_within_batches_is_their_mean_score_and_goes_on_page_one():
    table = batched(0.6, effect=3, rows=600, signal=1)
    study = study_of(table, repeats=1)
    finding = AUDIT.run(study)
    within = finding.measures["within"]
    plain = by_batch(study, lambda parts: np.mean([balanced_accuracy_score(p.observed, p.predicted) for _, p in parts]))
    assert finding.status == "warn"
    assert within.value == pytest.approx(plain, abs=0.002)
    assert within.text() in finding.summary
    assert (finding.corrected.value, finding.corrected.reason) == (within.value, "within each batch of “batch”")
    assert finding.measures["association"].value == pytest.approx(association(pd.crosstab(table.batch, table.y)))


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_regression_is_scored_against_each_batchs_own_mean(metric):
    study = study_of(batched(0.9, effect=4, shares=None, signal=0.4), repeats=1, metric=metric)
    finding = AUDIT.run(study)

    def plain(parts):
        centred = parts.obj.sub(parts["observed"].transform("mean"), axis=0)
        return r2_score(centred.observed, centred.predicted)

    assert finding.status in ("warn", "fail")
    assert finding.measures["within"].value == pytest.approx(by_batch(study, plain))
    if metric == "r2":
        assert finding.corrected.value == finding.measures["within"].value
    else:
        assert finding.corrected.value > study.estimate.value
        assert finding.corrected.reason.endswith("left out of training")


@pytest.mark.parametrize("options", [{"metric": "roc_auc"}, {"metric": "log_loss"}, {"model": LinearSVC()}])
def test_other_metrics_and_models_see_the_confounding_too(options):
    finding = finding_of(AUDIT, batched(0.8, effect=4, signal=0), repeats=1, **options)
    assert finding.status in ("warn", "fail")
    assert finding.measures["gap"].low > 0.1


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
@pytest.mark.parametrize(("link", "effect"), [(0, 5), (0.4, 0)])
def test_a_batch_passes_unless_it_shifts_both_the_outcome_and_the_features(link, effect, shares):
    finding = finding_of(AUDIT, batched(link, effect, shares=shares), repeats=1)
    assert (finding.status, finding.corrected) == ("pass", None)


def test_a_model_with_no_skill_within_batches_is_only_questioned_as_its_features_are_honest():
    random = np.random.default_rng(0)
    site = np.arange(300) % 2
    y = 3 * site + random.normal(size=300)
    table = pd.DataFrame({"x": y + 2 * random.normal(size=300), "site": site, "y": y})
    finding = finding_of(AUDIT, table, keep="x", repeats=1)
    assert finding.status == "open"
    assert finding.measures["within"].value < 0.1


@pytest.mark.parametrize("rows", [16, 200])
def test_a_batch_for_each_class_cannot_be_separated(rows):
    finding = finding_of(AUDIT, batched(1, rows=rows), repeats=1)
    assert finding.status == "fail"
    assert "no analysis of this table can tell" in finding.summary
    assert "within" not in finding.measures


def test_one_class_of_several_in_a_batch_of_its_own_warns():
    table = simulated(150, shares=(0.4, 0.4, 0.2))
    finding = finding_of(AUDIT, table.assign(batch=np.where(table.y == 2, 9, table.index % 2)), repeats=1)
    assert finding.status == "warn"
    assert "Class “2”" in finding.summary


def test_the_link_is_judged_by_patients_and_not_by_their_visits():
    table = cohort(patients=24, visits=30)
    table["site"] = table.patient_id % 4
    finding = finding_of(AUDIT, table, repeats=1)
    assert finding.measures["association"].value > 0.2
    assert finding.status in ("pass", "open")
    assert finding.corrected is None


def test_a_patient_seen_in_a_left_out_batch_is_left_out_of_training():
    table = cohort()
    design = study_of(table).design
    batches = ((table.patient_id + (table.index % 5 == 0)) % 4).to_numpy()
    (folds,) = leaving_out(design, batches)
    assert len(folds) == 4
    for fold in folds:
        assert set(batches[fold.train]).isdisjoint(batches[fold.test])
        assert set(table.patient_id[fold.train]).isdisjoint(table.patient_id[fold.test])


def test_the_worst_of_several_columns_leads_and_batches_go_unnamed():
    table = batched(0.8, signal=0.5).assign(plate=lambda t: t.index % 3)
    table.loc[:3, "batch"] = "Dr Okafor’s"
    table.loc[4:9, "batch"] = None
    finding = finding_of(AUDIT, table, batch=["plate", "batch"], repeats=1)
    assert finding.columns == ["batch"]
    assert "“plate”" in finding.detail
    assert {row[0] for row in finding.tables[0].rows} == {"Batch A", "Batch B", "Batch C", "Batch D"}
    assert "Okafor" not in repr(finding)


def test_it_is_skipped_without_batches_to_compare():
    table = simulated()
    assert finding_of(AUDIT, table).status == "skipped"
    assert finding_of(AUDIT, table.assign(run=table.index), batch="run").status == "skipped"


def test_four_hospitals_score_lower_within_each():
    options = {"target": "HeartDisease", "positive": list("1234"), "batch": "dataset"}
    finding = finding_of(AUDIT, public("heart_four_hospitals.csv"), **options)
    assert finding.status == "warn"
    assert "0.82 overall" in finding.summary
    for name, published in {"within": 0.72, "across": 0.71, "alone": 0.687}.items():
        assert finding.measures[name].value == pytest.approx(published, abs=0.025)


def six_sites(rows=360, **options):
    """No biology: the sites differ in their assay and in their outcomes."""
    table, random = simulated(rows, 12, **{"signal": 0} | options), np.random.default_rng(3)
    sites = pd.qcut(table.y / table.y.std() + random.normal(0, 0.8, rows), 6, labels=False).to_numpy()
    table.iloc[:, :12] += random.normal(size=(6, 12))[sites]
    return table.assign(qzx=np.array(["Oslo", "Lima", "Pune", "Kobe", "Graz", "Cork"])[sites])


@pytest.mark.parametrize(("shares", "guess"), [((0.5, 0.5), 0.5), ((0.4, 0.3, 0.3), 1 / 3), (None, 0)])
@pytest.mark.parametrize("options", [{}, {"drop": "qzx"}])
def test_sites_are_found_under_any_name_and_raise_a_question(shares, guess, options):
    finding = finding_of(AUDIT, six_sites(shares=shares), target="y", repeats=1, **options)
    assert (finding.status, finding.columns) == ("open", ["qzx"])
    assert finding.summary.endswith("Is “qzx” a site or batch?")
    assert finding.corrected.value < guess + 0.1
    assert "Oslo" not in repr(finding)


def test_sites_are_found_in_the_metadata(tmp_path):
    table = six_sites().assign(sample_id=lambda t: "s" + t.index.astype(str))
    table[["sample_id", "qzx", "y"]].to_csv(tmp_path / "samples.csv", index=False)
    finding = finding_of(AUDIT, table.drop(columns=["qzx", "y"]), target="y", metadata=str(tmp_path / "samples.csv"))
    assert finding.columns == ["qzx"]


def test_a_site_is_found_among_many_genotypes():
    genotypes = pd.DataFrame(np.random.default_rng(0).integers(3, size=(360, 20))).add_prefix("rs")
    assert finding_of(AUDIT, genotypes.join(six_sites()), target="y", repeats=1).columns == ["qzx"]


def test_a_stage_that_predicts_the_outcome_and_shifts_some_features_draws_nothing():
    table = simulated(400, 12, signal=0.5)
    stage = pd.qcut(table.y + np.random.default_rng(1).normal(0, 0.6, 400), 4, labels=False).to_numpy()
    table.iloc[:, 2:6] += 0.5 * stage[:, None]
    finding = finding_of(AUDIT, table.assign(stage=np.array(list("abcd"))[stage]), target="y", repeats=1)
    assert finding.status == "skipped"


def collected(drift):
    """Controls were collected earlier."""
    table = simulated(300, 10, signal=0 if drift else 1)
    time = table.y + np.random.default_rng(1).normal(0, 0.5, 300)
    table.iloc[:, 2:8] += drift * time.to_numpy()[:, None]
    return table.assign(seen=(pd.Timestamp("2019-06-01") + pd.to_timedelta(200 * time, "D")).dt.strftime("%Y-%m-%d"))


@pytest.mark.parametrize("options", [{}, {"drop": "seen"}])
def test_an_assay_that_drifts_between_controls_and_cases_is_scored_within_periods(options):
    finding = finding_of(AUDIT, collected(drift=1), target="y", repeats=1, **options)
    assert (finding.status, finding.corrected.reason) == ("open", "within each period of “seen”")
    assert finding.corrected.value == pytest.approx(0.5, abs=0.1)
    assert "2019-" not in repr(finding)


def test_dates_without_drift_and_dates_that_cannot_be_read_draw_nothing():
    assert not finding_of(AUDIT, collected(drift=0), target="y", repeats=1).needs_attention
    table = simulated().assign(seen=lambda t: [f"{1 + row % 12}/{1 + row % 7}/2020" for row in t.index])
    assert finding_of(AUDIT, table, target="y", repeats=1).status == "skipped"


def counts(deeper, enriched):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    shares = random.lognormal(0, 0.4, (200, 40)) * np.where(np.arange(40) < 5, enriched ** y[:, None], 1)
    depths = 4_000 * deeper**y * random.lognormal(0, 0.3, 200)
    reads = random.poisson(depths[:, None] * shares / shares.sum(axis=1, keepdims=True))
    return pd.DataFrame(reads).add_prefix("taxon").assign(y=y)


@pytest.mark.parametrize("model", [None, make_pipeline(StandardScaler(), LogisticRegression())])
def test_cases_that_were_sequenced_deeper_are_scored_at_equal_depth(model):
    finding = finding_of(AUDIT, counts(deeper=2, enriched=1), model=model, repeats=1)
    assert finding.status == "open"
    assert finding.corrected.value == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("deeper", [1, 2])
def test_a_true_difference_in_composition_passes(deeper):
    assert finding_of(AUDIT, counts(deeper, enriched=2.5), repeats=1).status == "pass"


def test_a_model_that_takes_proportions_owes_nothing_to_depth():
    model = make_pipeline(Normalizer("l1"), StandardScaler(), LogisticRegression())
    assert finding_of(AUDIT, counts(deeper=2, enriched=1), model=model).status == "pass"


def test_referral_centres_under_one_risk_model_pass():
    random = np.random.default_rng(0)
    site = random.integers(4, size=1_000)
    table = pd.DataFrame(random.normal(size=(1_000, 6)) + 0.5 * (site[:, None] - 1.5) * (np.arange(6) < 3))
    y = random.random(1_000) < 1 / (1 + np.exp(-table.iloc[:, :3].sum(axis=1)))
    finding = finding_of(AUDIT, table.add_prefix("x").assign(site=site, y=y.astype(int)), repeats=1)
    assert finding.measures["gap"].low > 0
    assert finding.measures["case_mix"].low < 1 < finding.measures["case_mix"].high
    assert (finding.status, finding.corrected) == ("pass", None)


def test_too_few_rows_earn_no_pass():
    finding = finding_of(AUDIT, batched(0.5, rows=24, signal=1, seed=3), repeats=1)
    assert finding.measures["gap"].high > 0.1
    assert finding.status == "open"


def test_four_hospitals_are_found_without_being_named():
    finding = finding_of(AUDIT, public("heart_four_hospitals.csv"), target="HeartDisease", positive=list("1234"))
    assert (finding.status, finding.columns) == ("open", ["dataset"])
    assert finding.corrected.value == pytest.approx(0.73, abs=0.04)


@pytest.mark.parametrize("seed", [0, 1])
def test_merged_cohorts_are_scored_with_each_left_out(seed):
    finding = finding_of(AUDIT, shared("studies/t2d_cohorts.csv.gz"), target="disease", seed=seed)
    assert (finding.status, finding.columns) == ("open", ["dataset_name"])
