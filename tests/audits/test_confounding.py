import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.svm import LinearSVC
from support import cohort, finding_of, public, simulated, study_of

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
    assert [(rung.measure, rung.tone) for rung in finding.rungs] == [(within, "alert")]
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
    assert len(finding.rungs) == (metric == "r2")


@pytest.mark.parametrize("options", [{"metric": "roc_auc"}, {"metric": "log_loss"}, {"model": LinearSVC()}])
def test_other_metrics_and_models_see_the_confounding_too(options):
    finding = finding_of(AUDIT, batched(0.8, effect=4, signal=0), repeats=1, **options)
    assert finding.status in ("warn", "fail")
    assert finding.measures["gap"].low > 0.1


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
@pytest.mark.parametrize(("link", "effect"), [(0, 5), (0.4, 0)])
def test_a_batch_passes_unless_it_shifts_both_the_outcome_and_the_features(link, effect, shares):
    finding = finding_of(AUDIT, batched(link, effect, shares=shares), repeats=1)
    assert (finding.status, finding.rungs) == ("pass", [])


def test_a_model_with_no_skill_within_batches_warns_though_its_features_are_honest():
    random = np.random.default_rng(0)
    site = np.arange(300) % 2
    y = 3 * site + random.normal(size=300)
    finding = finding_of(AUDIT, pd.DataFrame({"x": y + 2 * random.normal(size=300), "site": site, "y": y}), repeats=1)
    assert finding.status == "warn"
    assert finding.measures["within"].value < 0.1


@pytest.mark.parametrize("rows", [16, 200])
def test_a_batch_for_each_class_cannot_be_separated(rows):
    finding = finding_of(AUDIT, batched(1, rows=rows), repeats=1)
    assert finding.status == "fail"
    assert "cannot be separated" in finding.summary
    assert "within" not in finding.measures


def test_one_class_of_several_in_a_batch_of_its_own_warns():
    table = simulated(150, shares=(0.4, 0.4, 0.2))
    finding = finding_of(AUDIT, table.assign(batch=np.where(table.y == 2, 9, table.index % 2)), repeats=1)
    assert finding.status == "warn"
    assert "class “2”" in finding.summary


def test_the_link_is_judged_by_patients_and_not_by_their_visits():
    table = cohort(patients=24, visits=30)
    table["site"] = table.patient_id % 4
    finding = finding_of(AUDIT, table, repeats=1)
    assert finding.measures["association"].value > 0.2
    assert finding.status == "pass"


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
