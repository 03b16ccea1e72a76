"""An outcome with three or more classes."""

from reportgen.dataset.targets.classes import Classes
from reportgen.results import Table, capitalised, number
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
        " Metrics that belong to a class are averaged over the classes, with equal weight. Calibration is that of the "
        "likeliest class’s probability."
    )

    @classmethod
    def metric_named(cls, name: str | None) -> Metric:
        return super().metric_named(name and name.lower().removesuffix("_macro"))

    @property
    def score_count(self) -> int:
        return len(self.classes)

    def tables(self, predictions: Predictions, design: Sample) -> list[Table]:
        others = [m for m in (SPECIFICITY, PRECISION, F1, ROC_AUC) if m.applies_to(predictions.pooled[0])]
        rows = []
        for code, (label, count) in enumerate(self.counts.items()):
            alone = predictions.against_the_rest(code)
            sensitivity = intervals.estimate(SENSITIVITY, alone, design.against_the_rest(code))
            scores = [number(metric.value(alone), sensitivity.digits) for metric in others]
            rows.append([label, f"{count:,}", sensitivity.in_brief(), *scores])
        header = ["Class", "Rows", "Sensitivity (95% CI)", *(capitalised(metric.label) for metric in others)]
        return [Table("Each class against the rest.", header, rows)]
