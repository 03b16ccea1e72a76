"""Columns that a model picks by position. Leaving one out would shift the rest, so positions are turned into names."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.given_roles import GROUP
from reportgen.dataset.roles import COUNTER, IDENTIFIER
from reportgen.errors import InputError
from reportgen.predictors.introspection import lineages, parts, settings_of, steps_before
from reportgen.results.phrases import listed, quoted

SELECTING_SETTINGS = ("categorical_features", "cat_features")


def readers_of(estimator: Any) -> list[Any]:
    """The parts that pick among the columns of the table itself."""

    def hands_on_the_table(outer: Any, inner: Any) -> bool:
        is_later = steps_before(outer, inner) or getattr(outer, "final_estimator", None) is inner
        return not (is_later or isinstance(outer, ColumnTransformer))

    found = [line[-1] for line in lineages(estimator) if all(starmap(hands_on_the_table, pairwise(line)))]
    return [part for part in found if selections(part, with_dropped=True)]


def selections(part: Any, with_dropped: bool = False) -> list[Any]:
    if isinstance(part, ColumnTransformer):
        return [picks for _, step, picks in part.transformers if with_dropped or step != "drop"]
    return [picks for name in SELECTING_SETTINGS if np.ndim(picks := settings_of(part).get(name, 0))]


def as_list(picks: Any) -> Any:
    return picks if np.ndim(picks) else [picks]


def with_names_for_positions(estimator: Any, dataset: Dataset, offered: list[str], known: list[str]) -> list[str]:
    """Changes the estimator. `known` are the columns that it was saved with, if any. Returns notes."""
    readers, features = readers_of(estimator), dataset.features.columns.tolist()
    positional = [p for part in readers or parts(estimator) for p in selections(part, True) if _is_positional(p)]
    if not positional:
        return []
    if not readers:
        # Behind another step, positions cannot be traced to names.
        _refuse_doubtful([] if known else offered[: len(features)], dataset)
        return []
    counted = known or _counted_columns(readers, dataset, offered)
    read = _read_by_position(readers, counted, {} if known else dataset.excluded)
    for reader in readers:
        _rename(reader, partial(_names_at, columns=counted, left_out={} if known else dataset.excluded))
    is_plain = known or offered == features or not read
    return [] if is_plain else [f"By their positions, the model reads {listed(map(quoted, dict.fromkeys(read)))}."]


def _counted_columns(readers: list[Any], dataset: Dataset, offered: list[str]) -> list[str]:
    """Positions count every column of the table, unless they would then pick one that only labels the rows."""
    labels = {name for name, reason in dataset.excluded.items() if reason in (IDENTIFIER, COUNTER, GROUP)}
    for columns in (offered, [name for name in offered if name not in labels], dataset.features.columns.tolist()):
        with suppress(IndexError):
            if labels.isdisjoint(read := _read_by_position(readers, columns, dataset.excluded)):
                _refuse_doubtful(read, dataset)
                return columns
    raise InputError(f"The model picks columns by positions that do not fit the table’s {len(offered):,} columns.")


def _refuse_doubtful(columns: list[str], dataset: Dataset) -> None:
    for name in [name for name in columns if name in dataset.excluded][:1]:
        raise InputError(
            f"The model picks columns by position, and it is unclear whether those count '{name}' "
            f"({dataset.excluded[name]}). Pick them by name, or give --keep or --drop '{name}'."
        )


def _is_positional(picks: Any) -> bool:
    ends = [picks.start, picks.stop] if isinstance(picks, slice) else as_list(picks)
    return any(isinstance(end, int | np.integer | np.bool_) for end in ends)


def _read_by_position(readers: list[Any], columns: list[str], left_out: Collection[str]) -> list[str]:
    positional = (picks for reader in readers for picks in selections(reader) if _is_positional(picks))
    return [name for picks in positional for name in as_list(_names_at(picks, columns, left_out))]


def _names_at(picks: Any, columns: list[str], left_out: Collection[str]) -> Any:
    if not _is_positional(picks):
        return picks
    names = np.array(columns, dtype=object)[picks if isinstance(picks, slice) else np.asarray(picks)]
    # 'All the rest' does not ask for any one column.
    is_open = isinstance(picks, slice) and picks.stop is None
    return names if isinstance(names, str) else [name for name in names if not (is_open and name in left_out)]


def _rename(reader: Any, named: Callable[[Any], Any]) -> None:
    if isinstance(reader, ColumnTransformer):
        reader.transformers = [(name, step, named(picks)) for name, step, picks in reader.transformers]
    for setting in SELECTING_SETTINGS:
        if np.ndim(picks := settings_of(reader).get(setting, 0)):
            reader.set_params(**{setting: named(picks)})
