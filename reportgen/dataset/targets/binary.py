"""An outcome with two classes, of which the second is the positive one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.targets.classes import Classes
from reportgen.dataset.targets.panels import Panel, decision_curve
from reportgen.results import quoted
from reportgen.scoring import BALANCED_ACCURACY, SENSITIVITY, SPECIFICITY, Metric, Predicted, Predictions
from reportgen.scoring.forecasts import Forecasts, Risks
from reportgen.scoring.intervals import Sample
from reportgen.scoring.metrics import OBSERVED_OVER_EXPECTED, OF_TWO_CLASSES, net_benefit


class Binary(Classes):
    task = "binary"
    metrics = OF_TWO_CLASSES
    forecasts = Risks

    def with_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    @property
    def reported(self) -> tuple[Metric, ...]:
        benefit = [] if self.threshold is None else [net_benefit(self.threshold)]
        return (*self.metrics, *benefit, OBSERVED_OVER_EXPECTED)

    def events(self, rows: Integers) -> int:
        return int(self.values[rows].sum())

    def _usefulness(self, repeats: Sequence[Forecasts], samples: Sequence[Sample], widening: float) -> list[Panel]:
        return decision_curve(repeats, samples, widening, self.threshold)

    def cut_off(self, predictions: Predictions, follows_shares: bool) -> str:
        part = Predicted.joined(predictions.pooled)
        if self.threshold is not None:
            return f"A row is called positive at a risk of {self.threshold:g} or more."
        if follows_shares:
            share = f"{self.values.mean():.2g}"
            return f"A row is called positive at a risk of about {share} or more, the share of positives in training."
        if part.scores is not None and part.are_probabilities:
            is_clear = part.scores[:, 1] != 0.5
            if np.array_equal(part.predicted[is_clear], part.scores[is_clear, 1] > 0.5):
                return "A row is called positive above a risk of 0.5."
        return "A row is called positive by the model’s own rule, not at a fixed risk."

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def linear_predictor(self) -> str:
        return f"log odds of {quoted(self.positive)}"

    @property
    def metrics_note(self) -> str:
        return f" The positive class is {quoted(self.positive)}, and precision is the positive predictive value."

    def two_sided(self, metric: Metric) -> Metric:
        return BALANCED_ACCURACY if metric in (SENSITIVITY, SPECIFICITY) else metric
