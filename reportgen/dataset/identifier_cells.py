"""Identifiers as people type them: once for each block of rows, or with a placeholder where there is none."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.dataset.given_roles import given_features
from reportgen.dataset.likeness import SURELY, Groups, keeps_outcome, ordered_codes
from reportgen.dataset.numbering import is_code, is_whole
from reportgen.io import column_names as names
from reportgen.io.cells import label_text
from reportgen.io.table import RawTable, with_columns
from reportgen.results import counted, listed, quoted
from reportgen.settings import Settings

FEWEST_BLANK = 0.25  # Judgement: of the rows; with fewer, the blanks are identifiers that were lost.
FEWEST_BLOCKS = 4  # Judgement: the fewest units that can be audited.
FEWEST_CHANGES = 8  # Judgement: fewer changes of outcome could all fall between blocks by chance.
MOST_TRIED = 10  # Budget: an identifier stands among the first columns that have such blanks.
STANDS_OUT = 2  # Judgement: a placeholder has over this many times the rows of the largest subject.
FIRST_APART = 100  # Judgement: where the other numbers start this high, 0 is none of them.
VALUES_READ = 1_000  # Budget.
NO_ONE = re.compile(r"[\W_]*|unk(nown)?|none|null|missing|n\.?a\.?|not \w+|-\d+", re.IGNORECASE)
MAY_BE_NO_ONE = re.compile(r"\D*|0+|9{2,}")


def typed_once(frame: pd.DataFrame, target: str, settings: Settings) -> list[str]:
    """An identifier that only the first row of each block holds, and then the columns that are typed with it."""
    is_typed = frame.notna()
    has_blanks = frame.columns[is_typed.iloc[0] & (is_typed.mean() <= 1 - FEWEST_BLANK)]
    free = has_blanks.difference([target, *given_features(settings)], sort=False)
    for name in sorted(free.tolist(), key=lambda name: not _is_named(name, settings.group))[:MOST_TRIED]:
        if _heads_blocks(frame, name, target, _is_named(name, settings.group)):
            return [name, *(other for other in has_blanks.drop(name) if is_typed[other].equals(is_typed[name]))]
    return []


def _heads_blocks(frame: pd.DataFrame, name: str, target: str, is_named: bool) -> bool:
    typed = frame[name].dropna()
    is_identifier = is_named or typed.dtype.kind == "O" or (is_whole(typed) and is_code(typed))
    # What is measured at the first visit only has the same blanks, but does not open the table.
    if len(typed) < FEWEST_BLOCKS or not (typed.is_unique and is_identifier and (is_named or name == frame.columns[0])):
        return False
    codes, outcome = frame[name].notna().cumsum().to_numpy() - 1, ordered_codes(frame[target])[:, None].astype(float)
    likeness = Groups.of(codes, frame.drop(columns=[name, target]), outcome, np.zeros_like(codes)).likeness
    # In a file that is sorted by the outcome, any blocks would keep it.
    keeps = np.count_nonzero(np.diff(outcome[:, 0])) >= FEWEST_CHANGES and keeps_outcome(outcome, codes)
    is_regular = len(np.unique(np.bincount(codes))) == 1
    return likeness.is_clear or keeps or (is_named and (is_regular or likeness.z >= SURELY))


def filled_down(table: RawTable, columns: list[str]) -> RawTable:
    """The first of the columns is the identifier."""
    if not columns or columns[0] not in table.frame:
        return table
    blocks = table.frame[columns[0]].notna().cumsum()
    filled = table.frame[table.frame.columns.intersection(columns)].groupby(blocks).ffill()
    note = f"Typed once for each block of rows, and so filled down: {listed(map(quoted, columns), 4)} (--drop)."
    return replace(table, frame=with_columns(table.frame, dict(filled.items())), notes=[*table.notes, note])


def _is_named(name: str, group: str | None) -> bool:
    return name == group or names.names_subject(name) or names.names_record(name)


def without_placeholders(identifiers: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    masks = {name: column.isin(found) for name, column in identifiers.items() if (found := placeholders(column))}
    notes = [
        f"{quoted(name)} holds a placeholder in {counted(int(mask.sum()), 'row')}, which are not taken for one "
        "subject. If they are one, give them an identifier like the others."
        for name, mask in masks.items()
    ]
    return with_columns(identifiers, {name: identifiers[name].mask(mask) for name, mask in masks.items()}), notes


def placeholders(column: pd.Series) -> list[object]:
    """The values of an identifier that name no one: a dash or 'unknown', and 0 or a word if it stands out."""
    counts = column.value_counts()
    commonest = {value: label_text(value) for value in counts.index[counts > 1][:VALUES_READ].tolist()}
    blank = [value for value, text in commonest.items() if NO_ONE.fullmatch(text)]
    doubtful = [value for value, text in commonest.items() if MAY_BE_NO_ONE.fullmatch(text) and value not in blank]
    others = counts.drop(blank + doubtful)
    # Where many match, as names and signed hashes do, that is just how the identifiers are written.
    found = blank if len(blank) < FEWEST_BLOCKS < len(counts) else []
    if len(doubtful) >= FEWEST_BLOCKS or len(others) <= FEWEST_BLOCKS:
        return found
    is_apart = column.dtype.kind in "iuf" and others.index.min() >= FIRST_APART
    limit = max(FEWEST_BLOCKS, STANDS_OUT * others.max())
    return found + [value for value in doubtful if counts.loc[value] > limit or (value == 0 and is_apart)]
