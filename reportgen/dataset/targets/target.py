"""What every kind of outcome can tell about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.targets.panels import Panel, calibration_plot
from reportgen.errors import InputError, unknown
from reportgen.results import Figure, Measure, Table, Task
from reportgen.scoring import Metric, Predicted, Predictions, calibration, intervals, metrics
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.intervals import Sample
from reportgen.scoring.survival_metrics import CONCORDANCE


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
    forecasts: ClassVar[type[Forecasts]]  # What of its predictions is to be calibrated.
    stand_in: ClassVar[str]  # The default built-in model.
    f_test: ClassVar[Callable[..., Any]]  # What scikit-learn selects features by.
    encoder_type: ClassVar[str]  # What its TargetEncoder calls this kind.

    name: str
    values: Labels
    classes: tuple[str, ...] = ()  # Labels by code.
    codes: dict[str, int] = field(default_factory=dict)
    """The code of each label as the file spells it, where several may share one."""
    horizon: float = np.inf  # The time by which an event counts, where it has one.
    is_horizon_given: bool = False
    threshold: float | None = None  # The risk from which a row is called positive, if the user set one.

    @classmethod
    def metric_named(cls, name: str | None) -> Metric:
        known = {metric.name: metric for metric in cls.metrics}
        plain = metrics.usual_name(name or cls.metrics[0].name)
        if plain in known:
            return known[plain]
        if plain in metrics.NO_HEADLINE or (plain == "brier_score" and CONCORDANCE in cls.metrics):
            raise InputError(f"The metric '{name}' is reported, but cannot be the headline or a claim.")
        if any(metric.name == plain for metric in metrics.OF_TWO_CLASSES + metrics.REGRESSION + (CONCORDANCE,)):
            raise InputError(f"The metric '{name}' does not suit a {cls.task} task. Choose from {', '.join(known)}.")
        raise unknown("metric", str(name), known)

    def with_threshold(self, threshold: float) -> Self:
        raise InputError("--threshold needs an outcome with two classes. To merge several into two, give --positive.")

    @property
    def reported(self) -> tuple[Metric, ...]:
        """Those that can be the headline, and any others."""
        return self.metrics

    @property
    def metric_labels(self) -> dict[str, str]:
        """Of all that `performance` may give."""
        line = {"calibration_slope": "calibration slope", "calibration_intercept": "calibration intercept"}
        return {metric.name: metric.label for metric in self.reported} | line

    def performance(self, predictions: Predictions, design: Sample) -> dict[str, Measure]:
        """Every metric that has a value on these predictions."""
        first = predictions.pooled[0]
        usable = [metric for metric in self.reported if metric.applies_to(first) and len(metric.values([first]))]
        if design.is_held_out:
            usable = [metric for metric in usable if metrics.is_informed(metric, first)]
        measured = {metric.name: intervals.estimate(metric, predictions, design) for metric in usable}
        if calibration.has_line(repeats := calibration.forecasts_in(predictions, self.forecasts)):
            line = calibration.line(repeats, design)
            measured |= {"calibration_slope": line.slope, "calibration_intercept": line.intercept}
        return {name: score for name, score in measured.items() if np.isfinite([score.value, *score.bounds]).all()}

    def events(self, rows: Integers) -> int | None:
        """How many of these rows are positive, if it has a positive class."""
        return None

    def panels(self, predictions: Predictions) -> list[Panel]:
        """How well a held-out cohort's predictions tell its rows apart."""
        return []

    def calibration_panels(self, predictions: Predictions, samples: Sequence[Sample]) -> list[Panel]:
        repeats = calibration.forecasts_in(predictions, self.forecasts)
        widening = intervals.overlap(len(repeats), samples[0])
        return [*calibration_plot(repeats, samples, widening), *self._usefulness(repeats, samples, widening)]

    def _usefulness(self, repeats: Sequence[Forecasts], samples: Sequence[Sample], widening: float) -> list[Panel]:
        return []

    def cut_off(self, predictions: Predictions, follows_shares: bool) -> str:
        """A sentence on how its scores became decisions, if they did."""
        return ""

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
    def strata(self) -> Integers:
        """The code, for each row, that folds are to balance."""
        return self.strata_of(self.values)

    def stratum(self, code: int) -> str:
        """Its name, for messages."""
        return self.classes[code]

    def shift(self, held_out: "Target") -> tuple[Floats, Floats]:
        """Its `columns` and a held-out set's, on one scale."""
        return self.columns, held_out.columns

    @property
    def facts(self) -> dict[str, Any]:
        """What report.json says of this kind of outcome alone."""
        return {}

    @abstractmethod
    def strata_of(self, values: Labels) -> Integers: ...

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
    def as_written(self, part: Predicted) -> dict[str, Any]:
        """Outcomes and predictions as predictions.csv holds them."""

    @abstractmethod
    def applied_to(self, table: pd.DataFrame) -> Self:
        """The same outcome in held-out rows."""

    @abstractmethod
    def block_strata(self, rows: Integers, folds: int) -> Integers:
        """The sets within which to cut these rows into blocks, so that no block holds outcomes that the rest lack."""

    @abstractmethod
    def guesses(self, metric: Metric) -> list[Guess]: ...

    @abstractmethod
    def figures(self, predictions: Predictions, averaged: str, cut_off: str) -> list[Figure]:
        """`averaged` says how the repeats are combined and `cut_off` how decisions are made, for the captions."""

    @abstractmethod
    def shift_in_words(self, column: int, training: float, held_out: float) -> str:
        """Compares the means of one of `columns` in two sets of rows."""

    def _require(self, is_valid: pd.Series, column: pd.Series, what: str) -> None:
        if not (invalid := column[~is_valid]).empty:
            row, cell = invalid.index[0], invalid.iloc[0]
            raise InputError(f"Held-out row {row} has '{cell}' as '{self.name}', which is not {what}.")
