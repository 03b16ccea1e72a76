"""What an estimator without a pipeline needs before it can read the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from reportgen.arrays import one_hot
from reportgen.dataset.dataset import Dataset
from reportgen.predictors.introspection import is_search, library_of, parts, settings_of, unwrapped
from reportgen.predictors.steps import Imputer, Step
from reportgen.results import listed

READ_NAMES = ("categorical_features", "enable_categorical", "monotonic_cst", "monotone_constraints", "cat_features")
"""Settings by which a library's estimator refers to columns by name or by type."""


@dataclass
class DefaultEncoder:
    """Gives the numbers, then the levels seen in training (missing is one); or else the table with typed categories."""

    text: list[str]
    imputes: bool
    keeps_table: bool
    encodes: bool

    def fit_transform(self, table: pd.DataFrame, labels: object = None) -> Any:
        self.levels = {name: pd.factorize(table[name], sort=True, use_na_sentinel=False)[1] for name in self.text}
        self.imputer = Imputer()
        self.imputer.fit_transform(self._numbers(table))
        return self.transform(table)

    def transform(self, table: pd.DataFrame) -> Any:
        if not self.encodes:
            typed = {name: levels.dropna() for name, levels in self.levels.items()}
            codes = {name: levels.get_indexer(pd.Index(table[name])) for name, levels in typed.items()}
            return table.assign(**{name: pd.Categorical.from_codes(codes[name], typed[name]) for name in typed})
        numbers = self.imputer.transform(self._numbers(table)) if self.imputes else self._numbers(table)
        indicators = [one_hot(own.get_indexer(pd.Index(table[name])), len(own)) for name, own in self.levels.items()]
        matrix = np.hstack([numbers, *indicators])
        if not self.keeps_table:
            return matrix
        coded = [f"{name}_{level}" for name, levels in self.levels.items() for level in levels]
        return pd.DataFrame(matrix, table.index, [*table.columns.drop(self.text), *coded])

    def origins(self, table: pd.DataFrame) -> list[str]:
        """The table's column behind each one that it gives."""
        indicators = [name for name, levels in self.levels.items() for _ in levels]
        return [*table.columns.drop(self.text), *indicators] if self.encodes else list(table.columns)

    def _numbers(self, table: pd.DataFrame) -> Any:
        return table.drop(columns=self.text).to_numpy(dtype=float, na_value=np.nan)


def is_bare(estimator: Any) -> bool:
    return not any(isinstance(part, Pipeline | ColumnTransformer) for part in parts(estimator))


def reads_names(estimator: Any) -> bool:
    """Whether it may tell a table from an array."""
    return any(
        not library_of(part) or any(_is_set(settings_of(part).get(name)) for name in READ_NAMES)
        for part in parts(estimator)
        if hasattr(part, "fit")
    )


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and not (isinstance(value, str) and value == "from_dtype")


def preparation(estimator: Any, dataset: Dataset, saved_names: list[str]) -> Step | None:
    """`saved_names` are the columns that it was once fitted on, if any."""
    text, features = dataset.categorical, dataset.features
    imputes = bool(np.isnan(dataset.numeric).any()) and not _allows_missing(estimator)
    are_typed = [isinstance(features[name].dtype, pd.CategoricalDtype) for name in text]
    settings = [settings_of(part) for part in parts(estimator)]
    if any(own.get("cat_features") is not None for own in settings) and not imputes:
        return None
    is_told = any(_is_set(own.get(name)) for own in settings for name in READ_NAMES[:2])
    encodes = imputes or not (
        is_told or (_reads_categories(estimator) and (any(are_typed) or set(text) <= set(saved_names)))
    )
    done = ["median imputation"] if imputes else []
    if text and (encodes or not all(are_typed)):
        done += ["one-hot encoding" if encodes else "typing of categories"]
    encoder = DefaultEncoder(text, imputes, reads_names(estimator), encodes)
    return Step(listed(done), encoder, uses_labels=False) if done else None


def _reads_categories(estimator: Any) -> bool:
    """Whether, without being told to, it treats columns of pandas' category type as categories."""
    final = unwrapped(estimator)[-1]
    return library_of(final) == "lightgbm" or settings_of(final).get("categorical_features") == "from_dtype"


def _allows_missing(estimator: Any) -> bool:
    """A search does not pass on its estimator's tag, so its estimator is asked."""
    found = [part for part in parts(estimator) if hasattr(part, "fit")]
    asked = [part for part in found if not is_search(part)]
    return all(hasattr(part, "__sklearn_tags__") and get_tags(part).input_tags.allow_nan for part in asked)
