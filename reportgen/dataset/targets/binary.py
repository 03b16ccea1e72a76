"""An outcome with two classes, of which the second is the positive one."""

from reportgen.dataset.targets.classes import Classes
from reportgen.results import quoted
from reportgen.scoring import BALANCED_ACCURACY, SENSITIVITY, SPECIFICITY, Metric


class Binary(Classes):
    task = "binary"

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def linear_predictor(self) -> str:
        return f"log odds of {quoted(self.positive)}"

    @property
    def metrics_note(self) -> str:
        return f" The positive class is {quoted(self.positive)}."

    def two_sided(self, metric: Metric) -> Metric:
        return BALANCED_ACCURACY if metric in (SENSITIVITY, SPECIFICITY) else metric
