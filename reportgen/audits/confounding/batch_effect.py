"""One batch column beside the outcome and the model's predictions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.audits.confounding import within_batches
from reportgen.audits.confounding.case_mix import explained_share
from reportgen.audits.confounding.signs import Sampled, Signs
from reportgen.dataset.levels import FEWEST_UNITS_NAMED, Levels
from reportgen.designs.design import Design
from reportgen.designs.permutation import p_value_between
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Gap, Measure, Task, digits_for, number, percent, quoted
from reportgen.scoring import Predicted, Predictions, association

TESTED_ROWS = 2_000  # Budget.
DEPENDS = 0.05  # Literature: the conventional level, here for predictions that follow the batch.
UNCOMPARED_WARNS = 0.25  # Simulation: the share of rows whose batch holds a single outcome.
UNCOMPARED_FAILS = 0.9  # Simulation: the same.
ALL_BETWEEN = 0.95  # Judgement: with this share of the variance between batches, too little is left within.
CLASSES_SHOWN = 4  # Layout.
STRONG_LINK = 0.6  # Simulation: Cramér's V, or the correlation ratio.


@dataclass(frozen=True)
class Batching:
    """A way to divide the rows into batches, and what to call them."""

    levels: Levels
    noun: str = "batch"
    plural: str = "batches"
    guess: str = ""  # What the column is taken for, if no one named it.
    signs: tuple[str, ...] = ()  # Why it is.
    is_merged: bool = False  # Whether the file looks joined from one part for each batch.
    is_likely: bool = True  # Whether more than a shift in the features speaks for it.


@dataclass(frozen=True)
class BatchEffect(ABC):
    strength_name: ClassVar[str]
    study: Study
    batching: Batching
    significance: float  # Of the link between batch and outcome.

    @property
    def levels(self) -> Levels:
        return self.batching.levels

    @cached_property
    def labels(self) -> Labels:
        return self.study.target.values

    @property
    @abstractmethod
    def strength(self) -> float:
        """Of the link between batch and outcome: 0 for none, and 1 where the batch gives the outcome."""

    @abstractmethod
    def described(self, level: int) -> dict[str, str]:
        """The outcome in one batch, as cells of a table by their headings."""

    @abstractmethod
    def _adjusted(self, part: Predicted, batches: Integers) -> Predicted: ...

    @property
    def _outcome(self) -> Floats:
        """The columns that stand for 'the same outcome'."""
        return self.study.target.columns

    @property
    def _scored(self) -> Design:
        return self.study.design.among(self.compared)

    def _within(self, predictions: Predictions) -> Predictions:
        return Predictions([[self._adjusted(part, self.levels.codes[part.rows])] for part in predictions.pooled])

    @cached_property
    def link_p(self) -> float:
        outcome = self.study.target.for_scans(np.arange(len(self.labels)))
        return self._p_value(outcome, outcome[:, :0])

    @property
    def is_linked(self) -> bool:
        return self.link_p <= self.significance

    @cached_property
    def case_mix(self) -> Measure | None:
        return explained_share(self.study, self.levels.codes)

    @property
    def differ_in_many_ways(self) -> bool:
        sample = Sampled(self.study)
        return Signs(sample, self.levels.column, self.levels.codes[sample.rows]).shifts_in_many_ways

    @cached_property
    def dependence_p(self) -> float:
        """Whether rows with the same outcome get different predictions in different batches."""
        target = self.study.target
        predicted = np.zeros_like(target.columns)
        for part in self.study.predictions.pooled:
            predicted[part.rows] += target.outputs(part)
        return self._p_value(predicted, self._outcome, self.tested)

    @property
    def follows(self) -> bool:
        return self.dependence_p <= DEPENDS

    def _p_value(self, values: Floats, given: Floats, rows: Labels | None = None) -> float:
        design = (self.study.design if rows is None else replace(self.study.design, rows=rows)).at_most(TESTED_ROWS)
        return p_value_between(design, self.levels.codes[design.rows], values[design.rows], given[design.rows])

    @cached_property
    def tested(self) -> Labels:
        return self.study.predictions.rows

    @cached_property
    def compared(self) -> Labels:
        """The tested rows whose batch holds more than one outcome."""
        return self.tested[within_batches.comparable(self.levels.codes[self.tested], self.labels[self.tested])]

    @property
    def uncompared(self) -> float:
        return 1 - len(self.compared) / len(self.tested)

    @cached_property
    def isolated(self) -> list[str]:
        """The classes with too few rows beside another class in a batch to be scored within batches."""
        classes = self.study.target.classes
        return [label for code, label in enumerate(classes) if np.sum(self.labels[self.compared] == code) < 2]

    @property
    def is_separable(self) -> bool:
        return not self.isolated and self.uncompared < UNCOMPARED_FAILS

    @property
    def is_partly_unchecked(self) -> bool:
        return self.strength >= STRONG_LINK and self.uncompared >= UNCOMPARED_WARNS

    def _score_within(self, predictions: Predictions) -> Measure:
        return self.study.on(self._scored).score(self._within(predictions))

    @cached_property
    def within(self) -> Measure:
        return self._score_within(self.study.predictions)

    @cached_property
    def gap(self) -> Gap:
        predictions = self.study.predictions
        return self.study.gap(within_batches.pooled(predictions), self._within(predictions))

    @cached_property
    def alone(self) -> Predictions:
        study, codes = self.study, self.levels.codes
        trial = Trial(study.default_model, study.design.splits[:1], np.eye(codes.max() + 1), places=codes)
        return study.predict(trial)[0]

    @cached_property
    def left_out(self) -> Predictions | None:
        """Leaving batches out would train on the future under a temporal design, and part neighbours under blocks."""
        design = self.study.design
        may_leave_out = self.study.model.can_refit and not design.splitter.is_ordered
        splits = within_batches.leaving_out(design, self.levels.codes) if may_leave_out else None
        return self.study.engine.attempt([Trial(self.study.model, splits)])[0] if splits else None

    @cached_property
    def across(self) -> Measure | None:
        return self._score_within(self.left_out) if self.left_out else None


class OnClasses(BatchEffect):
    strength_name = "Cramér’s V"

    @cached_property
    def strength(self) -> float:
        table = association.cross_table(self.levels.codes, self.labels)
        excess = np.sum(table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))) - 1
        return float(np.sqrt(max(0.0, excess) / (min(table.shape) - 1)))

    def described(self, level: int) -> dict[str, str]:
        target, labels = self.study.target, self.labels[self.levels.codes == level]
        shown = sorted(np.argsort(-np.bincount(self.labels))[:CLASSES_SHOWN])[-target.score_count :]
        return {f"Share of {quoted(target.classes[code])}": percent(np.mean(labels == code)) for code in shown}

    def _adjusted(self, part: Predicted, batches: Integers) -> Predicted:
        return within_batches.reweighted(part, batches, self.study.design.ranks_of(part.rows))


class OnQuantity(BatchEffect):
    strength_name = "the correlation ratio"

    @cached_property
    def strength(self) -> float:
        between = np.bincount(self.levels.codes, self.labels - self.labels.mean()) ** 2 / np.bincount(self.levels.codes)
        return float(np.sqrt(between.sum() / (len(self.labels) * self.labels.var())))

    @property
    def is_separable(self) -> bool:
        return super().is_separable and self.strength**2 <= ALL_BETWEEN

    def described(self, level: int) -> dict[str, str]:
        mean = number(self.labels[self.levels.codes == level].mean(), digits_for(self.labels.std()))
        is_safe = self.levels.units[level] >= FEWEST_UNITS_NAMED
        return {f"Mean {quoted(self.study.target.name)}": mean if is_safe else "–"}

    def _adjusted(self, part: Predicted, batches: Integers) -> Predicted:
        return within_batches.centred(part, batches)

    @property
    def _outcome(self) -> Floats:
        """A smooth curve, as predictions need not follow the outcome in a straight line."""
        values = self.labels
        ranks = self.study.target.for_scans(np.arange(len(values))) / len(values)
        return np.column_stack([(values - values.mean()) / values.std(), ranks ** np.arange(1, 4)])

    @property
    def _scored(self) -> Design:
        return self.study.design


class OnSurvival(OnQuantity):
    """Within batches, only rows of one batch are compared."""

    @cached_property
    def labels(self) -> Labels:
        return self.study.target.columns[:, 0]

    def described(self, level: int) -> dict[str, str]:
        events = self.study.target.events(np.flatnonzero(self.levels.codes == level))
        return {"Events": f"{events:,}" if self.levels.units[level] >= FEWEST_UNITS_NAMED else "–"}

    def _within(self, predictions: Predictions) -> Predictions:
        return Predictions([[replace(part, strata=self.levels.codes[part.rows])] for part in predictions.pooled])


EFFECTS: dict[Task, type[BatchEffect]] = {"binary": OnClasses, "multiclass": OnClasses, "regression": OnQuantity}
EFFECTS["survival"] = OnSurvival
