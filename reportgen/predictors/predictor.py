"""A model: preprocessing steps, then a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple, Self

from reportgen.arrays import Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.introspection import FORESTS, is_a, is_search
from reportgen.predictors.learner import Learner
from reportgen.predictors.search import Candidate, lightened
from reportgen.predictors.steps import AS_ARRAY, ROW_SPACE, Step

FEW_TREES = 25


@dataclass(frozen=True)
class Model:
    """Two models are equal when they are made of the same step and learner objects, and then share their fits."""

    name: str
    steps: tuple[Step, ...]
    learner: Learner
    is_own: bool = False
    """The user's model, which gets the table as it is. The others get the Dataset's matrix."""
    is_linear: bool = False
    """An L2-penalised linear model of ours: cheap to fit, and indifferent to a rotation of its inputs."""
    is_guess: bool = False
    """It ignores the features."""
    takes_arrays: bool = False
    """The user's estimator, of a kind that is known to ignore column names."""
    transform_output: str = "default"
    """scikit-learn's setting of that name where the model was made. By itself it would reach no worker."""

    @cached_property
    def stages(self) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
        """The leading steps that ignore the labels, and the rest."""
        steps = (*self.steps, ROW_SPACE) if self.is_linear else self.steps
        steps = (*steps, AS_ARRAY) if self.takes_arrays else steps
        shared = tuple(takewhile(lambda step: not step.uses_labels, steps))
        return shared, steps[len(shared) :]

    @property
    def is_light(self) -> bool:
        """A few of its small fits are done sooner than sent to a worker."""
        return self.is_linear or self.is_guess

    def with_steps(self, *steps: Step) -> Self:
        return replace(self, steps=steps)

    def then(self, step: Step) -> Self:
        return self.with_steps(*self.steps, step)

    def fixed(self, candidate: Candidate) -> Self:
        """A tuned model with these hyperparameters, and no search."""
        return replace(self, learner=self.learner.fixed(candidate))

    @cached_property
    def untuned(self) -> Self:
        """A built-in model with its default hyperparameters."""
        return replace(self, learner=replace(self.learner, search=None)) if self.learner.search else self

    @cached_property
    def uncorrected(self) -> Self:
        """The cheap form of the model, for work that repeats it many times, such as a permutation test.

        It has the estimator's own scores and decisions: no calibration, no allowance for a rare class. A built-in model
        is not tuned, and the user's search is lightened. Nothing in it was chosen with a look at the labels.
        """
        learner = self.learner
        if is_search(learner.template):
            return replace(self, learner=replace(learner, template=lightened(learner.template)))
        if learner.calibrate == "never" and not learner.divide_by_share and not learner.search:
            return self
        return replace(self, learner=replace(learner, calibrate="never", divide_by_share=False, search=None))

    @cached_property
    def with_fewer_trees(self) -> Self:
        """A forest's trees are alike, so a few rank the rows nearly as all do. Any other model stays as it is."""
        template = self.learner.template
        is_large = is_a(template, *FORESTS) and template.n_estimators > FEW_TREES
        return self.fixed({"n_estimators": FEW_TREES}) if is_large else self


class Training(NamedTuple):
    """Training rows on their way through a model's steps."""

    features: Any
    labels: Labels
    inner_folds: InnerFolds | None = None
    transformers: tuple[Any, ...] = ()
    """The fitted steps that test rows must pass through."""

    def through(self, steps: Sequence[Step]) -> "Training":
        features, labels, inner_folds, transformers = self
        for step in steps:
            before = labels
            fitted, features, labels = step.fit(features, labels, inner_folds)
            if not step.is_sampler:
                transformers += (fitted,)
            elif inner_folds:
                inner_folds = inner_folds.after(fitted, before, labels)
        return Training(features, labels, inner_folds, transformers)


def transform(transformers: Sequence[Any], features: Any) -> Any:
    for transformer in transformers:
        features = transformer.transform(features)
    return features
