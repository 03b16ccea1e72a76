"""The work on one fold, as it runs in this process or in a worker."""

import io
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout, suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import config_context, set_config
from sklearn.exceptions import ConvergenceWarning

from reportgen.arrays import Integers, Labels
from reportgen.designs.design import Fold
from reportgen.engine.nested_search import search
from reportgen.predictors.inner_folds import Folds, InnerFolds
from reportgen.predictors.introspection import is_search
from reportgen.predictors.learner import FittedLearner, Output
from reportgen.predictors.predictor import Model, Training, transform
from reportgen.predictors.search import Candidate, Searched, searched_by
from reportgen.scoring.predictions import Predicted

INDEPENDENT = ("stratified", "shuffled")


class Fitted(NamedTuple):
    """A model fitted on the training rows of one fold."""

    transformers: tuple[Any, ...]
    learner: FittedLearner
    searched: Searched | None

    def predict(self, features: Any) -> Output:
        return self.learner.predict(transform(self.transformers, features))


Question = Callable[[Fitted, Fold, Any], Any]
"""Something to find out from a fitted model, given its fold and the test rows' features."""


class Fit(NamedTuple):
    model: Model
    training_labels: Labels
    test_labels: Labels
    settled: Candidate | None = None
    """Hyperparameters to use in place of a search."""
    question: Question | None = None


class Outcome(NamedTuple):
    predicted: Predicted
    converged: bool
    searched: Searched | None
    answer: Any


Outcomes: TypeAlias = list[Outcome | None]
"""One for each fit of a task: None where it may fail, and does."""


@dataclass(frozen=True)
class Task:
    """Fits on one fold of one table whose models begin with the same label-free steps."""

    features: Any
    places: Integers | None
    fold: Fold
    fits: list[Fit]
    may_fail: bool = False

    @property
    def cells(self) -> int:
        """Of its training rows."""
        return len(self.fold.train) * int(np.prod(np.shape(self.features)[1:]))

    def tolerating(self) -> AbstractContextManager[None]:
        return suppress(ValueError) if self.may_fail else nullcontext()

    def features_of(self, rows: Integers) -> Any:
        return take(self.features, rows if self.places is None else self.places[rows])


def take(features: Any, rows: Integers) -> Any:
    if hasattr(features, "iloc"):
        return features.take(rows)
    return features.tocsr()[rows] if hasattr(features, "tocsr") else np.asarray(features).take(rows, axis=0)


def inner_folds(fold: Fold, is_classification: bool) -> InnerFolds:
    def split(rows: Integers, count: int | None) -> Folds:
        return replace(fold, train=rows, design=replace(fold.design, folds=count or fold.design.folds)).inner_folds()

    return InnerFolds(fold.train, split, fold.design.kind in INDEPENDENT, is_classification)


@contextmanager
def contained() -> Iterator[list[warnings.WarningMessage]]:
    """Keeps what models print, warn and draw at random from the rest of the process. Yields convergence warnings."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    with (
        warnings.catch_warnings(record=True) as caught,
        redirect_stdout(io.StringIO()),
        config_context(),
    ):
        # Thousands of fits would repeat each warning; the one that bears on the result is counted instead.
        # The other filters go first, because a forest copies them all for each of its trees.
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            yield caught
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002


def set_stage(model: Model, seed: int) -> None:
    """The settings of the whole process that the user's model may lean on. Call it within `contained`."""
    set_config(transform_output=model.transform_output)
    if model.is_own:
        # For code with no random state of its own to set, such as mutual_info_classif.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002


def perform(tasks: list[Task]) -> list[Outcomes]:
    with contained() as caught:
        return [outcomes_of(task, caught) for task in tasks]


def outcomes_of(task: Task, caught: list[warnings.WarningMessage]) -> Outcomes:
    """Call it within `contained`."""
    caught.clear()
    with task.tolerating():
        return _perform(task, caught)
    return [None] * len(task.fits)


def _perform(task: Task, caught: list[warnings.WarningMessage]) -> Outcomes:
    fold, first = task.fold, task.fits[0]
    set_stage(first.model, fold.design.seed)
    shared = Training(task.features_of(fold.train), first.training_labels).through(first.model.stages[0])
    test = transform(shared.transformers, task.features_of(fold.test))
    shared_converged = not caught
    outcomes: Outcomes = [None] * len(task.fits)
    for place, fit in enumerate(task.fits):
        caught.clear()
        with task.tolerating():
            fitted, output = _settled_or_searched(fit, fold, shared.features, test)
            predicted = Predicted(fold.test, fit.test_labels, *output, fit.model.learner.classes)
            converged, answer = shared_converged and not caught, None
            if fit.question:
                whole = fitted._replace(transformers=shared.transformers + fitted.transformers)
                answer = fit.question(whole, fold, task.features_of(fold.test))
            outcomes[place] = Outcome(predicted, converged, fitted.searched, answer)
    return outcomes


def _settled_or_searched(fit: Fit, fold: Fold, train: Any, test: Any) -> tuple[Fitted, Output]:
    if fit.settled is not None:
        # What suited more rows may not fit these (30 neighbours among 20 rows), and a search would pass over it.
        with suppress(ValueError):
            return _fit(fit.model.fixed(fit.settled), fit.training_labels, fold, train, test)
    return _fit(fit.model, fit.training_labels, fold, train, test)


def _fit(model: Model, labels: Labels, fold: Fold, train: Any, test: Any) -> tuple[Fitted, Output]:
    """Fits what follows the shared steps."""
    learner, searched = model.learner, None
    set_stage(model, fold.design.seed)
    if model.is_own:
        # The user's steps may change their input in place (copy=False), which the next fit must not see.
        train, test = _copied(train), _copied(test)
    done = Training(train, labels, inner_folds(fold, bool(learner.classes))).through(model.stages[1])
    assert done.inner_folds is not None
    rows = done.features, done.labels, done.inner_folds
    if learner.search:
        searched = search(learner, *rows)
        learner = learner.fixed(searched.chosen)
    last = learner.fit(*rows)
    fitted = Fitted(done.transformers, last, searched_by(last.estimator) if is_search(last.estimator) else searched)
    return fitted, fitted.predict(test)


def _copied(features: Any) -> Any:
    """An array keeps its layout, on which the last digits of a sum depend."""
    return features.copy() if hasattr(features, "iloc") or hasattr(features, "tocsr") else copy(features)
