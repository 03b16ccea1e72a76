"""Out-of-fold predictions: all that is kept of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from reportgen.arrays import Floats, Integers, Labels


@dataclass(frozen=True, eq=False)
class Predicted:
    """Predictions for one test fold, or for several put together."""

    rows: Integers
    observed: Labels
    predicted: Labels
    scores: Floats | None  # A column for each class, where the model gives scores.
    are_probabilities: bool
    margins: (
        Floats | None
    )  # For two classes, what ranks the rows in place of the probabilities, which can tie at 0 or 1.
    classes: int
    risks: Floats | None = None  # Of an event by the horizon. `predicted` is then a score that rises with the hazard.
    horizon: float = np.inf
    strata: Integers | None = None  # Where given, a concordance compares only rows with the same code.

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        scores = [part.scores for part in parts if part.scores is not None]
        risks = [part.risks for part in parts if part.risks is not None]
        margins = [part.margins for part in parts if part.margins is not None]
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.observed for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(scores) if len(scores) == len(parts) else None,
            all(part.are_probabilities for part in parts),
            np.concatenate(margins) if len(margins) == len(parts) else None,
            parts[0].classes,
            np.concatenate(risks) if len(risks) == len(parts) else None,
            parts[0].horizon,
            parts[0].strata if len(parts) == 1 else None,
        )

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(values).all() for values in (self.predicted, self.scores) if values is not None)

    def among(self, rows: Integers) -> Self:
        return self.at(np.isin(self.rows, rows))

    def at(self, places: Any) -> Self:
        by_row = {
            name: getattr(self, name)
            for name in ("rows", "observed", "predicted", "scores", "margins", "risks", "strata")
        }
        return replace(self, **{name: values[places] for name, values in by_row.items() if values is not None})

    def equals(self, other: Self) -> bool:
        """But for rounding."""
        pairs = [(getattr(self, name), getattr(other, name)) for name in ("predicted", "scores", "margins", "risks")]
        return all(np.shape(a) == np.shape(b) and (a is b or np.allclose(a, b, 1e-6, 1e-9)) for a, b in pairs)

    def cut_at(self, threshold: float | None) -> Self:
        """Of two classes, with the rows called positive whose risk is at least that."""
        if threshold is None or self.scores is None:
            return self
        return replace(self, predicted=(self.scores[:, 1] >= threshold).astype(np.intp))

    def ranking(self, label: int) -> Floats:
        """Higher for the rows that are likelier to be of that class."""
        assert self.scores is not None
        return self.scores[:, label] if self.margins is None else self.margins * (2 * label - 1)

    def against_the_rest(self, label: int) -> "Predicted":
        scores = None if self.scores is None else np.column_stack([1 - self.scores[:, label], self.scores[:, label]])
        observed, predicted = (self.observed == label).astype(np.intp), (self.predicted == label).astype(np.intp)
        margins = None if self.margins is None else self.ranking(label)
        return Predicted(self.rows, observed, predicted, scores, self.are_probabilities, margins, 2)


@dataclass(frozen=True, eq=False)
class Predictions:
    repeats: list[list[Predicted]]

    @property
    def folds(self) -> list[Predicted]:
        return [fold for repeat in self.repeats for fold in repeat]

    @cached_property
    def pooled(self) -> list[Predicted]:
        """Each repeat's folds put together."""
        return [Predicted.joined(repeat) for repeat in self.repeats]

    @property
    def rows(self) -> Integers:
        """Those that each repeat predicts, in order."""
        return np.sort(self.pooled[0].rows)

    def among(self, rows: Integers) -> "Predictions":
        kept = [[fold.among(rows) for fold in repeat] for repeat in self.repeats]
        return Predictions([[fold for fold in repeat if len(fold.rows)] for repeat in kept])

    def against_the_rest(self, label: int) -> "Predictions":
        return Predictions([[fold.against_the_rest(label) for fold in repeat] for repeat in self.repeats])
