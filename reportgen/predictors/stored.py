"""The authors' ready-made predictions, as a Predictor that is never fitted."""

from dataclasses import dataclass, replace

from reportgen.arrays import Integers, Labels
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.predictions.stored import StoredPredictions
from reportgen.predictors.learner import FittedLearner
from reportgen.predictors.predictor import LEARNERS, Predictor
from reportgen.results import ModelSummary
from reportgen.scoring import Predicted


@dataclass(frozen=True)
class Stored(Predictor):
    """The table that it reads is the predictions themselves, so it answers for any rows that have one."""

    kind = "predictions"
    can_refit = False

    def features_of(self, dataset: Dataset) -> StoredPredictions:
        assert dataset.predictions is not None
        return dataset.predictions

    def column_features(self, dataset: Dataset) -> Integers:
        raise TypeError("Stored predictions read no features.")

    def blinded(self, dataset: Dataset, names: list[str], rows: Integers) -> None:
        raise TypeError("Stored predictions read no features.")

    def summary(
        self, fitted: FittedLearner | None = None, width: int = 0, has_categories: bool = False
    ) -> ModelSummary:
        return ModelSummary(self.name, True, [], "", kind=self.kind)


def stored_model(dataset: Dataset) -> Stored:
    learner = LEARNERS[dataset.target.problem](None, len(dataset.target.classes), horizon=dataset.target.horizon)
    return Stored("the authors’ predictions", (), learner)


def recalled(predictions: StoredPredictions, repeat: int, rows: Integers, labels: Labels) -> Predicted:
    part = predictions.repeats[repeat % len(predictions.repeats)].among(rows)
    return replace(part, observed=labels[part.rows])
