"""Joining a table of labels to the data: by identifier, never by position."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.cells import as_text, retyped, text_columns
from reportgen.io.matching import affixed_rows, renamed_rows, same_rows
from reportgen.io.table import RawTable
from reportgen.results import counted, listed, quoted

Matcher: TypeAlias = Callable[[pd.Series, pd.Series], Integers]
MOST_CANDIDATES = 30  # Budget.
MOST_RESPELLED = 4  # Budget: of the likeliest columns on each side, which are also matched under other spellings.
MOST_NAMED = 20  # Layout: unmatched identifiers on the terminal.
RESPELLINGS: dict[Matcher, str] = {
    renamed_rows: ", allowing for R’s renaming",
    affixed_rows: ", allowing for a shared prefix or suffix",
}
log = logging.getLogger("reportgen")


@dataclass(frozen=True, eq=False)
class JoinKey:
    own: str  # The data's column.
    other: str  # The metadata's.
    rows: Integers  # The metadata's row for each of the data's, or -1.
    how: str = ""  # The respelling that it sees through, as the note words it.

    @property
    def matches(self) -> int:
        return int((self.rows >= 0).sum())


def joined(tables: list[RawTable], metadata: RawTable, name: str | None) -> list[RawTable]:
    """The data, and any test tables, each with the metadata's columns and without unmatched rows."""
    described = metadata.frame.drop_duplicates()
    keys = [find_key(table, described, metadata.row_names, name, "metadata") for table in tables]
    results = [_join(table, described, key) for table, key in zip(tables, keys, strict=True)]
    own, other = quoted(keys[0].own), quoted(keys[0].other)
    columns = other if own == other else f"{other} = {own}"
    notes = [*metadata.notes, f"The metadata is joined on {columns}{keys[0].how} (--id)."]
    is_unused = ~np.isin(np.arange(len(described)), np.concatenate([key.rows for key in keys]))
    if is_unused.any():
        notes.append(f"Not in the data: {counted(int(is_unused.sum()), 'row')} of the metadata.")
        name_unmatched(described.loc[is_unused, keys[0].other], "data")
    first = results[0]
    return [replace(first, notes=first.notes + notes, repeated=first.repeated + metadata.repeated), *results[1:]]


def _join(table: RawTable, described: pd.DataFrame, key: JoinKey) -> RawTable:
    frame = table.frame
    if key.matches < len(frame):
        name_unmatched(frame.loc[key.rows < 0, key.own], "metadata")
        frame = retyped(frame[key.rows >= 0], frame, [key.own])
    added = retyped(described.iloc[key.rows[key.rows >= 0]].set_axis(frame.index), described, [key.other])
    for name in added.columns.intersection(frame.columns):
        if name == key.own == key.other or as_text(added[name]).fillna("").equals(as_text(frame[name]).fillna("")):
            added = added.drop(columns=name)
        elif names.is_unnamed(name) or name in table.row_names:
            added = added.rename(columns={name: f"{name} (metadata)"})
        else:
            raise InputError(f"The data and the metadata each have a column '{name}', and they differ. Rename one.")
    lost = len(table.frame) - len(frame)
    note = f"The audit leaves out {counted(lost, 'row')} with no match in the metadata."
    return replace(
        table,
        frame=pd.concat([frame, added], axis=1),
        row_names=[*table.row_names, key.own],
        metadata=[*table.metadata, *added.columns],
        metadata_rows=pd.Series(described.index[key.rows[key.rows >= 0]], frame.index),
        notes=[*table.notes, note] if lost else table.notes,
    )


def name_unmatched(identifiers: pd.Series, lacking: str) -> None:
    """On the terminal only: a report may hold no identifier."""
    unmatched = [f"'{name}'" for name in as_text(identifiers).fillna("").unique()]
    if unmatched:
        log.warning("No match in the %s for %s.", lacking, listed(unmatched, MOST_NAMED))


