"""Which column is the outcome, where the user has not said."""

from collections.abc import Sequence

import pandas as pd

from reportgen.dataset.given_roles import marks_a_split
from reportgen.dataset.targets.reading import FEW_CLASSES
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.results import listed, quoted

COLUMNS_READ = 100  # Budget.


def infer_target(table: pd.DataFrame, metadata: Sequence[str] = ()) -> tuple[str, str]:
    """The target's name, and a note that says why."""
    columns = table.columns.tolist()
    named = list(filter(names.names_outcome, columns))
    # Beside x, y is a coordinate, unless it ends the table and nothing else is named as the outcome.
    if {"x", "X"} & set(columns) and (len(named) > 1 or named != columns[-1:]):
        named = [name for name in named if name.lower() != "y"]
    if len(named) > 1:
        raise InputError(f"Several columns could be the outcome: {_options(named)}. Choose one with --target.")
    if named:
        return named[0], f"The target is {quoted(named[0])}, going by its name (--target)."

    own = table.columns.drop(list(metadata)).tolist()
    candidates, classes = _candidates(table, own[:COLUMNS_READ] + own[-COLUMNS_READ:])
    described, described_classes = _candidates(table, [name for name in metadata if not names.is_unnamed(name)])
    last = [name for name in classes[-1:] if name == candidates[-1]]
    # Where most columns have a few values, as genotypes do, the last is no rival to the metadata.
    if len(described) == 1 and (not last or len(classes) > len(candidates) / 2):
        return described[0], f"The target is {quoted(described[0])}, the metadata’s only outcome (--target)."
    if last and not described:
        return last[0], f"The target is {quoted(last[0])}, the last column (--target)."
    if classes == ["1"] and columns[:2] == ["1", "2"] and not described:
        return "1", f"The target is {quoted(1)}, the only column with a few classes (--target)."
    options = (described_classes or described) + last if described else classes + candidates[-1:]
    hint = f"; it may be {_options(list(dict.fromkeys(options)))}" if options else ""
    elsewhere = " If the labels are in another file, give --metadata (and --transpose if samples are columns)."
    message = f"Cannot tell which column to predict. Name it with --target{hint}."
    raise InputError(message if classes or metadata else message + elsewhere)


def _candidates(table: pd.DataFrame, columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that vary and have no other role, and those of them that hold a few classes."""
    levels = {name: table[name].nunique() for name in columns if names.is_unnamed(name) or not names.is_telling(name)}
    candidates = [name for name, count in levels.items() if count > 1 and not marks_a_split(table[name])]
    return candidates, [name for name in candidates if levels[name] <= FEW_CLASSES]


def _options(columns: list[str]) -> str:
    return listed(f"'{name}'" for name in columns).replace("' and '", "' or '")
