import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from support import finding_of, simulated

from reportgen.audits.learning_curve import AUDIT


def checkerboard(rows):
    table = simulated(rows, features=2, signal=0)
    return table.assign(y=(table["x0"] * table["x1"] > 0).astype(int))


@pytest.mark.parametrize(
    ("table", "model", "diagnosis", "status"),
    [
        (simulated(2000, features=2), LogisticRegression(), "The learning curve has levelled off", "pass"),
        (simulated(300, features=100, shares=None), Ridge(), "More data would probably help", "pass"),
        (simulated(80, features=50, signal=0), LogisticRegression(), "There is overfitting", "warn"),
        (simulated(1000, features=2, signal=0), LogisticRegression(), "There is underfitting", "warn"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_diagnosis(table, model, diagnosis, status):
    finding = finding_of(AUDIT, table, model=model, repeats=2)
    assert (finding.summary.split(".")[0], finding.status) == (diagnosis, status)
    assert len(finding.figures[0].panels[0].lines[0].x) >= 6


def test_authors_are_not_warned_for_the_fit_of_a_stand_in():
    finding = finding_of(AUDIT, checkerboard(1000), repeats=1)
    assert finding.status == "skipped"
    assert "only the stand-in. There is underfitting" in finding.summary


def test_a_perfect_training_score_alone_is_no_fault():
    finding = finding_of(AUDIT, simulated(600, signal=0.7), model="tree", repeats=1)
    assert finding.measures["training"].value == 1
    assert finding.status == "pass"


def test_a_table_sorted_by_class_gives_a_whole_curve():
    curve = finding_of(AUDIT, simulated(shares=(0.8, 0.2)).sort_values("y"), repeats=1).figures[0].panels[0]
    assert np.isfinite([line.y for line in curve.lines]).all()


def test_bias_and_variance_match_least_squares_theory():
    measures = finding_of(AUDIT, simulated(1000, features=20, shares=None), repeats=2).measures
    # With unit noise, p features and n training rows, the variance is about (p + 1) / (n − p − 2).
    assert measures["variance"].value == pytest.approx(21 / 378, rel=0.3)
    assert measures["bias_and_noise"].value == pytest.approx(1, rel=0.12)


def test_too_few_rows_for_a_curve_is_skipped():
    assert finding_of(AUDIT, simulated(12)).status == "skipped"
