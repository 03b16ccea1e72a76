"""The held-out set: the model is fitted once, on all training rows, and predicts it."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset, stacked
from reportgen.dependence.units import Dependence, find_dependence
from reportgen.designs.design import Design, Fold
from reportgen.designs.planning import classes_of, in_blocks
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results.measure import Measure
from reportgen.scoring import intervals
from reportgen.scoring.metrics import Metric
from reportgen.scoring.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Holdout:
    predictions: Predictions
    """One fold, whose rows index the held-out table."""
    design: Design
    """Its independent units."""

    def score(self, metric: Metric, rows: Integers | None = None) -> Measure | None:
        """On all rows or some. None where the metric is undefined: the rows lack a class, or the model scores."""
        design, (part,) = self.design, self.predictions.folds
        if rows is not None:
            design, part = design.among(rows), part.among(rows)
        if len(part.rows) < 2 or design.unit_count < 2 or not metric.applies_to(part) or not len(metric.values([part])):
            return None
        score = intervals.estimate(metric, Predictions([[part]]), design, is_held_out=True)
        return score if np.isfinite(score.bounds).all() else None


def holdout_of(study: Study) -> Holdout | None:
    if (held := study.dataset.held_out) is None:
        return None
    return study.engine.once((Holdout, study.model), lambda: Holdout(_predict(study, held), _design(held, study)))


def held_out(study: Study) -> Predictions | None:
    """Rows index `study.dataset.held_out`, whose `positions` are their places in the file."""
    holdout = holdout_of(study)
    return holdout.predictions if holdout else None


def held_out_score(study: Study, metric: Metric) -> Measure | None:
    holdout = holdout_of(study)
    return holdout.score(metric) if holdout else None


def _predict(study: Study, held: Dataset) -> Predictions:
    both = stacked(study.dataset, held)
    count = len(study.dataset.features)
    fold = Fold(np.arange(count), np.arange(count, len(both.features)), study.design)
    features = both.features if study.model.is_own else both.matrix
    (predictions,) = study.predict(Trial(study.model, [[fold]], features, both.target.values))
    (part,) = predictions.folds
    return Predictions([[replace(part, rows=part.rows - count)]])


def _design(held: Dataset, study: Study) -> Design:
    classes, settings = classes_of(held), study.settings
    found = Dependence() if settings.group == "none" else find_dependence(held, classes, settings.seed)
    grouping = found.grouping(len(classes))
    design = Design(
        "grouped", grouping.unit, grouping.units, classes, np.arange(len(classes)), settings.folds, 1, settings.seed
    )
    return in_blocks(design, held) if study.design.kind == "blocked" else design