def find_key(table: RawTable, described: pd.DataFrame, row_names: list[str], name: str | None, role: str) -> JoinKey:
    """`role` is what messages call the table that is joined on."""
    frame = table.frame
    if name is not None and name not in frame and name not in described:
        raise unknown("column", name, [*described.columns, *frame.columns])
    shared = [column for column in described.columns.intersection(frame.columns) if not names.is_unnamed(column)]
    owns = [name] if name is not None and name in frame else _candidates(frame, table.row_names, shared)
    others = [name] if name is not None and name in described else _candidates(described, row_names, shared)
    unique = [other for other in others if described[other].dropna().is_unique]
    pairs = [
        (own, other)
        for own in owns
        for other in unique
        if name is not None or _may_correspond(frame[own], described[other], table.row_names + row_names)
    ]
    likeliest = [
        (own, other) for own, other in pairs if own in owns[:MOST_RESPELLED] and other in unique[:MOST_RESPELLED]
    ]

    def keyed(match: Matcher, pairs: list[tuple[str, str]]) -> list[JoinKey]:
        how = RESPELLINGS.get(match, "")
        return [JoinKey(own, other, match(frame[own], described[other]), how) for own, other in pairs]

    # Unless it was named, a key must match much of one table: a few small numbers agree by chance.
    fewest = 1 if name else min(len(frame), len(described)) / 4
    keys = keyed(same_rows, pairs)
    if all(key.matches < len(frame) for key in keys):
        keys += keyed(renamed_rows, likeliest)
    if all(key.matches < fewest for key in keys):
        # To find 1, 2, 3… in scan_1, scan_2, scan_3… may be to join by position.
        uncounted = [pair for pair in likeliest if name or not (_counts(frame[pair[0]]) or _counts(described[pair[1]]))]
        keys = keyed(affixed_rows, uncounted)
    best = max(keys, key=lambda key: (key.matches, key.own == key.other), default=None)
    if best is None or best.matches < fewest:
        raise _no_key(frame, described, owns, others, role)
    if rivals := [key for key in keys if key.matches == best.matches and (key.rows != best.rows).any()]:
        options = listed(dict.fromkeys(f"'{column}'" for key in [best, *rivals] for column in (key.own, key.other)))
        raise InputError(f"The {role} can be joined in several ways, with {options}. Choose the column with --id.")
    return best


def _candidates(frame: pd.DataFrame, row_names: list[str], shared: list[str]) -> list[str]:
    named = [name for name in frame.columns.tolist() if names.names_any_identifier(name)]
    likeliest_first = [*row_names, *named, *shared, *frame.columns[:1], *text_columns(frame)]
    return list(dict.fromkeys(likeliest_first))[:MOST_CANDIDATES]


def _may_correspond(own: pd.Series, other: pd.Series, row_names: list[str]) -> bool:
    """Numbers must be named as identifiers: two row counters would match, and join by position."""
    if own.dtype.kind == other.dtype.kind == "O":
        return True
    pair = [str(own.name), str(other.name)]
    are_named = [name in row_names or names.names_any_identifier(name) for name in pair]
    counts = [names.is_unnamed(str(side.name)) and side.dtype.kind != "O" and _counts_up(side) for side in (own, other)]
    counts += [names.names_counter(name) and name not in row_names for name in pair]
    return not any(counts) and (any(are_named) or pair[0] == pair[1])


def _counts_up(column: pd.Series) -> bool:
    return column.iloc[0] in (0, 1) and bool((column.diff().iloc[1:] == 1).all())


def _counts(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and column.min() <= 1


def _no_key(frame: pd.DataFrame, described: pd.DataFrame, owns: list[str], others: list[str], role: str) -> InputError:
    own, other = frame[owns[0]].dropna(), described[others[0]].dropna()
    repeats = other[other.duplicated()]
    if len(repeats) and as_text(other).isin(as_text(own)).any():
        return InputError(f"The {role} has several different rows with '{repeats.iloc[0]}' as '{other.name}'.")
    left, right = (", ".join(as_text(side.iloc[:2])) for side in (own, other))
    return InputError(
        f"No identifiers match between the data ('{own.name}': {left}…) and the {role} ('{other.name}': {right}…). "
        "Name the column with --id, or give --transpose if the samples are columns."
    )
