"""Held-out cohorts: the model is fitted on all training rows, and predicts each."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset, stacked
from reportgen.designs.design import Design, Fold
from reportgen.designs.overlap import Overlap, find_overlap
from reportgen.designs.planning import grouped_design
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Measure
from reportgen.scoring import Metric, Predictions, intervals


@dataclass(frozen=True, eq=False)
class Holdout:
    dataset: Dataset
    predictions: Predictions  # One fold, whose rows index the held-out table.
    design: Design  # Its independent units.

    def score(self, metric: Metric, rows: Integers | None = None) -> Measure | None:
        """On all rows or some. None where the metric is undefined: the rows lack a class, or the model scores."""
        design, (part,) = self.design, self.predictions.folds
        if rows is not None:
            design, part = design.among(rows), part.among(rows)
        if len(part.rows) < 2 or design.unit_count < 2 or not metric.applies_to(part) or not len(metric.values([part])):
            return None
        score = intervals.estimate(metric, Predictions([[part]]), design)
        return score if np.isfinite(score.bounds).all() else None


def holdouts_of(study: Study) -> list[Holdout]:
    return [holdout_of(study, cohort) for cohort in study.dataset.cohorts]


def holdout_of(study: Study, held: Dataset) -> Holdout:
    return study.engine.once((Holdout, study.model, held.name), lambda: _holdout(study, held))


def _holdout(study: Study, held: Dataset) -> Holdout:
    both, count = stacked(study.dataset, held), len(study.dataset.features)
    fold = Fold(np.arange(count), np.arange(count, len(both.features)), study.design)
    (predictions,) = study.predict(
        Trial(study.model.literal, [[fold]], study.model.features_of(both), both.target.values)
    )
    (part,) = predictions.folds
    design = study.design.splitter.applied_to(grouped_design(held, study.settings), held)
    return Holdout(held, Predictions([[replace(part, rows=part.rows - count)]]), replace(design, is_held_out=True))


def overlap_of(study: Study, held: Dataset) -> Overlap:
    return study.engine.once(
        (Overlap, held.name), lambda: find_overlap(study.dataset, held, study.design, study.settings)
    )
