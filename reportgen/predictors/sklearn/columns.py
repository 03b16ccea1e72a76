"""Which of the table's columns the user's model reads."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector

from reportgen.dataset.dataset import Dataset
from reportgen.errors import InputError, unknown
from reportgen.predictors.introspection import grids_of, is_a, is_search, steps_of
from reportgen.results import UNREAD


def fitted_on(given: Any, dataset: Dataset) -> list[str]:
    """The columns that a fitted model knows, where the table has them all and is not already just those."""
    known = [str(name) for name in np.ravel(getattr(given, "feature_names_in_", []))]
    return known if set(known) <= set(dataset.features) and known != list(dataset.features) else []


def narrowed(estimator: Any, dataset: Dataset, known: list[str]) -> Dataset:
    """Without the columns that the model certainly never reads. `known` are those that it was fitted on, if any.

    The estimator is told to stop dropping columns that it will no longer be given.
    """
    if known:
        dataset = dataset.without(dataset.features.columns.difference(pd.Index(known), sort=False).tolist(), UNREAD)
    first = _first_step(estimator)
    if not isinstance(first, ColumnTransformer):
        return dataset
    _check(first, dataset)
    if is_a(first, "ColumnTransformer") and not _may_swap_columns(estimator):
        dataset = dataset.without(_never_read(first, dataset.features), UNREAD)
    first.transformers = [(name, step, _present(columns, dataset)) for name, step, columns in first.transformers]
    return dataset


def _check(first: ColumnTransformer, dataset: Dataset) -> None:
    """Says why a column that it asks for by name is not there."""
    absent = [name for _, step, columns in first.transformers if step != "drop" for name in _absent(columns, dataset)]
    if absent and absent[0] in dataset.excluded:
        raise InputError(
            f"The model asks for the column '{absent[0]}', which is not a feature ({dataset.excluded[absent[0]]}). "
            "Take it out of the model, or see --keep."
        )
    if absent:
        features = dataset.features.columns.tolist()
        raise InputError(f"The model does not suit the table. {unknown('feature', absent[0], features)}")


def _never_read(first: ColumnTransformer, features: pd.DataFrame) -> list[str]:
    """None if it picks any column by position, or by a function of the user's."""
    read: set[str] = set()
    dropped: set[str] = set()
    for _, step, columns in first.transformers:
        names = columns(features) if isinstance(columns, make_column_selector) else _listed(columns)
        if not all(isinstance(name, str) for name in names):
            return []
        (dropped if step == "drop" else read).update(names)
    unread = (set(features) if first.remainder == "drop" else dropped) - read
    return [] if unread >= set(features) else [name for name in features.columns.tolist() if name in unread]


def _absent(columns: Any, dataset: Dataset) -> list[str]:
    return [name for name in _listed(columns) if isinstance(name, str) and name not in dataset.features]


def _present(columns: Any, dataset: Dataset) -> Any:
    absent = _absent(columns, dataset)
    return [name for name in _listed(columns) if name not in absent] if absent else columns


def _first_step(estimator: Any) -> Any:
    return next(steps_of(estimator.estimator if is_search(estimator) else estimator))


def _listed(columns: Any) -> Any:
    return columns if isinstance(columns, list | tuple) or np.ndim(columns) else [columns]


def _may_swap_columns(estimator: Any) -> bool:
    """Whether a search tries other things as the first step or its blocks, and not just their hyperparameters."""
    if not is_search(estimator):
        return False
    first = estimator.estimator.steps[0][0]
    paths = [key.split("__") for grid in grids_of(estimator) for key in grid]
    return any(path == ["steps"] or (path[0] == first and len(path) <= 2) for path in paths)
