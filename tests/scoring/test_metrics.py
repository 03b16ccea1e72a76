import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from reportgen.dataset.targets.binary import Binary
from reportgen.dataset.targets.multiclass import Multiclass
from reportgen.dataset.targets.quantity import Quantity
from reportgen.errors import InputError
from reportgen.results.measure import Measure
from reportgen.scoring.predictions import Predicted, Predictions


def fold(observed, scores):
    observed, scores = np.array(observed), np.array(scores, dtype=float)
    both = np.column_stack([1 - scores, scores])
    return Predicted(np.arange(len(observed)), observed, (scores > 0.5).astype(int), both, True, None, 2)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4)), max_size=20), st.integers(0, 4), st.integers(0, 4))
def test_ranking_metrics_treat_ties_as_scikit_learn_does(rows, negative, positive):
    observed, scores = np.array([*rows, (0, negative), (1, positive)]).T
    predictions = Predictions([[fold(observed, scores / 4)]])
    for name, plain in (("roc_auc", sk.roc_auc_score), ("average_precision", sk.average_precision_score)):
        assert Binary.metric_named(name).value(predictions) == pytest.approx(plain(observed, scores))


def test_a_fold_that_lacks_a_class_is_left_out_of_a_ranking_metric():
    predictions = Predictions([[fold([0, 1, 1], [0.5, 0.2, 0.9]), fold([1, 1], [0.1, 0.2])]])
    assert Binary.metric_named("roc_auc").value(predictions) == 0.5


@pytest.mark.parametrize(
    ("given_name", "task", "name"),
    [("neg_log_loss", "binary", "log_loss"), ("f1_macro", "multiclass", "f1"), ("recall", "binary", "sensitivity")],
)
def test_scikit_learn_names_are_understood(given_name, task, name):
    kind = next(kind for kind in (Binary, Multiclass, Quantity) if kind.task == task)
    assert kind.metric_named(given_name).name == name


def test_a_metric_of_the_other_task_is_refused():
    with pytest.raises(InputError, match="does not suit a regression task"):
        Quantity.metric_named("roc_auc")


@pytest.mark.parametrize(
    ("measure", "text"),
    [
        (Measure(0.6321, 0.4512, 0.7899), "0.63 (95% CI 0.45 to 0.79)"),
        (Measure(0.82143, 0.81522, 0.82731), "0.821 (95% CI 0.815 to 0.827)"),
        (Measure(54.73, 50.9, 58.8), "55 (95% CI 51 to 59)"),
        (Measure(-0.001, -0.2, 0.2), "0.00 (95% CI −0.20 to 0.20)"),
    ],
)
def test_no_more_digits_than_the_interval_supports(measure, text):
    assert measure.with_interval() == text
