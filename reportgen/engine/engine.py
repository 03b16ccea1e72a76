"""The one engine that fits everything: each distinct fit once."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from reportgen.arrays import Integers, Labels
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Fold, Splits
from reportgen.engine.dispatch import Dispatcher
from reportgen.engine.fitting import Fit, FitResult, Job, Question
from reportgen.predictors.learner import Learner
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.search import Candidate, Searched
from reportgen.predictors.stored import recalled
from reportgen.scoring import Predicted, Predictions

Answer = TypeVar("Answer")

FITS_PER_PIECE = 4  # Budget: so many fits repay a worker for preparing the fold again.


@dataclass(frozen=True, eq=False)
class Trial:
    """A request for out-of-fold predictions."""

    model: Predictor
    splits: Splits
    features: Any = None  # In place of the dataset's own.
    labels: Labels | None = None  # In place of the dataset's own.
    places: Integers | None = None  # Where each of the dataset's rows is in `features`, if not in its own place.

    @property
    def is_one_off(self) -> bool:
        return self.features is not None or self.labels is not None

    @property
    def folds(self) -> list[Fold]:
        return [fold for repeat in self.splits for fold in repeat]

    def key(self, fold: Fold) -> Hashable:
        return (self if self.is_one_off else self.model), fold.key


class Engine(ExitStack):
    """A tuned model's first trial is taken for the estimate, and searches in every fold.

    A later fit on the true labels reuses the hyperparameters of the estimate's fold that held out all of its test rows,
    so they were never chosen on those rows. Where no fold did, it searches afresh. A chosen penalty suits only the
    features that it was chosen for, so only the estimate's own model reuses one, and on the dataset's own table.
    """

    def __init__(self, dataset: Dataset, cores: int) -> None:
        super().__init__()
        self.dataset = dataset
        self.fits = 0
        self.unconverged: set[Hashable] = set()
        self.searches: dict[Learner, list[tuple[Fold, Searched]]] = {}
        """What each tuned learner's search did in each fold of its first trial."""
        self.dispatcher = self.enter_context(Dispatcher(cores))
        self.on_fits: Callable[[int], None] = lambda count: None
        """Hears of fits as they are done."""
        self._estimated: Predictor | None = None
        self._kept: dict[Hashable, Predicted] = {}
        self._answers: dict[Hashable, Any] = {}

    def __enter__(self) -> Self:
        # One thread here and in each worker: sums are then taken in one order, whatever the worker count.
        self.enter_context(threadpool_limits(limits=1))
        return self

    def features_for(self, model: Predictor) -> Any:
        """Kept, because fits share their work on the same object."""
        return self.once(type(model), lambda: model.features_of(self.dataset))

    def run(self, trials: Sequence[Trial]) -> list[Predictions]:
        return [predictions for predictions in self._run(trials, may_fail=False) if predictions]

    def attempt(self, trials: Sequence[Trial]) -> list[Predictions | None]:
        """None for a trial with training rows that the user's model rejects, as SMOTE rejects five cases."""
        return self._run(trials, may_fail=True)

    def ask(self, model: Predictor, folds: Sequence[Fold], question: Question) -> list[Any]:
        """Fits the model on each fold, and puts a question to it there, since fitted models are not kept."""
        trial = Trial(model, [list(folds)])
        results = self._fit({number: (trial, fold) for number, fold in enumerate(folds)}, question=question)
        return [results[number].answer for number in range(len(folds))]

    def share(self, model: Predictor, splits: Splits, equal: Predictor) -> None:
        """Lets a model's fits on these folds serve for another that was shown to equal it."""
        for fold in Trial(model, splits).folds:
            self._kept[equal, fold.key] = self._kept[model, fold.key]
            if (model, fold.key) in self.unconverged:
                self.unconverged.add((equal, fold.key))
        self.searches[equal.learner] = self.searches[model.learner]

    def once(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        """For work that several audits ask for, and that is otherwise not kept."""
        if key not in self._answers:
            self._answers[key] = work()
        answer: Answer = self._answers[key]
        return answer

    def _run(self, trials: Sequence[Trial], may_fail: bool) -> list[Predictions | None]:
        fitted = iter(self._fitted([trial for trial in trials if trial.model.can_refit], may_fail))
        return [next(fitted) if trial.model.can_refit else self._recalled(trial) for trial in trials]

    def _recalled(self, trial: Trial) -> Predictions:
        stored, labels = self._features(trial), self.dataset.target.values if trial.labels is None else trial.labels
        repeats = enumerate(trial.splits)
        return Predictions([[recalled(stored, number, f.test, labels) for f in folds] for number, folds in repeats])

    def _fitted(self, trials: Sequence[Trial], may_fail: bool) -> list[Predictions | None]:
        wanted = {key: (t, fold) for t in trials for fold in t.folds if (key := t.key(fold)) not in self._kept}
        self._estimated = self._estimated or next((trial.model for trial in trials), None)
        fresh = self._fit(wanted, may_fail)
        known = ChainMap({key: result.predicted for key, result in fresh.items()}, self._kept)
        for key, result in fresh.items():
            if not wanted[key][0].is_one_off:
                self._kept[key] = result.predicted
                if not result.converged:
                    self.unconverged.add(key)
        for trial in trials:
            if not trial.is_one_off and trial.model.learner not in self.searches:
                done = [(fold, fresh[key].searched) for fold in trial.folds if (key := trial.key(fold)) in fresh]
                self.searches[trial.model.learner] = [(fold, searched) for fold, searched in done if searched]
        return [_gathered(trial, known) for trial in trials]

    def _fit(
        self, wanted: dict[Hashable, tuple[Trial, Fold]], may_fail: bool = False, question: Question | None = None
    ) -> dict[Hashable, FitResult]:
        sharing: dict[Hashable, list[Hashable]] = {}
        for key, (trial, fold) in wanted.items():
            shared: tuple[Hashable, ...] = id(self._features(trial)), id(trial.places), trial.model.stages[0], fold.key
            shared += (trial.model.takes_ranked_rows,)
            sharing.setdefault(shared, []).append(key)
        pieces = [piece for keys in sharing.values() for piece in self._shared_out(keys)]
        jobs = [self._task([wanted[key] for key in keys], may_fail, question) for keys in pieces]
        done: dict[Hashable, FitResult] = {}
        for keys, results in zip(pieces, self.dispatcher.results(jobs), strict=True):
            done |= {key: result for key, result in zip(keys, results, strict=True) if result}
            self.on_fits(len(keys))
        self.fits += len(done)
        return done

    def _features(self, trial: Trial) -> Any:
        return self.features_for(trial.model) if trial.features is None else trial.features

    def _shared_out(self, keys: list[Hashable]) -> list[list[Hashable]]:
        count = max(1, min(self.dispatcher.capacity, len(keys) // FITS_PER_PIECE))
        return [keys[start::count] for start in range(count)]

    def _task(self, sharing: list[tuple[Trial, Fold]], may_fail: bool, question: Question | None) -> Job:
        fits, (first, fold) = [], sharing[0]
        if first.model.takes_ranked_rows:
            fold = replace(fold, train=fold.design.ranked(fold.train))
        for trial, _ in sharing:
            labels = self.dataset.target.values if trial.labels is None else trial.labels
            fits.append(Fit(trial.model, labels[fold.train], labels[fold.test], self._settled(trial, fold), question))
        return Job(self._features(first), first.places, fold, fits, first.model.rejections if may_fail else ())

    def _settled(self, trial: Trial, fold: Fold) -> Candidate | None:
        searches = self.searches.get(trial.model.learner)
        is_estimated = trial.model == self._estimated and trial.features is None
        if not searches or trial.labels is not None or not (trial.model.learner.has_search or is_estimated):
            return None
        is_held_out = self.once(("held out", trial.model.learner), lambda: self._held_out(searches))
        (suitable,) = np.nonzero(is_held_out[:, fold.test[~np.isin(fold.test, fold.train)]].all(axis=1))
        return searches[suitable[0]][1].chosen if len(suitable) else None

    def _held_out(self, searches: list[tuple[Fold, Searched]]) -> Labels:
        """Whether each of these folds tests each row."""
        is_held_out = np.zeros((len(searches), len(self.dataset.features)), dtype=bool)
        for own, (fold, _) in zip(is_held_out, searches, strict=True):
            own[fold.test] = True
        return is_held_out

    def use_cluster(self, address: str, model: Predictor) -> None:
        tables = {id(table): table for table in (self.dataset.matrix, self.features_for(model))}
        self.dispatcher.use_cluster(address, list(tables.values()))


def _gathered(trial: Trial, known: Mapping[Hashable, Predicted]) -> Predictions | None:
    is_whole = all(trial.key(fold) in known for fold in trial.folds)
    return Predictions([[known[trial.key(fold)] for fold in repeat] for repeat in trial.splits]) if is_whole else None
