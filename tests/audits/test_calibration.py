import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import linregress
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import finding_of, simulated, study_of

import reportgen
from reportgen.audits.calibration import AUDIT
from reportgen.scoring.calibration import bins
from reportgen.scoring.curves import net_benefit
from reportgen.scoring.forecasts import Risks

TWO, RARE, THREE, AMOUNT = (
    simulated(800, signal=0.9, shares=shares) for shares in ((0.5, 0.5), (0.9, 0.1), (0.4, 0.3, 0.3), None)
)


@pytest.mark.parametrize("table", [TWO, RARE, THREE, AMOUNT])
def test_the_default_model_is_calibrated_even_where_it_decides_by_class_share(table):
    finding = finding_of(AUDIT, table, repeats=2)
    assert finding.status == "pass"
    assert finding.measures["slope"].low < 1 < finding.measures["slope"].high
    assert finding.measures["intercept"].low < 0 < finding.measures["intercept"].high


@pytest.mark.parametrize(
    ("table", "model", "fault"),
    [
        (RARE, LogisticRegression(class_weight="balanced"), "too high"),
        (TWO, LogisticRegression(C=0.002), "too cautious"),
        (TWO, DecisionTreeClassifier(), "too extreme"),
        (THREE, DecisionTreeClassifier(max_depth=8), "too extreme"),
        (AMOUNT, Ridge(alpha=1000), "too cautious"),
        (AMOUNT, DecisionTreeRegressor(), "too extreme"),
    ],
)
def test_miscalibration_warns_and_says_which_way(table, model, fault):
    finding = finding_of(AUDIT, table, model=model, repeats=1)
    assert finding.status == "warn"
    assert fault in finding.summary


def test_slope_intercept_and_brier_score_follow_their_definitions():
    study = study_of(RARE, model=LogisticRegression(class_weight="balanced"), repeats=1)
    measures, part = AUDIT.run(study).measures, study.predictions.pooled[0]
    odds = logit(part.scores[:, 1:])
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(odds, part.observed).coef_.item()
    assert measures["slope"].value == pytest.approx(slope, abs=1e-3)
    assert expit(odds + measures["intercept"].value).mean() == pytest.approx(part.observed.mean())
    assert measures["brier_score"].value == pytest.approx(brier_score_loss(part.observed, part.scores[:, 1]))


def test_the_regression_slope_is_that_of_least_squares():
    study = study_of(AMOUNT, model=Ridge(alpha=1000), repeats=1)
    slope, part = AUDIT.run(study).measures["slope"], study.predictions.pooled[0]
    plain = linregress(part.predicted, part.observed)
    assert slope.value == pytest.approx(plain.slope)
    assert 1.96 * plain.stderr < slope.high - slope.value < 3 * plain.stderr


def test_repeating_each_patients_row_does_not_narrow_the_interval():
    once = TWO.head(150).rename_axis("patient_id").reset_index()
    slopes = [finding_of(AUDIT, t, repeats=1).measures["slope"] for t in (once, once.loc[once.index.repeat(8)])]
    assert slopes[1].high - slopes[1].low == pytest.approx(slopes[0].high - slopes[0].low, rel=0.25)


def test_net_benefit_follows_its_formula():
    forecasts = Risks(np.arange(4), np.array([0.1, 0.3, 0.6, 0.9]), np.array([0, 1, 0, 1]))
    assert net_benefit([forecasts], np.array([0.2, 0.5, 0.75]), [study_of(TWO).design], 1).centre == pytest.approx(
        [(2 - 0.25) / 4, 0, 1 / 4]
    )


def test_no_point_of_the_curve_stands_for_fewer_than_five_units():
    rows = np.arange(100)
    forecasts = Risks(rows, rows / 100, rows % 2)
    assert bins([forecasts], rows).shape == (2, 5)
    assert bins([forecasts], rows // 10).size == 0


@pytest.mark.parametrize(
    ("table", "model", "why"),
    [
        (TWO, LinearSVC(), "no probabilities"),
        (simulated(signal=0), None, "beat guessing"),
        (simulated(signal=9), None, "few"),
    ],
)
def test_it_is_skipped_where_there_is_nothing_to_measure(table, model, why):
    finding = finding_of(AUDIT, table, model=model, repeats=1)
    assert finding.status == "skipped"
    assert why in finding.summary


def test_risks_that_are_clearly_a_little_low_are_not_said_to_match():
    log_odds = np.sort(np.random.default_rng(3).normal(-2, 1.3, 6000))
    # Events come exactly as often as the true risks say, so the intercept is 0.16.
    events = np.diff(np.floor(np.cumsum(expit(log_odds))), prepend=0).astype(int)
    table = pd.DataFrame({"risk": expit(log_odds - 0.16), "y": events}).sample(frac=1, random_state=0)
    finding = reportgen.audit(table, "y", score="risk", only="calibration").result.finding("calibration")
    assert (finding.status, "are somewhat too low. The predictions average" in finding.summary) == ("pass", True)
