"""An outcome with three or more classes."""

from reportgen.dataset.targets.classes import Classes
from reportgen.results import Table, capitalised, number
from reportgen.results.measure import common_digits, in_column
from reportgen.scoring import F1, ROC_AUC, SENSITIVITY, SPECIFICITY, Metric, Predictions, intervals
from reportgen.scoring.forecasts import LikeliestClass
from reportgen.scoring.intervals import Sample
from reportgen.scoring.metrics import CLASSIFICATION, PRECISION


class Multiclass(Classes):
    task = "multiclass"
    metrics = CLASSIFICATION
    forecasts = LikeliestClass
    linear_predictor = "classes’ log odds"
    metrics_note = (
        " Per-class metrics are averaged over the classes with equal weight. Calibration is that of the likeliest "
        "class’s probability."
    )

    @classmethod
    def metric_named(cls, name: str | None) -> Metric:
        return super().metric_named(name and name.lower().removesuffix("_macro"))

    @property
    def score_count(self) -> int:
        return len(self.classes)

    def tables(self, predictions: Predictions, design: Sample) -> list[Table]:
        others = [m for m in (SPECIFICITY, PRECISION, F1, ROC_AUC) if m.applies_to(predictions.pooled[0])]
        each = [predictions.against_the_rest(code) for code in range(len(self.classes))]
        found = [intervals.estimate(SENSITIVITY, one, design.against_the_rest(code)) for code, one in enumerate(each)]
        digits, rows = common_digits(found), []
        for (label, count), alone, sensitivity in zip(self.counts.items(), each, found, strict=True):
            scores = [number(metric.value(alone), digits) for metric in others]
            rows.append([label, f"{count:,}", in_column(sensitivity, digits), *scores])
        header = ["Class", "Rows", "Sensitivity (95% CI)", *(capitalised(metric.label) for metric in others)]
        return [Table("Performance for each class against all other classes.", header, rows)]
