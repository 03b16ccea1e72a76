"""An outcome that is the time to an event, which follow-up may end before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.feature_selection import f_regression

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.targets.kaplan_meier import by_risk_group
from reportgen.dataset.targets.panels import Panel, decision_curve, figure_of
from reportgen.dataset.targets.target import Guess, Target
from reportgen.errors import InputError
from reportgen.io.cells import as_text
from reportgen.results import Figure, quoted, time_text
from reportgen.scoring import Metric, Predicted, Predictions, association
from reportgen.scoring.follow_up import FollowUp
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.horizon_risks import HorizonRisks
from reportgen.scoring.intervals import Sample
from reportgen.scoring.survival_metrics import (
    CONCORDANCE,
    HORIZON_AUC,
    HORIZON_BRIER,
    HORIZON_RATIO,
    UNO_CONCORDANCE,
    benefit_by_horizon,
)

FEWEST_CENSORED = 10  # Judgement: fewer are not worth balancing, and would limit the number of folds.
SORTED_PARTS = 3  # Judgement: a file that is sorted by time is cut into blocks within its thirds.


def log_rank_test(features: Floats, signed_times: Labels) -> Any:
    return f_regression(features, FollowUp.of(signed_times).residuals)


@dataclass(frozen=True, eq=False)
class Survival(Target):
    """Its values are FollowUp's signed times. Its name and codes are those of the event flag."""

    duration: str = ""  # The column of times.

    task = "survival"
    problem = "survival"
    noun = "a time to an event"
    metrics = (CONCORDANCE, UNO_CONCORDANCE, HORIZON_AUC)
    plain_metric = CONCORDANCE
    forecasts = HorizonRisks
    stand_in = "cox"
    f_test = staticmethod(log_rank_test)
    encoder_type = "continuous"
    linear_predictor = "log hazard"

    @cached_property
    def follow_up(self) -> FollowUp:
        return FollowUp.of(self.values)

    @property
    def facts(self) -> dict[str, Any]:
        counts = {"events": int(self.follow_up.events.sum()), "median_follow_up": self.follow_up.median_follow_up}
        return counts | {"duration": self.duration, "horizon": self.horizon}

    def with_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    @property
    def reported(self) -> tuple[Metric, ...]:
        benefit = [] if self.threshold is None else [benefit_by_horizon(self.threshold)]
        return (*self.metrics, HORIZON_BRIER, *benefit, HORIZON_RATIO)

    @property
    def metrics_note(self) -> str:
        return (
            " Concordance is Harrell’s, over all follow-up. Uno’s stops at the horizon, which is "
            f"{time_text(self.horizon)} in {quoted(self.duration)}. Every metric allows for censoring."
        )

    def cut_off(self, predictions: Predictions, follows_shares: bool) -> str:
        return (
            f"A row is called positive at a risk of {self.threshold:g} or more by the horizon."
            if self.threshold
            else ""
        )

    def events(self, rows: Integers) -> int:
        return int(self.follow_up.events[rows].sum())

    def strata_of(self, values: Labels) -> Integers:
        """Events come first, so that they are the only stratum where next to nothing is censored."""
        is_censored = np.signbit(values)
        return np.asarray(is_censored & (is_censored.sum() >= FEWEST_CENSORED), dtype=np.intp)

    def stratum(self, code: int) -> str:
        return ("event", "censored")[code]

    @property
    def scale(self) -> float:
        return 1.0

    def as_columns(self, values: Labels) -> Floats:
        return FollowUp.of(values).residuals[:, None]

    def outputs(self, part: Predicted) -> Floats:
        return part.predicted[:, None]

    def for_scans(self, rows: Integers) -> Floats:
        return association.centred(self.as_columns(self.values[rows]))

    def as_written(self, part: Predicted) -> dict[str, Any]:
        follow_up = FollowUp.of(part.observed)
        columns = {"observed": follow_up.events.astype(int), "duration": follow_up.times, "predicted": part.predicted}
        return columns | ({} if part.risks is None else {"risk": part.risks})

    def applied_to(self, table: pd.DataFrame) -> Self:
        events = as_text(table[self.name]).map(self.codes)
        self._require(events.notna(), table[self.name], "a value of the training rows")
        return replace(self, values=FollowUp(times_in(table[self.duration]), events.to_numpy(dtype=bool)).signed)

    def block_strata(self, rows: Integers, folds: int) -> Integers:
        steps, strata = np.diff(self.follow_up.times[rows]), self.strata[rows]
        if (steps >= 0).all() or (steps <= 0).all():
            return np.arange(len(rows)) * SORTED_PARTS // len(rows)
        return strata if np.count_nonzero(np.diff(strata)) < folds else np.zeros_like(rows)

    def guesses(self, metric: Metric) -> list[Guess]:
        return [Guess("the same risk for all", "mean")]

    def shift(self, held_out: Target) -> tuple[Floats, Floats]:
        """Residuals average zero in each set by itself, so the two are taken together."""
        training, held = np.split(self.as_columns(np.append(self.values, held_out.values)), [len(self.values)])
        return training, held

    def shift_in_words(self, column: int, training: float, held_out: float) -> str:
        return f"Events come {'sooner' if held_out > training else 'later'} than in training, by the log-rank test"

    def figures(self, predictions: Predictions, averaged: str, cut_off: str) -> list[Figure]:
        return figure_of(
            "survival",
            f"Rows are grouped by the predictions behind the main estimate{averaged}.",
            self.panels(predictions),
        )

    def panels(self, predictions: Predictions) -> list[Panel]:
        """Each fold's scores are ranked by themselves, as those of different fits need not share a scale."""
        shares = [
            [(rankdata(fold.predicted) - 0.5) / len(fold.rows) for fold in folds] for folds in predictions.repeats
        ]
        by_row = [
            np.concatenate(own)[np.argsort(part.rows)] for own, part in zip(shares, predictions.pooled, strict=True)
        ]
        first = predictions.pooled[0]
        return by_risk_group(
            FollowUp.of(first.observed[np.argsort(first.rows)]), np.mean(by_row, axis=0), self.duration
        )

    def _usefulness(self, repeats: Sequence[Forecasts], samples: Sequence[Sample], widening: float) -> list[Panel]:
        return decision_curve(repeats, samples, widening, self.threshold)


def times_in(column: pd.Series) -> Floats:
    if column.dtype.kind == "m":
        column = pd.to_timedelta(column) / pd.Timedelta(days=1)
    times = pd.to_numeric(as_text(column), errors="coerce") if column.dtype.kind not in "iuf" else column
    if not (invalid := column[~times.between(0, np.inf, "left")]).empty:
        raise InputError(
            f"The follow-up time '{column.name}' is '{invalid.iloc[0]}' in row {invalid.index[0]}, but must be a "
            "number that is not negative. Give the time from the start of follow-up, and mark a missing one with "
            "--missing."
        )
    return np.asarray(np.abs(times.to_numpy(dtype=float)))
