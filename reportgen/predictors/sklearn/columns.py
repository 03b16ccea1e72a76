"""Which of the table's columns the user's model reads. It gets those that it names, and loses those that it ignores."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector

from reportgen.dataset.dataset import Dataset
from reportgen.errors import InputError, unknown
from reportgen.io import limits
from reportgen.predictors.introspection import grids_of, is_a, is_search, steps_of
from reportgen.predictors.sklearn.positions import as_list, readers_of, selections, with_names_for_positions
from reportgen.results.phrases import listed, quoted
from reportgen.results.result import UNREAD
from reportgen.settings import Settings

NAMELESS = re.compile(r"(Column_)?\d+")  # What LightGBM and CatBoost call the columns of an array.


def matched(given: Any, estimator: Any, dataset: Dataset, settings: Settings) -> tuple[Dataset, list[str], list[str]]:
    """The dataset with the model's own features; their order, where a saved model knew another; and notes."""
    table = dataset.features if settings.feature else dataset.table.drop(columns=list(settings.drop))
    offered = list(dict.fromkeys([*table, *dataset.features]))
    known = _known_columns(saved_names(given), dataset, offered)
    _check_offered(
        known, offered, dataset, " It was saved with that column: to use this table’s, give an unfitted copy."
    )
    notes = with_names_for_positions(estimator, dataset, offered, known)
    readers = readers_of(estimator)
    named = [name for reader in readers for picks in selections(reader) for name in as_list(picks)]
    named = [name for name in named if isinstance(name, str)]
    _check_offered(named, offered, dataset)

    if added := [name for name in dataset.excluded if name in {*known, *named}]:
        which = listed(f"{quoted(name)} ({dataset.excluded[name]})" for name in added)
        notes.append(f"The model asks for {which}, which would otherwise be left out.")
        dataset = _including(dataset, added, offered)
        limits.check_cells(len(table), sum(map(len, dataset.levels.values())), "With the model’s columns, the table")
    if known:
        dataset = dataset.without(dataset.features.columns.difference(pd.Index(known), sort=False).tolist(), UNREAD)
    elif (width := getattr(given, "n_features_in_", None)) and width != dataset.features.shape[1]:
        notes.append(
            f"The model was saved with {width:,} unnamed columns, but is refitted on every feature (--feature)."
        )
    if is_a(first := _first_step(estimator), "ColumnTransformer") and not _may_swap_columns(estimator):
        dataset = dataset.without(_never_read(first, dataset.features), UNREAD)
    for reader in readers:
        if isinstance(reader, ColumnTransformer):
            reader.transformers = [(name, step, _present(picks, dataset)) for name, step, picks in reader.transformers]
    order = [name for name in known if name in dataset.features]
    return dataset, [] if order == dataset.features.columns.tolist() else order, notes


def saved_names(given: Any) -> list[str]:
    names = getattr(given, "feature_names_in_", getattr(given, "feature_names_", None))
    return [] if names is None else list(map(str, names))


def _known_columns(saved: list[str], dataset: Dataset, offered: list[str]) -> list[str]:
    """The table's names for a saved model's columns. An indicator stands for the column of its category."""
    if all(map(NAMELESS.fullmatch, saved)) and not set(saved) <= set(offered):
        return []
    spellings = {f"{name}_{level}": name for name, levels in dataset.levels.items() for level in levels}
    spellings |= {name: name for name in offered}
    # LightGBM writes underscores for spaces.
    spellings = {spelling.replace(" ", "_"): name for spelling, name in spellings.items()} | spellings
    return list(dict.fromkeys(spellings.get(name, name) for name in saved))


def _check_offered(asked: list[str], offered: list[str], dataset: Dataset, remedy: str = "") -> None:
    for name in pd.Index(asked).difference(pd.Index(offered), sort=False)[:1]:
        if name in dataset.excluded:
            raise InputError(f"The model asks for the column '{name}', which is left out (--drop, --feature).")
        raise InputError(f"The model does not suit the table. {unknown('feature', name, offered)}{remedy}")


def _including(dataset: Dataset, added: list[str], offered: list[str], training: Dataset | None = None) -> Dataset:
    features = pd.concat([dataset.features, dataset.table[added].reset_index(drop=True)], axis=1)
    wider = replace(
        dataset,
        features=features[[name for name in offered if name in features]],
        excluded={name: reason for name, reason in dataset.excluded.items() if name not in added},
        training_levels=training.levels if training else None,
    )
    return replace(wider, cohorts=tuple(_including(cohort, added, offered, wider) for cohort in dataset.cohorts))


def _present(picks: Any, dataset: Dataset) -> Any:
    """A step that drops columns must not name those that it will no longer be given."""
    absent = [name for name in as_list(picks) if isinstance(name, str) and name not in dataset.features]
    return [name for name in as_list(picks) if name not in absent] if absent else picks


def _never_read(first: ColumnTransformer, features: pd.DataFrame) -> list[str]:
    """None if it picks any column by a slice of names, or by a function of the user's."""
    read: set[str] = set()
    dropped: set[str] = set()
    for _, step, columns in first.transformers:
        names = columns(features) if isinstance(columns, make_column_selector) else as_list(columns)
        if not all(isinstance(name, str) for name in names):
            return []
        (dropped if step == "drop" else read).update(names)
    unread = (set(features) if first.remainder == "drop" else dropped) - read
    return [] if unread >= set(features) else [name for name in features.columns.tolist() if name in unread]


def _first_step(estimator: Any) -> Any:
    return next(steps_of(estimator.estimator if is_search(estimator) else estimator))


def _may_swap_columns(estimator: Any) -> bool:
    """Whether a search tries other things as the first step or its blocks, and not just their hyperparameters."""
    if not is_search(estimator):
        return False
    first = estimator.estimator.steps[0][0]
    paths = [key.split("__") for grid in grids_of(estimator) for key in grid]
    return any(path == ["steps"] or (path[0] == first and len(path) <= 2) for path in paths)
