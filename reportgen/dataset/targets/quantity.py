"""An outcome that is a number."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.feature_selection import f_regression

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.targets.panels import Panel
from reportgen.dataset.targets.target import Guess, Target
from reportgen.io.cells import as_text
from reportgen.results import Density, Figure, Histogram, number, quoted, round_edges
from reportgen.scoring import MAE, Metric, Predicted, Predictions, association
from reportgen.scoring.forecasts import Forecasts
from reportgen.scoring.metrics import REGRESSION

SORTED_PARTS = 3  # Judgement: a file that is sorted by the outcome is cut into blocks within its thirds.


class Quantity(Target):
    task = "regression"
    problem = "regression"
    noun = "a quantity"
    metrics = REGRESSION
    plain_metric = MAE
    forecasts = Forecasts
    stand_in = "ridge"
    f_test = staticmethod(f_regression)
    encoder_type = "continuous"
    linear_predictor = "prediction"

    def strata_of(self, values: Labels) -> Integers:
        return np.zeros(len(values), dtype=np.intp)

    @property
    def scale(self) -> float:
        return float(self.values.std())

    def as_columns(self, values: Labels) -> Floats:
        return np.asarray(values[:, None], dtype=float)

    def for_scans(self, rows: Integers) -> Floats:
        return association.centred(rankdata(self.values[rows])[:, None])

    def as_written(self, part: Predicted) -> dict[str, Any]:
        return {"observed": part.observed, "predicted": part.predicted}

    def applied_to(self, table: pd.DataFrame) -> Self:
        column = table[self.name]
        self._require(pd.to_numeric(as_text(column), errors="coerce").abs() < np.inf, column, "a finite number")
        return replace(self, values=column.to_numpy(dtype=float))

    def block_strata(self, rows: Integers, folds: int) -> Integers:
        steps = np.diff(self.values[rows])
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        return np.arange(len(rows)) * SORTED_PARTS // len(rows) if is_sorted else np.zeros_like(rows)

    def guesses(self, metric: Metric) -> list[Guess]:
        return [Guess(f"always the training {strategy}", strategy) for strategy in ("mean", "median")]

    def shift_in_words(self, column: int, training: float, held_out: float) -> str:
        size = number(abs(held_out - training) / self.scale)
        return (
            f"The mean outcome is {size} SD {'higher' if held_out > training else 'lower'} in the held-out rows than "
            "in training"
        )

    def figures(self, predictions: Predictions, averaged: str, cut_off: str) -> list[Figure]:
        part, repeats = Predicted.joined(predictions.pooled), len(predictions.repeats)
        errors = part.observed - part.predicted
        counts, error_edges = np.histogram(errors, round_edges(errors, _bins(predictions)))
        histogram = Histogram("Observed − predicted", "Rows", error_edges.tolist(), (counts / repeats).tolist())
        caption = (
            f"(a) Predictions of {quoted(self.name)} against its observed values; darker cells hold more "
            f"rows, and the line marks a perfect prediction. (b) The errors{averaged}."
        )
        return [Figure("predictions", caption, [_density(predictions), histogram])]

    def panels(self, predictions: Predictions) -> list[Panel]:
        caption = (
            "Observed against predicted values; darker cells hold more rows, and the line marks a perfect prediction."
        )
        return [Panel(_density(predictions), caption)]


def _bins(predictions: Predictions) -> int:
    return int(np.clip(1.5 * np.sqrt(len(predictions.rows)), 12, 36))


def _density(predictions: Predictions) -> Density:
    part = Predicted.joined(predictions.pooled)
    edges = round_edges(np.append(part.observed, part.predicted), _bins(predictions))
    grid = np.histogram2d(part.observed, part.predicted, [edges, edges])[0] / len(predictions.repeats)
    return Density("Predicted", "Observed", edges.tolist(), grid.tolist())
