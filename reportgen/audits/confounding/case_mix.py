"""Whether batches differ in outcome because they see different patients, and not because they measure differently.

Under one true risk model, what the features say of the outcome within batches also predicts the differences between
them. An assay's offset predicts nothing within a batch. This is Hausman's comparison of within and between effects.
"""

import numpy as np
from scipy.stats import norm, rankdata

from reportgen.arrays import Floats, Integers
from reportgen.engine.study import Study
from reportgen.results import Measure
from reportgen.scoring import association

MOST_ROWS = 4_000  # Budget.
MOST_COLUMNS = 60  # Budget.
ROWS_PER_COLUMN = 5  # Judgement: with fewer, least squares is unsteady.


def explained_share(study: Study, batches: Integers) -> Measure | None:
    """Of the outcome's differences between batches: 1 under one risk model, and about 0 for an assay effect."""
    design = study.design.at_most(MOST_ROWS)
    levels = association.indicators(batches[design.rows])
    levels /= np.sqrt(levels.sum(axis=0))
    outcome = association.centred(study.target.columns[design.rows])
    between = levels @ (levels.T @ outcome)
    within, spare = outcome - between, len(outcome) - levels.shape[1]
    features = association.centred(study.dataset.matrix[design.rows])
    # Chosen by their batch means alone, so that the choice says nothing of their effects within batches.
    count = min(MOST_COLUMNS, spare // ROWS_PER_COLUMN)
    if count < 1:
        return None
    features = _normal_scores(features[:, np.argsort(-association.explained_linearly(features, between))[:count]])

    inverse = np.linalg.pinv(features - levels @ (levels.T @ features), rcond=1e-6)
    fitted = features @ (inverse @ within)
    residuals = (within - fitted + levels @ (levels.T @ fitted)) * np.sqrt(spare / (spare - features.shape[1]))
    # The batches' means differ by this much through chance alone, which no feature can explain.
    total = np.square(between).sum() - (levels.shape[1] - 1) * np.square(residuals).sum() / spare
    # A copy of the outcome among the features leaves no residual, and would seem to explain everything.
    if total <= 0 or np.allclose(residuals / study.target.scale, 0, atol=1e-6):
        return None
    weights = between - inverse.T @ (features.T @ between)
    by_unit = np.bincount(design.members, (weights * residuals).sum(axis=1))
    share, margin = float(np.sum(between * fitted) / total), float(norm.isf(0.025) * np.linalg.norm(by_unit) / total)
    return Measure(share, share - margin, share + margin)


def _normal_scores(features: Floats) -> Floats:
    """A long tail would hide a feature's effect from a straight line."""
    return association.centred(norm.ppf(rankdata(features, axis=0) / (len(features) + 1)))
