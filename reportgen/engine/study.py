"""Everything that an audit works with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.targets.target import Target
from reportgen.designs.design import Design
from reportgen.designs.given import as_predicted, describe
from reportgen.designs.splitter import Description
from reportgen.engine.engine import Engine, Trial
from reportgen.io.source import Source
from reportgen.predictors.builtin.families import guesser, reference
from reportgen.predictors.builtin.predictor import BuiltIn, Guesser
from reportgen.predictors.choice import stand_in
from reportgen.predictors.predictor import Predictor
from reportgen.results import Gap, Measure, counted
from reportgen.scoring import Metric, Predictions, intervals
from reportgen.settings import EFFORTS, Effort, Settings

REFERENCE_ROWS = 3_000  # Budget.
CELLS_PER_ROW = 200  # Budget: past this many features, a limit on rows becomes a limit on cells.
COSTLY_OPERATIONS = 4e7  # Budget: rows × columns × the lesser of the two, from which even a linear model is slow.
COSTLY_REPEATED_ROWS = 2_000  # Budget: above this many rows, comparisons with a slow model get one round of folds.


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    design: Design
    model: Predictor
    metric: Metric
    settings: Settings
    engine: Engine
    source: Source | None = None  # The files behind the dataset, for a script that reads them itself.

    @property
    def target(self) -> Target:
        return self.dataset.target

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.settings.effort]

    def predict(self, *wanted: Trial | Predictor) -> list[Predictions]:
        """A bare model is tried on the design's own folds. Ask for much at once: fits then share work and workers."""
        return self.engine.run(list(map(self._trial, wanted)))

    def _trial(self, wanted: Trial | Predictor) -> Trial:
        if isinstance(wanted, Trial):
            return wanted
        return Trial(wanted, self.design.splits if wanted.can_refit else as_predicted(self.dataset, self.design))

    def is_costly(self, model: Predictor | None = None) -> bool:
        """Whether fits of that model, or of the study's own, are to be spent only where they can change a verdict."""
        rows, width = self.dataset.matrix.shape
        is_large = rows * width * min(rows, width) >= COSTLY_OPERATIONS
        return self.effort.stops_early and (is_large or (model or self.model).is_slow)

    def sparing(self, model: Predictor | None = None) -> "Study":
        """With one round of folds if the model is costly: for figures that decide no verdict."""
        return self.one_round if self.is_costly(model) else self

    def predict_until(self, is_plain: Callable[..., bool], *wanted: Trial | Predictor) -> list[Predictions]:
        """As `predict`, but a costly model stops after one or two rounds if `is_plain` holds of the predictions."""
        trials = list(map(self._trial, wanted))
        if not any(self.is_costly(trial.model) for trial in trials):
            return self.predict(*trials)
        done = [Predictions([])] * len(trials)
        for rounds in (slice(1), slice(1, 2), slice(2, None)):
            more = self.predict(*(replace(trial, splits=trial.splits[rounds]) for trial in trials))
            done = [Predictions(old.repeats + new.repeats) for old, new in zip(done, more, strict=True)]
            if len(done[0].repeats) == len(trials[0].splits) or is_plain(*done):
                break
        return done

    def cannot_count(self, first: Predictions, second: Predictions) -> bool:
        """Whether a gap is a standard error short of counting, which further rounds on the same rows seldom make up."""
        gap = self.gap(first, second)
        error = (gap.bounds[1] - gap.value) / 2
        return gap.value + error < max(gap.limit, error)

    def behind(self, predictions: Predictions) -> "Study":
        """With as many rounds as these predictions got."""
        rounds = len(predictions.repeats)
        return self.on(replace(self.design, repeats=rounds)) if rounds < self.design.repeats else self

    @property
    def description(self) -> Description:
        """Of what is behind the estimate."""
        design = self.design
        return design.description if self.model.can_refit else describe(self.predictions, self.dataset, design)

    @cached_property
    def refittable(self) -> "Study":
        """With the stand-in, on every row, in place of predictions that cannot be made again."""
        if self.model.can_refit:
            return self
        design = replace(self.design, rows=np.arange(len(self.design.units), dtype=np.int32), is_held_out=False)
        return replace(self, design=design, model=self.default_model)

    @cached_property
    def predictions(self) -> Predictions:
        return self.predict(self.model)[0]

    @cached_property
    def estimate(self) -> Measure:
        return self.score(self.predictions)

    @property
    def own_rows(self) -> str:
        """What to call the estimate's rows beside held-out ones."""
        return "cross-validation" if self.model.can_refit else "the main table"

    @property
    def cut_off(self) -> str:
        """A sentence on when a row is called positive, where there are two classes."""
        if not self.model.can_refit and (stored := self.dataset.predictions) and stored.cut_off is not None:
            return f"A row is called positive from a score of {stored.cut_off:.3g}, set here to match the prevalence."
        return self.target.cut_off(self.predictions, self.model.learner.divide_by_share)

    def cut_off_for(self, metric: Metric) -> str:
        return self.cut_off if metric.needs == "decisions" else ""

    def score(self, predictions: Predictions) -> Measure:
        return intervals.estimate(self.metric, predictions, self.design)

    def gap(self, first: Predictions, second: Predictions, matters: float = intervals.MATTERS) -> Gap:
        return intervals.gap(self.metric, first, second, self.design, matters)

    def clearly_beats(self, score: Measure, other: float) -> bool:
        return all(self.metric.sign * (end - other) > 0 for end in score.bounds)

    @property
    def default_model(self) -> BuiltIn:
        return self.stand_in(None)

    def stand_in(self, name: str | None) -> BuiltIn:
        return stand_in(name, self.target, self.metric, self.settings.seed)

    @cached_property
    def with_reference(self) -> "Study | None":
        """With a forest in place of a stand-in, to see what the table holds that the stand-in may miss."""
        if self.model.kind != "stand-in":
            return None
        return replace(self.for_comparisons(REFERENCE_ROWS).one_round, model=reference(self.stand_in("forest")))

    @property
    def editable_model(self) -> Predictor:
        """For audits that change a model's steps, which is never done to the user's own."""
        return self.model.editable or self.default_model

    def guessers(self, with_random: bool) -> list[Guesser]:
        target = self.target
        guesses = [guess for guess in target.guesses(self.metric) if with_random or not guess.is_random]
        return [
            guesser(guess, target.problem, len(target.classes), self.settings.seed, target.horizon) for guess in guesses
        ]

    @cached_property
    def dummy(self) -> tuple[Predictor, Predictions]:
        """The best of the guessers: the score to beat."""
        guessers = self.guessers(with_random=False)
        tried = zip(guessers, self.predict(*guessers), strict=True)
        return max(tried, key=lambda pair: round(self.metric.sign * self.metric.value(pair[1]), 12))

    @cached_property
    def guess(self) -> float:
        """The dummy's score."""
        return self.metric.value(self.dummy[1])

    @property
    def has_skill(self) -> bool:
        return self.clearly_beats(self.estimate, self.guess)

    @property
    def two_sided(self) -> "Study":
        """In a metric that a constant guess cannot ace, as it does sensitivity or specificity."""
        metric = self.target.two_sided(self.metric)
        return self if metric == self.metric else replace(self, metric=metric)

    def sped_up(self, faster: Predictor) -> "Study":
        """With a faster form of the model for the audits' fits, if that gives the estimate's predictions on a fold."""
        if faster == self.model:
            return self
        fold, own = self.design.splits[0][0], self.predictions.folds[0]
        (tried,) = self.engine.attempt([Trial(faster, [[fold]], self.engine.features_for(faster))])
        if tried is None or not tried.folds[0].equals(own):
            return self
        self.engine.share(self.model, self.design.splits, faster)
        return replace(self, model=faster)

    def on(self, design: Design) -> "Study":
        return self if design is self.design else replace(self, design=design)

    @property
    def one_round(self) -> "Study":
        return self.on(replace(self.design, repeats=1)) if self.design.repeats > 1 else self

    def for_comparisons(self, rows: int | None = None) -> "Study":
        """The same study, on fewer rows or repeats if it is large."""
        effort = self.effort
        rows = rows or max(effort.permutation_rows, int(effort.comparison_rows / self._breadth))
        sample = self.on(self.design.at_most(rows))
        is_long = self.model.is_slow and effort.stops_early and len(sample.design.rows) > COSTLY_REPEATED_ROWS
        return sample.one_round if is_long or sample.size > effort.repeated_rows else sample

    @property
    def size(self) -> float:
        """In rows, of which a wide one counts as several."""
        return len(self.design.rows) * self._breadth

    @property
    def _breadth(self) -> float:
        return max(1.0, self.dataset.matrix.shape[1] / CELLS_PER_ROW)

    def reduction(self, whole: "Study") -> str:
        """A sentence that says how this study is smaller than the whole one, if it is."""
        design = self.design
        cuts = []
        if len(design.rows) < len(whole.design.rows):
            units = f" from {counted(design.unit_count, design.unit)}" if design.unit != "row" else ""
            cuts.append(f"a subsample of {counted(len(design.rows), 'row')}{units}")
        if design.repeats < whole.design.repeats:
            cuts.append("one round of folds" if design.repeats == 1 else f"{design.repeats} rounds of folds")
        return f" Measured on {' and '.join(cuts)}." if cuts else ""
