import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC
from support import cohort, finding_of, simulated

import reportgen
from reportgen.audits.sample_size import AUDIT, riley


@pytest.mark.parametrize(
    ("parameters", "prevalence", "published"),
    [(24, 0.174, [623, 662, 221]), (36, 0.174, [934, 992, 221]), (24, 0.25, [623, 590, 289])],
)
def test_rileys_sizes_for_a_binary_outcome(parameters, prevalence, published):
    assert riley.for_binary(parameters, 0.288, prevalence) == published


@pytest.mark.parametrize(("parameters", "published"), [(25, [918, 401, 259]), (50, [1924, 801, 284])])
def test_rileys_sizes_for_a_continuous_outcome(parameters, published):
    assert riley.for_continuous(parameters, 0.2) == published


def test_the_curse_of_dimensionality_hurts_neighbours_more_than_a_linear_model():
    features = pd.DataFrame(np.random.default_rng(0).random((1000, 1000))).add_prefix("x")
    table = features.copy().assign(y=1 * (features.sum(axis=1) > 500))
    measures = finding_of(AUDIT, table, metric="accuracy", repeats=1).measures
    assert measures["linear"].value == pytest.approx(0.73, abs=0.04)
    assert measures["neighbours"].value == pytest.approx(0.55, abs=0.04)
    assert measures["distance_ratio"].value > 0.85
    assert finding_of(AUDIT, simulated(200, 2), repeats=1).measures["distance_ratio"].value < 0.1


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.3, 0.3), None])
@pytest.mark.parametrize(
    ("rows", "features", "status", "words"),
    [
        (16, 4, "warn", "very small"),
        (50, 300, "open", "second sample"),
        (200, 6, "pass", "allows"),
        (900, 4, "pass", "meets"),
    ],
)
def test_the_status_follows_the_counts(rows, features, status, words, shares):
    finding = finding_of(AUDIT, simulated(rows, features, shares=shares), repeats=1)
    assert finding.status == status
    assert words in finding.summary


def test_more_features_than_rows_are_avoided_where_the_estimate_is_precise():
    finding = finding_of(AUDIT, simulated(200, 300, signal=4), repeats=1)
    assert finding.status == "avoided"
    assert "This one scores 1.00 on its own training rows" in finding.summary


def test_a_leak_does_not_lower_rileys_minimum():
    table = simulated(200, signal=0)
    honest, leaky = (finding_of(AUDIT, own, repeats=1) for own in (table, table.assign(x0=table.x0 + 9 * table.y)))
    assert honest.measures["riley_minimum"] == leaky.measures["riley_minimum"]


def test_patients_are_counted_and_not_their_visits():
    finding = finding_of(AUDIT, cohort(patients=16, visits=30), repeats=1, model=LinearSVC())
    assert finding.status == "warn"
    assert finding.measures["events_per_feature"].value == 8 / 10
    assert "8 patients" in finding.summary


def test_a_category_counts_one_parameter_fewer_than_its_levels():
    table = simulated(120, 2).assign(kind=list("abcde") * 24)
    measures = finding_of(AUDIT, table, repeats=1).measures
    assert (measures["features"].value, measures["events_per_feature"].value) == (7, 60 / 6)


@pytest.mark.parametrize("only", [["sample_size"], ["balance", "sample_size"]])
def test_too_few_cases_warn_whichever_other_audits_ran(only):
    report = reportgen.audit(simulated(80, shares=(0.9, 0.1)), only=only, repeats=1)
    assert report.result.finding("sample_size").status == "warn"
