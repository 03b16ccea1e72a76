"""One batch column beside the outcome and the model's predictions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Labels
from reportgen.audits.confounding import within_batches as batches
from reportgen.dataset.levels import Levels
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results.measure import Gap, Measure
from reportgen.scoring import association
from reportgen.scoring.predictions import Predictions

TESTED_ROWS = 2_000
DEPENDS = 0.05
"""The p-value for predictions that follow the batch."""
UNCOMPARED_WARNS, UNCOMPARED_FAILS = 0.25, 0.9
"""Shares of rows whose batch holds a single outcome."""
ALL_BETWEEN = 0.95
"""With this share of a quantity's variance between batches, too little is left to score within them."""
STRONG_LINK = 0.6


@dataclass(frozen=True)
class Batching:
    study: Study
    levels: Levels

    @cached_property
    def labels(self) -> Labels:
        return self.study.dataset.target.values

    @property
    def has_classes(self) -> bool:
        return bool(self.study.dataset.target.classes)

    @cached_property
    def strength(self) -> float:
        return batches.strength(self.levels.codes, self.labels, self.has_classes)

    @cached_property
    def link_p(self) -> float:
        return self._p_value(
            association.outcome_columns(self.labels, self.has_classes), np.zeros((len(self.labels), 0))
        )

    @cached_property
    def dependence_p(self) -> float:
        """Whether rows with the same outcome get different predictions in different batches."""
        outcome = association.indicators(self.labels) if self.has_classes else _curves(self.labels)
        said = np.zeros((len(outcome), len(self.study.dataset.target.classes) or 1))
        for part in self.study.predictions.pooled:
            decided = np.eye(part.classes)[part.predicted] if part.classes else part.predicted[:, None]
            said[part.rows] += decided if part.scores is None else part.scores
        return self._p_value(said, outcome, self.tested)

    @property
    def follows(self) -> bool:
        return self.dependence_p <= DEPENDS

    def _p_value(self, values: Floats, given: Floats, rows: Labels | None = None) -> float:
        design = (self.study.design if rows is None else replace(self.study.design, rows=rows)).at_most(TESTED_ROWS)
        return batches.p_value(design, self.levels.codes[design.rows], values[design.rows], given[design.rows])

    @cached_property
    def tested(self) -> Labels:
        return self.study.predictions.rows

    @cached_property
    def compared(self) -> Labels:
        """The tested rows whose batch holds more than one outcome."""
        return np.asarray(self.tested[batches.comparable(self.levels.codes[self.tested], self.labels[self.tested])])

    @property
    def uncompared(self) -> float:
        return 1 - len(self.compared) / len(self.tested)

    @cached_property
    def isolated(self) -> list[str]:
        """The classes with too few rows beside another class in a batch to be scored within batches."""
        classes = self.study.dataset.target.classes
        return [label for code, label in enumerate(classes) if np.sum(self.labels[self.compared] == code) < 2]

    @property
    def is_separable(self) -> bool:
        is_all_between = not self.has_classes and self.strength**2 > ALL_BETWEEN
        return not (self.isolated or is_all_between) and self.uncompared < UNCOMPARED_FAILS

    @property
    def is_partly_unchecked(self) -> bool:
        return self.strength >= STRONG_LINK and self.uncompared >= UNCOMPARED_WARNS

    def within(self, predictions: Predictions) -> Measure:
        compared = self.study.on(
            replace(self.study.design, rows=self.compared) if self.has_classes else self.study.design
        )
        return compared.score(batches.within(predictions, self.levels.codes))

    @cached_property
    def gap(self) -> Gap:
        predictions = self.study.predictions
        return self.study.gap(batches.pooled(predictions), batches.within(predictions, self.levels.codes))

    @cached_property
    def alone(self) -> Predictions:
        study, codes = self.study, self.levels.codes
        return study.predict(
            Trial(study.default_model, study.design.splits[:1], np.eye(codes.max() + 1), places=codes)
        )[0]

    def across(self) -> Measure | None:
        """Leaving batches out would train on the future under a temporal design, and part neighbours under blocks."""
        design = self.study.design
        splits = None if design.kind in ("temporal", "blocked") else batches.leaving_out(design, self.levels.codes)
        return self.within(self.study.predict(Trial(self.study.model, splits))[0]) if splits else None


def _curves(values: Floats) -> Floats:
    """Columns for a smooth curve in the values, as predictions need not follow the outcome in a straight line."""
    ranks = association.outcome_columns(values, has_classes=False) / len(values)
    return np.column_stack([(values - values.mean()) / values.std(), ranks ** np.arange(1, 4)])
