"""What makes predictions: preprocessing steps, then a learner. Other code asks it for what depends on its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar, Self

from sklearn import set_config

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.predictors.classifier import Classifier
from reportgen.predictors.introspection import FORESTS, is_a, is_quick, is_search, parts
from reportgen.predictors.learner import FittedLearner, Learner, Regressor
from reportgen.predictors.search import Candidate, lightened
from reportgen.predictors.steps import Step
from reportgen.predictors.survival import SurvivalLearner
from reportgen.results import ModelKind, ModelSummary
from reportgen.scoring import Metric

FEW_TREES = 25  # Budget.


LEARNERS: dict[str, type[Learner]] = {
    "classification": Classifier,
    "regression": Regressor,
    "survival": SurvivalLearner,
}
"""By the Target's problem."""


@dataclass(frozen=True)
class Predictor(ABC):
    """Two are equal when they are made of the same step and learner objects, and then share their fits."""

    kind: ClassVar[ModelKind]
    is_thread_safe: ClassVar[bool] = True  # Whether it leaves the process's state alone and can always be pickled.
    can_refit: ClassVar[bool] = True
    is_linear: ClassVar[bool] = False
    """Whether it is an L2-penalised linear model of ours: cheap to fit, and with weights that can be read."""
    is_light: ClassVar[bool] = False  # Whether a few of its small fits are done sooner than sent to a worker.
    rejections: ClassVar[tuple[type[Exception], ...]] = ()
    """The errors by which it may refuse a training set, as SMOTE refuses five cases."""
    search_in_permutations: ClassVar[str]  # What becomes of its search in a permutation test, to follow 'the model'.

    name: str
    steps: tuple[Step, ...]
    learner: Learner

    @abstractmethod
    def features_of(self, dataset: Dataset) -> Any:
        """The table as it reads it."""

    @abstractmethod
    def column_features(self, dataset: Dataset) -> Integers:
        """For each column of that table, its feature's place in the dataset."""

    @abstractmethod
    def blinded(self, dataset: Dataset, names: list[str], rows: Integers) -> Any:
        """Some rows of that table, with these features held constant."""

    @abstractmethod
    def summary(self, fitted: FittedLearner, width: int, has_categories: bool) -> ModelSummary:
        """`fitted` is its learner after one training fold, and `width` that of the encoded table."""

    @property
    def literal(self) -> "Predictor":
        """The form that takes no shortcut, which makes the estimate."""
        return self

    @cached_property
    def is_slow(self) -> bool:
        """Whether a fit is likely to take long whatever the table. It goes by kind, and never by the clock."""
        learner = self.literal.learner
        return learner.has_search or not (self.is_light or all(map(is_quick, parts(learner.template))))

    def notes(self, rows_are_independent: bool, fewest: int) -> list[str]:
        """Where it cannot run as given, under a design whose smallest class has so many training rows."""
        return []

    @property
    def editable(self) -> Self | None:
        """Itself, if audits may change its steps and its decision threshold."""
        return None

    @property
    def as_written(self) -> Self | None:
        """Itself with the authors' own objects as its steps, if it has such to be read once they are fitted."""
        return None

    @property
    def ignores_scale(self) -> bool:
        return False

    @property
    def takes_ranked_rows(self) -> bool:
        """Whether its training rows are sorted by content first, so that the file's order cannot move its fit."""
        return False

    @property
    def authors_steps(self) -> list[int]:
        """The places of the steps that a paper might have fitted before the split."""
        return []

    def tuned(self, method: str, metric: Metric, seed: int) -> Self | None:
        """With its hyperparameters chosen inside each training fold, if it has a search or one is known for it."""
        return self if self.learner.has_search else None

    def prepare_process(self, seed: int) -> None:
        """Sets the global state that it may rely on. Call it within `contained`."""
        set_config(transform_output="default")

    def guarded(self, features: Any) -> Any:
        """The features, safe from any change that its steps make in place."""
        return features

    @property
    def _last_steps(self) -> tuple[Step, ...]:
        """Steps that only make the fit faster."""
        return ()

    @cached_property
    def stages(self) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
        """The leading steps that ignore the labels, and the rest."""
        steps = (*self.steps, *self._last_steps)
        shared = tuple(takewhile(lambda step: not step.uses_labels, steps))
        return shared, steps[len(shared) :]

    def with_steps(self, *steps: Step) -> Self:
        return replace(self, steps=steps)

    def then(self, step: Step) -> Self:
        return self.with_steps(*self.steps, step)

    def with_learner(self, **changes: Any) -> Self:
        return replace(self, learner=replace(self.learner, **changes))

    def fixed(self, candidate: Candidate) -> Self:
        """A tuned model with these hyperparameters, and no search."""
        return replace(self, learner=self.learner.fixed(candidate))

    @cached_property
    def untuned(self) -> Self:
        """A built-in model as it is without --tune."""
        return self.with_learner(search=None) if self.learner.search else self

    @cached_property
    def uncorrected(self) -> Self:
        """The cheap form of the model, for work that repeats it many times, such as a permutation test.

        It has the estimator's own scores and decisions: no calibration, no allowance for a rare class. A built-in model
        is not tuned, and the user's search is lightened. Nothing in it was chosen with a look at the labels.
        """
        learner = self.learner
        if is_search(learner.template):
            return self.with_learner(template=lightened(learner.template))
        plain = {"calibrate": "never", "divide_by_share": False, "search": None, "chooses_penalty": False}
        is_plain = all(getattr(learner, name) == value for name, value in plain.items())
        return self if is_plain else self.with_learner(**plain)

    @cached_property
    def with_default_penalty(self) -> Self:
        """For fits that must be alike but for one thing, or that are too many to choose a penalty in each."""
        return self.with_learner(chooses_penalty=False) if self.learner.chooses_penalty else self

    @cached_property
    def with_fewer_trees(self) -> Self:
        """A forest's trees are alike, so a few rank the rows nearly as all do. Any other model stays as it is."""
        template = self.learner.template
        is_large = is_a(template, *FORESTS) and template.n_estimators > FEW_TREES
        return self.fixed({"n_estimators": FEW_TREES}) if is_large else self
