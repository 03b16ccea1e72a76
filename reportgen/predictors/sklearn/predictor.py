"""The authors' estimator as a Predictor. It reads the table as it is."""

import random
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import set_config

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.predictors.inner_folds import is_usable, splitting_parts
from reportgen.predictors.introspection import is_a, is_search, parts, steps_of
from reportgen.predictors.learner import FittedLearner
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.printing import printed
from reportgen.predictors.search import LIGHT_CANDIDATES
from reportgen.predictors.sklearn.fast_steps import FastStep
from reportgen.predictors.steps import AS_ARRAY, Columns, Step
from reportgen.predictors.summary import summarise
from reportgen.results import ModelSummary
from reportgen.results.phrases import listed, quoted

CONTAINERS = ("Pipeline", "ColumnTransformer", "FeatureUnion")
REPLACED = "The inner folds of {} are replaced by folds that keep to this report’s design."
UNUSABLE = "The inner folds of {} are replaced, because the given ones need groups, row numbers or larger classes."
UNGROUPED = (
    "The inner folds of {} cannot follow this report’s design, so related rows may be on both sides of them. That can "
    "change what the model learns, but no test row reaches it."
)


@dataclass(frozen=True)
class OwnModel(Predictor):
    kind = "own"
    is_thread_safe = False
    rejections = (Exception,)
    search_in_permutations = f"searches {LIGHT_CANDIDATES} settings at most, on one inner split"

    transform_output: str
    """scikit-learn's setting of that name where the model was made. By itself it would reach no worker."""

    takes_arrays: bool = False  # Whether it is of a kind that is known to ignore column names.
    whole: "OwnModel | None" = None  # Where this one is taken apart into faster steps, the authors' estimator as it is.

    @property
    def literal(self) -> "OwnModel":
        return self.whole or self

    @property
    def as_written(self) -> Self:
        """It keeps its learner, so that a search need not be run again."""
        steps = (
            replace(s, template=s.template.original) if isinstance(s.template, FastStep) else s for s in self.steps
        )
        return self.with_steps(*steps)

    def notes(self, rows_are_independent: bool, fewest: int) -> list[str]:
        changed: dict[str, list[str]] = {}
        for part, route in splitting_parts(self.learner.template):
            if not (rows_are_independent and is_usable(part, fewest)):
                note = UNUSABLE if rows_are_independent else REPLACED if route else UNGROUPED
                changed.setdefault(note, []).append(type(part).__name__)
        return [note.format(listed(dict.fromkeys(names))) for note, names in changed.items()]

    def features_of(self, dataset: Dataset) -> pd.DataFrame:
        """Copying gathers the columns into one block for each type, from which rows are taken far sooner."""
        return dataset.features.copy()

    def column_features(self, dataset: Dataset) -> Integers:
        return np.arange(dataset.features.shape[1])

    def blinded(self, dataset: Dataset, names: list[str], rows: Integers) -> pd.DataFrame:
        features = dataset.features.iloc[rows].copy()
        for name in names:
            features.loc[:, name] = dataset.features[name].mode().iloc[0]
        return features

    def summary(self, fitted: FittedLearner, width: int, has_categories: bool) -> ModelSummary:
        *leading, final = steps_of(self.learner.template)
        leading += list(steps_of(final.estimator))[:-1] if is_search(final) else []
        steps = [(None, step.name) for step in self.steps] + [(part, type(part).__name__) for part in leading]
        texts = [printed(step) if hasattr(step, "get_params") else name for step, name in steps]
        if leading and is_a(leading[0], "ColumnTransformer"):
            texts[len(self.steps) : len(self.steps) + 1] = _blocks(leading[0])
        inside = [[type(p).__name__ for p in parts(step) if hasattr(p, "get_params")] or [name] for step, name in steps]
        names = [name for some in inside for name in some if name not in CONTAINERS] or [name for _, name in steps]
        return summarise(self.name, self.kind, self.learner, fitted, texts, names)

    @property
    def authors_steps(self) -> list[int]:
        return [place for place, step in enumerate(self.steps) if not isinstance(step.template, Columns)]

    def prepare_process(self, seed: int) -> None:
        set_config(transform_output=self.transform_output)
        # For code with no random state of its own to set, such as mutual_info_classif.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

    def guarded(self, features: Any) -> Any:
        """An array keeps its memory layout, on which the last digits of a sum depend."""
        return features.copy() if hasattr(features, "iloc") or hasattr(features, "tocsr") else copy(features)

    @property
    def _last_steps(self) -> tuple[Step, ...]:
        return (AS_ARRAY,) if self.takes_arrays else ()


def _blocks(first: Any) -> list[str]:
    """Each block of a ColumnTransformer that reads the table itself, whose names are therefore safe to publish."""

    def columns(picks: Any) -> str:
        names = [] if callable(picks) or isinstance(picks, slice) else np.ravel(picks).tolist()
        return listed(map(quoted, names), 12) if names and isinstance(names[0], str) else "columns picked by a rule"

    blocks = [(step, columns(picks)) for _, step, picks in first.transformers] + [(first.remainder, "the rest")]
    return [
        f"{'no step' if step == 'passthrough' else printed(step)} for {what}" for step, what in blocks if step != "drop"
    ]
