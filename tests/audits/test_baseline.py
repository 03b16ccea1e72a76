from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from support import cohort, finding_of, public, simulated, study_of

import reportgen
from reportgen.audits.baseline import AUDIT
from reportgen.audits.baseline.permutation_tests import permutation_test, without_refits
from reportgen.checklists.methods import methods
from reportgen.predictors import predictor as model
from reportgen.settings import EFFORTS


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
    assert all("does not clearly beat guessing" in finding.summary for finding in findings if finding.status == "fail")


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


@pytest.mark.parametrize(("signal", "trees"), [(4, {3}), (0, {3, 6})])
def test_a_small_forest_can_only_show_skill_and_the_whole_one_decides_the_rest(signal, trees, monkeypatch):
    grown, fit = set(), RandomForestClassifier.fit
    monkeypatch.setattr(model, "FEW_TREES", 3)
    study = study_of(simulated(28, signal=signal), RandomForestClassifier(6), effort="quick", repeats=1, folds=2)
    study.predict(study.model)
    monkeypatch.setattr(
        RandomForestClassifier, "fit", lambda self, *rows: grown.add(self.n_estimators) or fit(self, *rows)
    )
    finding = AUDIT.run(study)
    assert grown == trees
    assert ("with a forest of" in finding.detail) == (finding.status == "pass") == (signal > 0)


class Centroid(NearestCentroid):
    """A class of the authors' own, and so taken to be slow."""


def refits_and_test(table, **options):
    study = study_of(table, Centroid(), **options)
    study.predict(study.model)
    before, test = study.engine.fits, permutation_test(study)
    return study.engine.fits - before, test


@pytest.mark.parametrize(("signal", "is_shown"), [(1.5, True), (0, False)])
def test_a_plain_case_needs_no_refit_unless_the_effort_is_thorough(signal, is_shown, monkeypatch):
    monkeypatch.setitem(EFFORTS, "thorough", replace(EFFORTS["thorough"], permutations=39))
    table = simulated(200, signal=signal, seed=1)
    (spared, quick), (spent, full) = (refits_and_test(table, effort=effort) for effort in ("standard", "thorough"))
    assert spared == 0 < spent
    assert (quick.p_value < 0.05) == (full.p_value < 0.05) == is_shown


def test_the_p_value_without_refits_is_twice_the_median_of_mann_and_whitney_s():
    study = study_of(simulated(200, features=2, signal=0.7, seed=3), Centroid(), repeats=1)
    scores = [(fold.ranking(1), fold.observed) for fold in study.predictions.folds]
    exact = [mannwhitneyu(s[y == 1], s[y == 0], alternative="greater").pvalue for s, y in scores]
    assert without_refits(study).p_value == pytest.approx(2 * np.median(exact) + 1 / 200, abs=0.015)


def test_two_folds_settle_a_signal_that_five_are_too_small_for():
    fits, test = refits_and_test(simulated(40, features=2, signal=1.1, seed=1))
    assert (fits, test.study.design.fold_count) == (2 * 5, 2)
    assert test.p_value <= 0.01


def test_a_slow_model_stops_at_a_plain_result_and_says_how_coarse_the_p_value_is():
    table = simulated(24, signal=4)
    fits, test = refits_and_test(table)
    assert (fits, test.p_value) == (25 * 5, 1 / 26)
    assert "the smallest possible with 25 permutations" in finding_of(AUDIT, table, model=Centroid()).summary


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


@pytest.mark.parametrize(("effort", "cited"), [("standard", "Rüger"), ("thorough", "Besag")])
def test_the_methods_cite_the_permutation_test_that_was_run(effort, cited):
    result = reportgen.audit(
        simulated(40 if effort == "thorough" else 200), "y", only="baseline", effort=effort, repeats=1
    ).result
    text = methods(result).markdown()
    assert [name for name in ("Rüger", "Besag") if name in text] == [cited]
