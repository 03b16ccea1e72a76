"""The work on one fold, as it runs in this process or in a worker."""

import io
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from reportgen.arrays import Floats, Integers, Labels
from reportgen.designs.design import Fold
from reportgen.predictors.inner_folds import Folds, InnerFolds
from reportgen.predictors.introspection import is_search, steps_of
from reportgen.predictors.learner import FittedLearner, Learner, Output
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.search import INNER_FOLDS, Candidate, Searched, searched_by
from reportgen.predictors.steps import Training, transform
from reportgen.scoring import Predicted, Predictions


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
    model: Predictor
    training_labels: Labels
    test_labels: Labels
    settled: Candidate | None = None  # Hyperparameters to use in place of a search.
    question: Question | None = None


class FitResult(NamedTuple):
    predicted: Predicted
    converged: bool
    searched: Searched | None
    answer: Any


FitResults: TypeAlias = list[FitResult | None]  # One for each fit of a job: None where it may fail, and does.


@dataclass(frozen=True)
class Job:
    """Fits on one fold of one table whose models begin with the same label-free steps."""

    features: Any
    places: Integers | None
    fold: Fold
    fits: list[Fit]
    tolerated: tuple[type[Exception], ...] = ()  # The errors that only mean that a fit has no result.

    @property
    def cells(self) -> int:
        """Of its training rows."""
        return len(self.fold.train) * int(np.prod(np.shape(self.features)[1:]))

    def features_of(self, rows: Integers) -> Any:
        return take(self.features, rows if self.places is None else self.places[rows])


def take(features: Any, rows: Integers) -> Any:
    if hasattr(features, "iloc"):
        return features.take(rows)
    return features.tocsr()[rows] if hasattr(features, "tocsr") else np.asarray(features).take(rows, axis=0)


def inner_folds(fold: Fold) -> InnerFolds:
    def split(rows: Integers, count: int | None) -> Folds:
        return replace(fold, train=rows, design=replace(fold.design, folds=count or fold.design.folds)).inner_folds()

    design = fold.design
    return InnerFolds(fold.train, split, design.rows_are_independent, bool(design.classes.any()), design.replication)


@contextmanager
def contained() -> Iterator[list[warnings.WarningMessage]]:
    """Keeps what models print, warn and draw at random from the rest of the process. Yields convergence warnings."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(io.StringIO()), config_context():
        # Thousands of fits would repeat each warning; the one that bears on the result is counted instead.
        # The other filters go first, because a forest copies them all for each of its trees.
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            yield caught
        except SystemExit:
            raise RuntimeError("It called sys.exit.") from None
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002


def perform(jobs: list[Job]) -> list[FitResults]:
    with contained() as caught:
        return [results_of(job, caught) for job in jobs]


def results_of(job: Job, caught: list[warnings.WarningMessage]) -> FitResults:
    """Call it within `contained`."""
    caught.clear()
    with suppress(*job.tolerated):
        return _perform(job, caught)
    return [None] * len(job.fits)


def _perform(job: Job, caught: list[warnings.WarningMessage]) -> FitResults:
    fold, first = job.fold, job.fits[0]
    first.model.prepare_process(fold.design.seed)
    shared = Training(job.features_of(fold.train), first.training_labels).through(first.model.stages[0])
    test = transform(shared.transformers, job.features_of(fold.test))
    shared_converged = not caught
    results: FitResults = [None] * len(job.fits)
    for place, fit in enumerate(job.fits):
        caught.clear()
        with suppress(*job.tolerated):
            fitted, output = _settled_or_searched(fit, fold, shared.features, test)
            predicted = fit.model.learner.predicted(fold.test, fit.test_labels, output)
            converged, answer = shared_converged and not caught, None
            if fit.question:
                whole = fitted._replace(transformers=shared.transformers + fitted.transformers)
                answer = fit.question(whole, fold, job.features_of(fold.test))
            results[place] = FitResult(predicted, converged, fitted.searched, answer)
    return results


def _settled_or_searched(fit: Fit, fold: Fold, train: Any, test: Any) -> tuple[Fitted, Output]:
    if fit.settled is not None:
        # What suited more rows may not fit these (30 neighbours among 20 rows), and a search would pass over it.
        with suppress(ValueError):
            return _fit(fit.model.fixed(fit.settled), fit.training_labels, fold, train, test)
    return _fit(fit.model, fit.training_labels, fold, train, test)


def _fit(model: Predictor, labels: Labels, fold: Fold, train: Any, test: Any) -> tuple[Fitted, Output]:
    """Fits what follows the shared steps."""
    learner, searched = model.learner, None
    model.prepare_process(fold.design.seed)
    train, test = model.guarded(train), model.guarded(test)
    done = Training(train, labels, inner_folds(fold)).through(model.stages[1])
    assert done.inner_folds is not None
    rows = done.features, done.labels, done.inner_folds
    if learner.search:
        searched = search(learner, *rows)
    elif learner.chooses_penalty:
        searched = Searched(learner.template.chosen_penalty(*rows), [])
    if searched:
        learner = learner.fixed(searched.chosen)
    last = learner.fit(*rows)
    *_, final = steps_of(last.estimator)
    fitted = Fitted(done.transformers, last, searched_by(final) if is_search(final) else searched)
    return fitted, fitted.predict(test)


def search(learner: Learner, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Searched:
    """Halving drops the worse half after each inner fold. Where nothing can be scored, the defaults stand."""
    assert learner.search is not None
    candidates, metric = learner.search.candidates, learner.search.metric
    learners = [learner.fixed(candidate) for candidate in candidates]
    predicted: list[list[Predicted]] = [[] for _ in candidates]

    def ranked(numbers: list[int]) -> list[int]:
        scores = {number: metric.sign * metric.value(Predictions([predicted[number]])) for number in sorted(numbers)}
        return sorted((n for n in scores if np.isfinite(scores[n])), key=lambda number: -round(scores[number], 12))

    running = list(range(len(candidates)))
    folds = inner_folds(INNER_FOLDS)
    for train, test in folds:
        training, held_out = (features[train], labels[train], inner_folds.among(train)), features[test]
        for number in running:
            output = learners[number].fit(*training).predict(held_out)
            predicted[number].append(learner.predicted(test, labels[test], output))
        if learner.search.method == "halving":
            running = ranked(running)[: -(-len(running) // 2)] or running
    best = ranked(running) if folds else []
    return Searched(candidates[best[0]], candidates) if best else Searched({}, [])
