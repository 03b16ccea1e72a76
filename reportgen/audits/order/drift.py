"""Whether the outcome, the features or the link between them change over time. No model is fitted."""

import numpy as np
from scipy.stats import rankdata

from reportgen.audits.confounding import within_batches as batches
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.distances import filled, some_of
from reportgen.designs.ordered import Ordered, cut
from reportgen.scoring import association

STRETCHES = 8
MOST_ROWS, MOST_PRODUCTS = 1_000, 200
LUCK = 0.01


def p_value(dataset: Dataset, design: Ordered) -> float:
    """Compares stretches of time in the outcome, the features and their products, and pays for the three tries."""
    design = design.at_most(MOST_ROWS)
    labels = dataset.target.values[design.rows]
    outcome = association.basis(association.outcome_columns(labels, bool(dataset.target.classes)))
    columns = some_of(dataset.matrix.shape[1], max(1, MOST_PRODUCTS // outcome.shape[1]))
    features = association.centred(rankdata(filled(dataset.matrix[np.ix_(design.rows, columns)]), axis=0))
    residuals = features - outcome @ (outcome.T @ features)
    products = (residuals[:, :, None] * outcome[:, None]).reshape(len(labels), -1)
    stretches, nothing = cut(design.when, STRETCHES), outcome[:, :0]
    tried = [batches.p_value(design, stretches, values, nothing) for values in (outcome, residuals, products)]
    return min(1.0, len(tried) * min(tried))
