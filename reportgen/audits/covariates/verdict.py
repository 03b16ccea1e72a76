"""From the scores to what they show."""

from enum import Enum, auto

import numpy as np
from sklearn.feature_selection import SelectKBest

from reportgen.audits.covariates.comparison import AddedValue
from reportgen.predictors.builtin.families import reference
from reportgen.predictors.steps import Imputer, Step
from reportgen.scoring import intervals

MOST = 0.5  # Judgement: a score rests on the covariates when less than this share of its skill is left without them.
SLIGHT = 0.1  # Judgement: skill below this, an AUC of 0.55, may be what a spline leaves of a covariate's effect.
SEPARATE = 0.9  # Judgement: from this skill, an AUC of 0.95, the covariates all but give the outcome.
SELECTED = 10  # Judgement: a short signature.
SECOND_LOOKS = 5  # Simulation: other models' intervals are widened as for so many, or chance would excuse a fault.


class Conclusion(Enum):
    NO_SKILL = auto()  # Of the model.
    IRRELEVANT = auto()  # The covariates say nothing clear of the outcome.
    MAY_MATTER = auto()
    ADDS = auto()
    UNCLEAR = auto()
    ADDS_NOTHING = auto()
    MAY_TRACK = auto()
    TRACKS = auto()  # Covariates that the model is not given.
    NO_OVERLAP = auto()


def verdict_on(comparison: AddedValue, withheld: list[str]) -> tuple[Conclusion, AddedValue]:
    """And the comparison on the covariates that it is about. The model is known not to read the withheld ones."""
    model, scores = comparison.overall, comparison.scores(comparison.ranking)
    alone, left = comparison.skill(scores.alone), comparison.left
    if model.bounds[0] <= 0:
        return Conclusion.NO_SKILL, comparison
    if alone.bounds[0] <= 0:
        # On few rows, covariates that score nearly as well as the model may still fall short of a clear effect.
        is_cleared = alone.value < MOST * model.value or (left is not None and left.bounds[0] > 0)
        return Conclusion.IRRELEVANT if is_cleared else Conclusion.MAY_MATTER, comparison
    if left is None:
        if scores.added.bounds[0] > 0:
            return Conclusion.ADDS, comparison
        return Conclusion.NO_OVERLAP if withheld or alone.value >= SEPARATE else Conclusion.UNCLEAR, comparison
    if withheld and _loses_most(comparison) and _loses_most(unread := comparison.only(withheld)):
        return Conclusion.TRACKS if _surely_loses_most(unread) else Conclusion.MAY_TRACK, unread
    if left.bounds[0] > 0 and left.value >= min(SLIGHT, MOST * model.value):
        return Conclusion.ADDS, comparison
    # Ready-made predictions come with no other features to try, so there the gain's own interval decides too.
    is_no_gain = not comparison.study.model.can_refit and scores.added.bounds[1] < scores.added.limit
    if _surely_loses_most(comparison) or (is_no_gain and _loses_most(comparison)):
        return Conclusion.ADDS_NOTHING, comparison
    return Conclusion.MAY_TRACK if _other_features_track(comparison) else Conclusion.UNCLEAR, comparison


def _loses_most(comparison: AddedValue) -> bool:
    model, left = comparison.overall, comparison.left
    return left is not None and model.bounds[0] > 0 and left.value < MOST * model.value and comparison.loss.counts


def _surely_loses_most(comparison: AddedValue) -> bool:
    """A score below guessing is bad luck, and counts as guessing."""
    left = comparison.left
    return left is not None and left.bounds[1] - min(left.value, 0) < MOST * comparison.overall.value


def _other_features_track(comparison: AddedValue) -> bool:
    """Tells a model that has only the covariates to go by from one whose other features mimic them."""
    study = comparison.study
    is_other = ~np.isin(study.dataset.origins, comparison.names)
    if is_other.all() or not is_other.any() or not _loses_most(comparison):
        return False
    return _loses_most(comparison.of_another(study.default_model, study.dataset.matrix[:, is_other]))


def another_model_adds(comparison: AddedValue, verdict: Conclusion) -> bool:
    """Whether the table holds what the stand-in missed: a few features among many, or a curved effect."""
    study, rows = comparison.study, comparison.study.design.rows
    # With the covariates taken out of every feature, neither model spends itself on them.
    matrix = comparison.matching.residuals(Imputer().fit_transform(study.dataset.matrix[rows]), rows).round(9)
    features = comparison.in_place(matrix[:, matrix.any(axis=0)])
    if not features.size:
        return False
    selection = Step("selection", SelectKBest(study.target.f_test, k=min(SELECTED, features.shape[1])))
    models = study.default_model.then(selection), reference(study.stand_in("forest")).with_fewer_trees
    least = MOST * comparison.overall.value if verdict in (Conclusion.TRACKS, Conclusion.MAY_TRACK) else SLIGHT
    return any(_adds(comparison.of_another(model, features), least) for model in models)


def _adds(other: AddedValue, least: float) -> bool:
    """A few rows weigh much at equal covariates, so skill there must also show as a gain over all rows."""
    left = other.left
    if not left or left.value < max(least, (left.value - left.bounds[0]) * intervals.widening_for(SECOND_LOOKS)):
        return False
    gain = other.scores(other.ranking).added
    return gain.bounds[0] > 0 or gain.value >= gain.limit
