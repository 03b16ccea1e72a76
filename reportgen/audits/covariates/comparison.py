"""The model beside its covariates: they alone, the two together, and the model at equal covariates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers
from reportgen.audits.covariates.matching import MATCHINGS, Matching
from reportgen.audits.covariates.terms import terms_of
from reportgen.designs.design import Splits
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.results import Gap, Measure
from reportgen.scoring import Metric, Predictions

MOST_ROWS = 20_000  # Budget.
REPEATED_ROWS = 5_000  # Budget: above this, one round of folds is steady enough.
FEWEST_UNITS = 20  # Judgement: a regression on fewer says nothing.
FEWEST_OF_A_CLASS = 5  # Judgement: one for each fold.


class Scores(NamedTuple):
    model: Measure
    alone: Measure
    together: Measure
    added: Gap
    adjusted: Measure | None  # None where it has no meaning.


@dataclass(frozen=True, eq=False)
class AddedValue:
    study: Study  # On the rows that are compared.
    columns: list[pd.Series]  # The covariates of those rows.
    own: Predictions
    splits: Splits

    @classmethod
    def of(cls, whole: Study, columns: list[pd.Series]) -> Self | None:
        """On the rows that were predicted and lack no covariate, if they are enough."""
        design, predictions = whole.design, whole.predictions
        is_complete = np.all([column.notna() for column in columns], axis=0)
        rows = predictions.rows[is_complete[predictions.rows]]
        if len(rows) < FEWEST_UNITS:
            return None
        repeats = len(predictions.repeats) if len(rows) <= REPEATED_ROWS else 1
        sample = replace(design.among(rows).at_most(MOST_ROWS), repeats=repeats)
        if sample.unit_count < FEWEST_UNITS or sample.units_per_class.min() < FEWEST_OF_A_CLASS:
            return None
        # The second regression learns from predictions, so every row must be tested, which folds in time do not do.
        splits = (sample if sample.tests_every_row else sample.unordered()).splits
        own = Predictions(predictions.repeats[:repeats]).among(sample.rows)
        return cls(whole.on(sample), [column.iloc[sample.rows] for column in columns], own, splits)

    @property
    def names(self) -> list[str]:
        return [str(column.name) for column in self.columns]

    def only(self, names: list[str]) -> Self:
        kept = [column for column in self.columns if column.name in names]
        return self if len(kept) == len(self.columns) else replace(self, columns=kept)

    def of_another(self, model: Predictor, features: Floats) -> Self:
        """With another model in place of the audited one, on one round of folds."""
        splits = self.splits[:1]
        return replace(self, own=self.study.predict(Trial(model, splits, features))[0], splits=splits)

    @cached_property
    def terms(self) -> Floats:
        return terms_of(self.columns)

    @cached_property
    def matching(self) -> Matching:
        target = self.study.target
        return MATCHINGS[target.task](target, self.study.design.rows, self.terms)

    @cached_property
    def ranking(self) -> Metric:
        return self.matching.ranking(self.own.pooled[0])[0]

    def skill(self, score: Measure) -> Measure:
        """A score in the ranking metric, on a scale from 0 for guessing to 1."""
        guess = self.matching.ranking(self.own.pooled[0])[1]
        return Measure(*((value - guess) / (1 - guess) for value in (score.value, *score.bounds)))

    def in_place(self, values: Floats, rows: Integers | None = None) -> Floats:
        """With a line for each row of the dataset, as a Trial takes features."""
        placed = np.zeros((len(self.study.target.values), values.shape[1]))
        placed[self.study.design.rows if rows is None else rows] = values
        return placed

    @cached_property
    def _regressions(self) -> tuple[Predictions, Predictions]:
        """On the covariates, and on them and the model's out-of-fold score. Both set their cut-off by one rule."""
        model, terms = self.study.default_model, self.in_place(self.terms)
        trials = [Trial(model, self.splits, terms)]
        for folds, part in zip(self.splits, self.own.pooled, strict=True):
            scores = self.in_place(self.matching.scores(part), part.rows)
            trials.append(Trial(model, [folds], np.hstack([terms, scores])))
        alone, *by_repeat = self.study.predict(*trials)
        return alone, Predictions([each.repeats[0] for each in by_repeat])

    def scores(self, metric: Metric) -> Scores:
        def work() -> Scores:
            study, (alone, together) = replace(self.study, metric=metric), self._regressions
            # The regressions are cross-validated, even where the model's predictions are of a held-out set.
            ours = study.on(replace(study.design, is_held_out=False))
            fitted = ours.score(alone), ours.score(together), ours.gap(together, alone)
            return Scores(study.score(self.own), *fitted, self._adjusted(metric))

        return self.study.engine.once((self, metric), work)

    def _adjusted(self, metric: Metric) -> Measure | None:
        if not (self.matching.has_overlap and self.matching.keeps_meaning(metric)):
            return None
        score = replace(self.study, metric=metric).score(self.matching.of(self.own, metric))
        return score if np.isfinite(score.bounds).all() else None

    @cached_property
    def overall(self) -> Measure:
        """The model's skill."""
        return self.skill(replace(self.study, metric=self.ranking).score(self.own))

    @cached_property
    def left(self) -> Measure | None:
        """Its skill at equal covariates."""
        adjusted = self._adjusted(self.ranking)
        return adjusted and self.skill(adjusted)

    @cached_property
    def loss(self) -> Gap:
        """What its ranking loses at equal covariates."""
        pooled = Predictions([[part] for part in self.own.pooled])
        return replace(self.study, metric=self.ranking).gap(pooled, self.matching.of(self.own, self.ranking))
