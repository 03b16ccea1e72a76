"""Joining a table of labels to the data: by identifier, never by position."""

from dataclasses import dataclass, replace

import pandas as pd

from reportgen.arrays import Integers
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.cells import as_text, text_columns, typed
from reportgen.io.table import RawTable
from reportgen.results import counted, listed, quoted

MOST_CANDIDATES = 30  # Budget.


@dataclass(frozen=True, eq=False)
class JoinKey:
    own: str  # The data's column.
    other: str  # The metadata's.
    rows: Integers  # The metadata's row for each of the data's, or -1.

    @property
    def matches(self) -> int:
        return int((self.rows >= 0).sum())


def joined(tables: list[RawTable], metadata: RawTable, name: str | None) -> list[RawTable]:
    """The data, and the test table if there is one, each with the metadata's columns and without unmatched rows."""
    described = metadata.frame.drop_duplicates()
    keys = [_find_key(table, described, metadata.row_names, name) for table in tables]
    results = [_join(table, described, key) for table, key in zip(tables, keys, strict=True)]
    own, other = quoted(keys[0].own), quoted(keys[0].other)
    notes = [*metadata.notes, f"The metadata is joined on {other if own == other else f'{other} = {own}'} (--id)."]
    if unused := len(described) - len({row for key in keys for row in key.rows.tolist()} - {-1}):
        notes.append(f"Not in the data: {counted(unused, 'row')} of the metadata.")
    first = results[0]
    return [replace(first, notes=first.notes + notes, repeated=first.repeated + metadata.repeated), *results[1:]]


def _join(table: RawTable, described: pd.DataFrame, key: JoinKey) -> RawTable:
    frame = table.frame if key.matches == len(key.rows) else typed(table.frame[key.rows >= 0], ".", [key.own])
    # Typed afresh, so that a word in an unmatched row does not make text of a column.
    added = typed(described.iloc[key.rows[key.rows >= 0]].set_axis(frame.index), ".", [key.other])
    for name in added.columns.intersection(frame.columns):
        if name == key.own == key.other or as_text(added[name]).fillna("").equals(as_text(frame[name]).fillna("")):
            added = added.drop(columns=name)
        elif names.is_unnamed(name) or name in table.row_names:
            added = added.rename(columns={name: f"{name} (metadata)"})
        else:
            raise InputError(f"The data and the metadata each have a column '{name}', and they differ. Rename one.")
    lost = len(table.frame) - len(frame)
    note = f"Left out for want of a match in the metadata: {counted(lost, 'row')}."
    return replace(
        table,
        frame=pd.concat([frame, added], axis=1),
        row_names=[*table.row_names, key.own],
        metadata=[*table.metadata, *added.columns],
        notes=[*table.notes, note] if lost else table.notes,
    )


def _find_key(table: RawTable, described: pd.DataFrame, row_names: list[str], name: str | None) -> JoinKey:
    frame = table.frame
    if name is not None and name not in frame and name not in described:
        raise unknown("column", name, [*described.columns, *frame.columns])
    shared = [column for column in described.columns.intersection(frame.columns) if not names.is_unnamed(column)]
    owns = [name] if name is not None and name in frame else _candidates(frame, table.row_names, shared)
    others = [name] if name is not None and name in described else _candidates(described, row_names, shared)
    unique = [other for other in others if described[other].dropna().is_unique]
    keys = [
        JoinKey(own, other, _rows(frame[own], described[other]))
        for own in owns
        for other in unique
        if name is not None or _may_correspond(frame[own], described[other], table.row_names + row_names)
    ]
    best = max(keys, key=lambda key: (key.matches, key.own == key.other), default=None)
    # Unless it was named, a key must match much of one table: a few small numbers agree by chance.
    if best is None or best.matches < (1 if name else min(len(frame), len(described)) / 4):
        raise _no_key(frame, described, owns, others)
    if rivals := [key for key in keys if key.matches == best.matches and (key.rows != best.rows).any()]:
        options = listed(dict.fromkeys(f"'{column}'" for key in [best, *rivals] for column in (key.own, key.other)))
        raise InputError(f"The metadata can be joined in several ways, with {options}. Choose the column with --id.")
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


def _rows(own: pd.Series, other: pd.Series) -> Integers:
    left, right = as_text(own), as_text(other)
    if (own.dtype.kind == "O") != (other.dtype.kind == "O"):
        # A spreadsheet has taken the zeros off one side's 007, which is safe to undo if no two then coincide.
        bare = [side.astype(object).replace(r"^0+(?=\d+$)", "", regex=True) for side in (left, right)]
        if [side.nunique() for side in bare] == [left.nunique(), right.nunique()]:
            left, right = bare
    places = pd.Series(range(len(right)), index=right.astype(object))[right.notna().to_numpy()]
    return left.astype(object).map(places[~places.index.duplicated()]).fillna(-1).to_numpy(dtype=int)


def _no_key(frame: pd.DataFrame, described: pd.DataFrame, owns: list[str], others: list[str]) -> InputError:
    own, other = frame[owns[0]].dropna(), described[others[0]].dropna()
    repeats = other[other.duplicated()]
    if len(repeats) and as_text(other).isin(as_text(own)).any():
        return InputError(f"The metadata has several different rows with '{repeats.iloc[0]}' as '{other.name}'.")
    left, right = (", ".join(as_text(side.iloc[:2])) for side in (own, other))
    return InputError(
        f"No identifiers match between the data ('{own.name}': {left}…) and the metadata ('{other.name}': {right}…). "
        "Name the column with --id, or give --transpose if the samples are columns."
    )
