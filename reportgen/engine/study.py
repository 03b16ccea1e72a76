"""Everything that an audit works with."""

from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design
from reportgen.engine.engine import Engine, Trial
from reportgen.predictors.builtin.families import constant_guesser, guesser
from reportgen.predictors.choice import stand_in
from reportgen.predictors.predictor import Model
from reportgen.results.finding import Finding
from reportgen.results.measure import Gap, Measure
from reportgen.results.phrases import counted, quoted
from reportgen.scoring import intervals
from reportgen.scoring.metrics import BALANCED_ACCURACY, SENSITIVITY, SPECIFICITY, Metric
from reportgen.scoring.predictions import Predictions
from reportgen.settings import Settings

CELLS_PER_ROW = 200
"""Past this many features, a limit on rows becomes a limit on cells."""


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    design: Design
    model: Model
    metric: Metric
    settings: Settings
    engine: Engine
    findings: tuple[Finding, ...] = ()
    """Those of the audits that ran before this one."""

    def predict(self, *wanted: Trial | Model) -> list[Predictions]:
        """A bare model is tried on the design's own folds. Ask for much at once: fits then share work and workers."""
        return self.engine.run([Trial(w, self.design.splits) if isinstance(w, Model) else w for w in wanted])

    @cached_property
    def predictions(self) -> Predictions:
        return self.predict(self.model)[0]

    @cached_property
    def estimate(self) -> Measure:
        return self.score(self.predictions)

    def score(self, predictions: Predictions) -> Measure:
        return intervals.estimate(self.metric, predictions, self.design)

    def gap(self, first: Predictions, second: Predictions, matters: float = intervals.MATTERS) -> Gap:
        return intervals.gap(self.metric, first, second, self.design, matters)

    def clearly_beats(self, score: Measure, other: float) -> bool:
        return all(self.metric.sign * (end - other) > 0 for end in score.bounds)

    @property
    def default_model(self) -> Model:
        return stand_in(None, self.dataset, self.metric.name, self.settings.seed)

    @property
    def built_in_model(self) -> Model:
        """For audits that change a model's steps, which is never done to the user's own."""
        return self.default_model if self.model.is_own else self.model

    @cached_property
    def guessers(self) -> list[Model]:
        """The rules that ignore the features and draw no lots."""
        target = self.dataset.target
        if not (classes := len(target.classes)):
            return [guesser(f"always the training {rule}", 0, strategy=rule) for rule in ("mean", "median")]
        if self.metric.needs == "probabilities":
            return [guesser("always the training class shares", classes, strategy="prior")]
        largest = target.classes.index(max(target.classes, key=target.counts.__getitem__))
        labels = [largest, 1 - largest] if classes == 2 else [largest]
        names = {label: f"always {quoted(target.classes[label])}" for label in labels}
        return [constant_guesser(name, classes, label) for label, name in names.items()]

    @cached_property
    def dummy(self) -> tuple[Model, Predictions]:
        """The best of the guessers: the score to beat."""
        tried = zip(self.guessers, self.predict(*self.guessers), strict=True)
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
        is_one_sided = self.dataset.target.task == "binary" and self.metric in (SENSITIVITY, SPECIFICITY)
        return replace(self, metric=BALANCED_ACCURACY) if is_one_sided else self

    def on(self, design: Design) -> "Study":
        return self if design is self.design else replace(self, design=design)

    @property
    def one_round(self) -> "Study":
        return self.on(replace(self.design, repeats=1)) if self.design.repeats > 1 else self

    def for_comparisons(self, rows: int | None = None) -> "Study":
        """The same study, on fewer rows or repeats if it is large."""
        effort = self.settings.workload
        rows = rows or max(effort.permutation_rows, int(effort.comparison_rows / self._breadth))
        sample = self.on(self.design.at_most(rows))
        return sample.one_round if sample.size > effort.repeated_rows else sample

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
            cuts.append("one round of folds")
        return f" Measured on {' and '.join(cuts)}." if cuts else ""
