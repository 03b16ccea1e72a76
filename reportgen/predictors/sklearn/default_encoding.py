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
from reportgen.predictors.introspection import is_search, library_of, parts
from reportgen.predictors.steps import Imputer, Step
from reportgen.results import listed

READ_NAMES = ("categorical_features", "enable_categorical", "monotonic_cst", "monotone_constraints")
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

    def _numbers(self, table: pd.DataFrame) -> Any:
        return table.drop(columns=self.text).to_numpy(dtype=float, na_value=np.nan)


def is_bare(estimator: Any) -> bool:
    return not any(isinstance(part, Pipeline | ColumnTransformer) for part in parts(estimator))


def reads_names(estimator: Any) -> bool:
    """Whether it may tell a table from an array."""
    return any(
        not library_of(part) or any(_is_set(vars(part).get(name)) for name in READ_NAMES)
        for part in parts(estimator)
        if hasattr(part, "fit")
    )


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and not (isinstance(value, str) and value == "from_dtype")


def preparation(estimator: Any, features: pd.DataFrame, dataset: Dataset) -> Step | None:
    """`features` are the columns that the estimator is to get."""
    text = [name for name in dataset.categorical if name in features]
    imputes = bool(features.drop(columns=text).isna().to_numpy().any()) and not _allows_missing(estimator)
    settings = [getattr(part, "__dict__", {}) for part in parts(estimator)]
    has_categories = any(_is_set(own.get(name)) for own in settings for name in READ_NAMES[:2])
    encodes = imputes or not has_categories
    done = ["median imputation"] if imputes else []
    if text:
        done += ["one-hot encoding" if encodes else "typing of categories"]
    encoder = DefaultEncoder(text, imputes, reads_names(estimator), encodes)
    return Step(listed(done), encoder, uses_labels=False) if done else None


def _allows_missing(estimator: Any) -> bool:
    """A search does not pass on its estimator's tag, so its estimator is asked."""
    found = [part for part in parts(estimator) if hasattr(part, "fit")]
    asked = [part for part in found if not is_search(part)]
    return all(hasattr(part, "__sklearn_tags__") and get_tags(part).input_tags.allow_nan for part in asked)
