"""What every kind of outcome can tell about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.errors import InputError, unknown
from reportgen.results import Figure, Table, Task
from reportgen.scoring import Metric, Predicted, Predictions, metrics
from reportgen.scoring.intervals import Sample


@dataclass(frozen=True)
class Guess:
    """A rule that ignores the features, by its strategy in scikit-learn's dummy estimators."""

    name: str
    strategy: str
    label: int | None = None
    is_random: bool = False


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The outcome in each row. Other code asks it for whatever depends on its kind."""

    task: ClassVar[Task]
    problem: ClassVar[str]  # What an estimator must solve: classification or regression.
    noun: ClassVar[str]  # To end the phrase 'it is read as …'.
    metrics: ClassVar[tuple[Metric, ...]]  # The first is the default.
    plain_metric: ClassVar[Metric]  # One that has a value on any rows, even if they all have one outcome.
    stand_in: ClassVar[str]  # The default built-in model.
    f_test: ClassVar[Callable[..., Any]]  # What scikit-learn selects features by.
    encoder_type: ClassVar[str]  # What its TargetEncoder calls this kind.

    name: str
    values: Labels
    classes: tuple[str, ...] = ()  # Labels by code.
    codes: dict[str, int] = field(default_factory=dict)
    """The code of each label as the file spells it, where several may share one."""

    @classmethod
    def metric_named(cls, name: str | None) -> Metric:
        known = {metric.name: metric for metric in cls.metrics}
        plain = metrics.usual_name(name or cls.metrics[0].name)
        if plain in known:
            return known[plain]
        if any(metric.name == plain for metric in metrics.CLASSIFICATION + metrics.REGRESSION):
            raise InputError(f"The metric '{name}' does not suit a {cls.task} task. Choose from {', '.join(known)}.")
        raise unknown("metric", str(name), known)

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.strata).tolist(), strict=False))

    @property
    def positive(self) -> str | None:
        return None

    @property
    def score_count(self) -> int:
        """How many linear predictors a linear model of it has."""
        return 1

    @property
    def columns(self) -> Floats:
        return self.as_columns(self.values)

    def outputs(self, part: Predicted) -> Floats:
        """What a model said of each row, in the layout of `columns`: its scores, or else its decisions."""
        return self.as_columns(part.predicted) if part.scores is None else part.scores

    def two_sided(self, metric: Metric) -> Metric:
        """The metric, or one in its place if a constant guess would get a perfect score in it."""
        return metric

    def tables(self, predictions: Predictions, design: Sample) -> list[Table]:
        """Results beyond the table of metrics."""
        return []

    @property
    def metrics_note(self) -> str:
        """Ends the caption of the table of metrics."""
        return ""

    @property
    @abstractmethod
    def strata(self) -> Integers:
        """The code, for each row, that folds are to balance."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The size against which a change in `columns` is judged."""

    @property
    @abstractmethod
    def linear_predictor(self) -> str:
        """In words, what the weights of a linear model move."""

    @abstractmethod
    def as_columns(self, values: Labels) -> Floats:
        """Outcomes as numbers that can be averaged."""

    @abstractmethod
    def for_scans(self, rows: Integers) -> Floats:
        """Centred columns in which no few rows weigh much, for measures of association."""

    @abstractmethod
    def as_written(self, values: Labels) -> Any:
        """Outcomes as predictions.csv holds them."""

    @abstractmethod
    def applied_to(self, column: pd.Series) -> Self:
        """The same outcome in held-out rows."""

    @abstractmethod
    def block_strata(self, rows: Integers, folds: int) -> Integers:
        """The sets within which to cut these rows into blocks, so that no block holds outcomes that the rest lack."""

    @abstractmethod
    def guesses(self, metric: Metric) -> list[Guess]: ...

    @abstractmethod
    def figures(self, predictions: Predictions, averaged: str) -> list[Figure]:
        """`averaged` says how the repeats are combined, for the captions."""

    @abstractmethod
    def shift_in_words(self, column: int, training: float, held_out: float) -> str:
        """Compares the means of one of `columns` in two sets of rows."""

    def _require(self, is_valid: pd.Series, column: pd.Series, what: str) -> None:
        if not (invalid := column[~is_valid]).empty:
            row, cell = invalid.index[0], invalid.iloc[0]
            raise InputError(f"Held-out row {row} has '{cell}' as '{self.name}', which is not {what}.")
