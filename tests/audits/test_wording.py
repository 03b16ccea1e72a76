"""Sentences that once misled, and figures that say nothing."""

import re

import numpy as np
import pytest
from support import finding_of, simulated

import reportgen
from reportgen.audits.battery import BATTERY
from reportgen.audits.holdout import _features_sentence
from reportgen.results import Cohort, Measure
from reportgen.results.cohort_tables import says_nothing, with_metrics


@pytest.mark.parametrize(
    ("metric", "positive", "status"),
    [
        ("specificity", "0", "avoided"),
        ("specificity", "1", "warn"),
        ("sensitivity", "1", "avoided"),
        ("sensitivity", "0", "warn"),
    ],
)
def test_a_metric_of_the_rare_class_is_not_said_to_hide_it(metric, positive, status):
    table = simulated(200).assign(y=[0] * 170 + [1] * 30)
    assert finding_of(BATTERY["balance"], table, metric=metric, positive=positive).status == status


@pytest.mark.parametrize("audit", ["balance", "groups"])
def test_the_pass_of_a_core_audit_is_one_short_sentence(audit):
    finding = finding_of(BATTERY[audit], simulated(200).assign(g=np.arange(200) // 2), group="g")
    assert (finding.status, ". " in finding.summary, len(finding.summary) <= 100) == ("pass", False, True)


def test_a_column_that_runs_in_order_is_allowed_for_but_the_file_is_not_called_sorted():
    finding = finding_of(BATTERY["order"], simulated(200).sort_values("x3"))
    assert "allows for the trend in “x3”" in finding.detail
    assert "sorted" not in finding.summary + finding.detail


def test_a_shift_whose_interval_excludes_chance_is_not_denied():
    assert "differ slightly" in _features_sentence(Measure(0.64, 0.60, 0.69), is_shifted=False)
    assert "do not clearly differ" in _features_sentence(Measure(0.54, 0.45, 0.63), is_shifted=False)


def test_what_could_not_be_checked_is_said_once_with_its_reason():
    finding = finding_of(BATTERY["traces"], simulated(200, 30))
    assert (finding.summary + finding.detail).lower().count("batch correction") == 1
    assert "could not be checked (no batch column is known)" in finding.summary


@pytest.mark.parametrize(("features", "is_given"), [(5, False), (150, True)])
def test_distances_between_rows_are_given_only_among_many_features(features, is_given):
    (table,) = finding_of(BATTERY["sample_size"], simulated(60, features)).tables
    assert any("distance" in row[0] for row in table.rows) == is_given


@pytest.mark.parametrize(
    ("metric", "measure", "is_of_risks", "is_left_out"),
    [
        ("calibration_intercept", Measure(-0.04, -0.79, 0.71), True, True),
        ("calibration_intercept", Measure(-0.04, -0.79, 0.71), False, False),
        ("calibration_intercept", Measure(1.5, 0.5, 2.5), True, False),
        ("calibration_slope", Measure(0.9, 0.1, 1.7), False, True),
        ("calibration_slope", Measure(0.78, 0.51, 1.05), True, False),
        ("log_loss", Measure(1.0, 0.0, 3.0), True, False),
    ],
)
def test_only_a_calibration_figure_that_fits_any_model_says_nothing(metric, measure, is_of_risks, is_left_out):
    assert says_nothing(metric, measure, is_of_risks) == is_left_out


def test_a_slope_that_says_nothing_is_a_dash_that_the_caption_explains():
    sites = [Cohort("A", 30, 4, {"calibration_slope": Measure(0.9, 0.1, 1.7)})]
    table = with_metrics("Sites.", "Site", sites, {"calibration_slope": "calibration slope"})
    assert (table.rows[0][-1], "A dash means" in table.caption) == ("–", True)


def test_an_intercept_from_few_events_is_stored_but_not_printed():
    table = simulated(150, signal=1.5, shares=(0.92, 0.08))
    result = reportgen.audit(table, "y", only=["calibration"], repeats=1, jobs=1).result
    low, high = result.metrics["calibration_intercept"].bounds
    finding = result.finding("calibration")
    assert (low < -0.5, high > 0.5, finding.status) == (True, True, "pass")
    assert "intercept" not in finding.summary + finding.detail + str(result.tables[0].rows)


def test_a_year_has_no_comma_and_a_large_count_keeps_its_own():
    random = np.random.default_rng(0)
    table = simulated(200).assign(year=random.integers(1990, 2003, 200), cells=random.integers(150_000, 400_000, 200))
    result = reportgen.audit(table, "y", only=["balance"], repeats=1, jobs=1).result
    cells = {row[0]: row[1] for row in result.participants.tables[0].rows}
    assert re.fullmatch(r"199\d \(199\d to (199|200)\d\)", cells["year"])
    assert re.match(r"\d{3},\d{3} ", cells["cells"])


@pytest.mark.parametrize("shares", [(0.85, 0.15), (0.8, 0.1, 0.1)])
def test_the_scores_in_a_table_have_the_same_digits(shares):
    table = simulated(600, signal=3, shares=shares)
    result = reportgen.audit(table, "y", only=["balance"], repeats=1, jobs=1).result
    for shown in [*result.finding("balance").tables, *result.tables[1:]]:
        assert len({len(decimals) for decimals in re.findall(r"\d\.(\d+)", str(shown.rows))}) == 1
