import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from support import cohort, finding_of, public, simulated, study_of

from reportgen.audits.baseline import AUDIT
from reportgen.predictors import predictor as model


@pytest.mark.parametrize(("shares", "dummy"), [((0.7, 0.3), 1 / 2), ((0.5, 0.3, 0.2), 1 / 3), (None, 0)])
def test_a_clear_signal_beats_every_shuffle(shares, dummy):
    finding = finding_of(AUDIT, simulated(shares=shares), effort="quick")
    assert finding.status == "pass"
    assert finding.measures["p_value"].value == 1 / 100
    assert finding.measures["dummy"].value == pytest.approx(dummy, abs=0.05 if shares is None else 1e-9)


def test_noise_seldom_shows_skill_although_patients_are_recognisable():
    tables = [cohort(20, visits=4, signal=0, seed=seed) for seed in range(20)]
    findings = [finding_of(AUDIT, table, effort="quick", repeats=1) for table in tables]
    # Four or more of 20 has a chance of 1.6% at the nominal 5%.
    assert sum(finding.status == "pass" for finding in findings) < 4
    assert all("Skill is not shown" in finding.summary for finding in findings if finding.status == "fail")


def test_whole_patients_are_permuted():
    # Permuting within patients, as scikit-learn does, would move nothing and give p = 1.
    assert finding_of(AUDIT, cohort(signal=2), effort="quick", repeats=1).measures["p_value"].value == 1 / 100


def test_a_weak_signal_is_not_lost_to_the_subsample():
    finding = finding_of(AUDIT, simulated(5000, features=2, signal=0.1), effort="quick", repeats=1)
    assert finding.status == "pass"


def test_ranking_well_without_deciding_well_warns():
    timid = LogisticRegression(C=1e-5)
    finding = finding_of(AUDIT, simulated(shares=(0.7, 0.3)), model=timid, effort="quick", repeats=1)
    assert finding.status == "warn"
    assert finding.measures["p_value"].value < 0.05


@pytest.mark.parametrize(("signal", "trees"), [(2, {3}), (0, {3, 6})])
def test_a_small_forest_can_only_show_skill_and_the_whole_one_decides_the_rest(signal, trees, monkeypatch):
    grown, fit = set(), RandomForestClassifier.fit
    monkeypatch.setattr(model, "FEW_TREES", 3)
    study = study_of(simulated(60, signal=signal), RandomForestClassifier(6), effort="quick", repeats=1, folds=2)
    study.predict(study.model)
    monkeypatch.setattr(
        RandomForestClassifier, "fit", lambda self, *rows: grown.add(self.n_estimators) or fit(self, *rows)
    )
    finding = AUDIT.run(study)
    assert grown == trees
    assert ("with a forest of" in finding.detail) == (finding.status == "pass") == (signal > 0)


def test_a_signal_that_only_a_forest_finds_is_not_held_against_the_authors():
    table = simulated(300, 2, signal=0)
    table["y"] = (table.x0 * table.x1 > 0).astype(int)
    finding = finding_of(AUDIT, table, repeats=2)
    assert finding.status == "pass"
    assert finding.measures["reference"].value > 0.9


@pytest.mark.parametrize("seed", [0, 3])
def test_a_table_on_which_the_forest_passes_with_other_seeds_does_not_fail(seed):
    options = {"target": "diagnosis", "metadata": public("hmp2_metadata.tsv"), "seed": seed}
    assert finding_of(AUDIT, public("hmp2_taxonomy.tsv"), **options).status != "fail"
