"""The AUC of fixed predictions under other labels, as a permutation test asks for it."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportgen.scoring import Predicted, row_terms
from reportgen.scoring.metrics import ROC_AUC


@pytest.mark.parametrize(("classes", "present"), [(2, 2), (5, 5), (5, 3), (2, 1)])
def test_with_ties_and_absent_classes(classes, present):
    random, rows = np.random.default_rng(0), np.arange(40)
    scores, labels = random.random((40, classes)).round(1), random.permutation(rows % present)
    part = Predicted(rows, rows % classes, rows % classes, scores, True, None, classes)
    sums = row_terms.relabelled(ROC_AUC.terms, part)(labels)
    assert sums == pytest.approx(
        row_terms.placements(Predicted(rows, labels, labels, scores, True, None, classes)).sum(0)
    )
    if present == classes:
        areas = [roc_auc_score(labels == label, scores[:, label]) for label in range(classes == 2, classes)]
        assert ROC_AUC.of_sums(sums) == pytest.approx(np.mean(areas))
