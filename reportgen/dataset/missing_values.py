"""Cells that are missing without being empty: those the user declares, R's NA, and stray words among numbers."""

import logging
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from reportgen.arrays import Labels
from reportgen.dataset.dates import holds_dates
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.cells import FEW_NUMBERS, Cells, number, text_columns, typed
from reportgen.io.table import with_columns
from reportgen.results import counted, listed, quoted

STRAY_SHARE = 0.05  # Judgement: more words among numbers are no slip, and reading them as missing could bias.
MOST_CODES = 30  # Judgement: so few whole numbers beside recurring words are categories, as 1 to 22 and X are.
FEWEST_TO_RECUR = 3  # Judgement: a word in so many rows is meant.
ROWS_READ = 200  # Budget.
WITH_UNIT = re.compile(r"-?\d+(?:[.,]\d+ ?| |(?=[kmµμc]?[gm]$|m[lL]$|°))[^\W\d_]?[A-Za-zµμ°/]{1,7}[23²³]?")
NULLS = ["NA", "NULL"]
log = logging.getLogger("reportgen")


def without_declared(frame: pd.DataFrame, tokens: Collection[str], labels: Collection[str]) -> pd.DataFrame:
    """Apply --missing TOKEN and --missing COL=TOKEN. A bare 0 spares `labels`, where it is a class or a name."""
    for token in tokens:
        name, _, own = token.rpartition("=")
        if name.strip("<>!=") and name not in frame.columns:
            raise unknown("column", name, frame.columns.tolist())
        if name in frame.columns:
            token, part = own, frame[[name]]
        else:
            part = frame.drop(columns=list(labels), errors="ignore") if number(token, ".") == 0 else frame
        numeric = part.select_dtypes("number")
        other = part.drop(columns=numeric.columns)
        hits = numeric.to_numpy(dtype=float) == number(token, "."), other.astype(object).to_numpy() == token.strip()
        for columns, hit in zip((numeric, other), hits, strict=True):
            touched = hit.any(axis=0)
            blanked = typed(columns.loc[:, touched].mask(hit[:, touched]), ".", labels)
            frame = with_columns(frame, dict(blanked.items()))
    return frame


def without_nulls(frame: pd.DataFrame, target: str, like: pd.DataFrame | None = None) -> tuple[pd.DataFrame, list[str]]:
    """NA among words is missing, but not among codes such as EU and AS, nor as a class of some size.

    In held-out rows it is whatever it was in the training rows, `like`.
    """
    text = text_columns(frame)
    cells = Cells.of(frame[text])
    nulls = np.isin(cells.texts, NULLS)
    blanked: dict[str, Labels | pd.Series] = {}
    notes = []
    for name, codes in zip(text, cells.codes, strict=True):
        if not (is_null := nulls[codes]).any():
            continue
        levels = set(cells.texts[np.unique(codes[~is_null])]) - {""}
        if like is not None:
            is_level = name in like.columns and like[name].isin(NULLS).any()
            blanked |= {} if is_level else {name: frame[name].mask(is_null)}
        elif name == target and is_null.sum() >= FEWEST_TO_RECUR and set(map(str.lower, levels)) != {"yes", "no"}:
            token = cells.texts[codes[is_null][0]]
            notes.append(f"{quoted(token)} is read as a class; if it marks a missing label, give --missing {token}.")
        elif name == target or not _are_codes(levels):
            blanked[name] = np.where(is_null | (codes < 0), np.nan, cells.texts[codes])
    return with_columns(frame, blanked), notes


def _are_codes(levels: set[str]) -> bool:
    return all(len(level) == 2 and level.isalpha() and level.isupper() and len(set(level)) == 2 for level in levels)


def without_strays(frame: pd.DataFrame, columns: list[str], are_numeric: bool) -> tuple[pd.DataFrame, list[str]]:
    """Those of the columns that are numbers but for a few words, as numbers. `are_numeric` says that they all are."""
    columns = text_columns(frame[columns])
    if not are_numeric:
        _check_units(frame.iloc[:ROWS_READ][columns])
        sample = Cells.of(frame.iloc[:: max(1, len(frame) // ROWS_READ)][columns])
        columns = [name for name, codes in zip(columns, sample.codes, strict=True) if _numbers(sample, codes).any()]
    cells = Cells.of(frame[columns])
    numbers, places = {}, []
    for name, codes in zip(columns, cells.codes, strict=True):
        values = cells.numbers["."][codes]
        is_word = np.isnan(values) & ~cells.may_be_missing[codes]
        words, rows = cells.texts[codes[is_word]], frame.index[is_word]
        if not len(words):
            continue
        is_slip = len(words) <= max(1, STRAY_SHARE * np.count_nonzero(~cells.may_be_missing[codes]))
        if not are_numeric and not _is_measurement(values[~np.isnan(values)], words, is_slip):
            continue
        if not is_slip and all(word.startswith(("<", ">", "≤", "≥")) for word in words):
            raise InputError(
                f"'{name}' holds {counted(len(words), 'value')} past a detection limit, first '{words[0]}' in row "
                f"{rows[0]}. Replace them with a number, such as half the limit, or give --drop '{name}'."
            )
        if not is_slip:
            raise InputError(
                f"'{name}' holds numbers, but also {counted(len(words), 'word')}, first '{words[0]}' in row {rows[0]}. "
                f"Correct them, or give --missing '{words[0]}', --categorical '{name}' or --drop '{name}'."
            )
        numbers[name] = values
        places.append(f"{quoted(name)} (row{'s' if len(rows) > 1 else ''} {listed(map(str, rows), 4)})")
        if len(places) <= FEW_NUMBERS:
            log.warning("'%s' in row %s of '%s' is read as missing.", words[0], rows[0], name)
    note = f"Words among numbers are read as missing in {listed(places, 4)} (--categorical)."
    return with_columns(frame, numbers), [note] if places else []


def _check_units(frame: pd.DataFrame) -> None:
    """Measurements typed with their unit would pass for identifiers or for a crowd of categories."""
    for name, column in zip(frame.columns.tolist(), frame.to_numpy(dtype=object, na_value="").T, strict=True):
        cells = set(column) - {""}
        if len(cells) > FEW_NUMBERS and not holds_dates(frame[name]):
            if all(re.fullmatch(r"\d{2,3}/\d{2,3}", cell) for cell in cells) and not names.names_any_identifier(name):
                raise InputError(
                    f"'{name}' holds two numbers in a cell, such as '{min(cells)}'. Give each a column of its own, or "
                    f"give --drop '{name}'."
                )
            found = [cell for cell in sorted(cells) if WITH_UNIT.fullmatch(cell)]
            if len(found) > max(FEW_NUMBERS, len(cells) / 2):
                raise InputError(
                    f"'{name}' holds numbers with a unit, such as '{found[0]}'. Remove the units, or give "
                    f"--categorical '{name}' or --drop '{name}'."
                )


def _numbers(cells: Cells, codes: Labels) -> Labels:
    return np.asarray(~np.isnan(cells.numbers["."][codes]))


def _is_measurement(numbers: Labels, words: Labels, is_slip: bool) -> bool:
    distinct, spellings = len(np.unique(numbers)), len(set(words))
    if distinct <= MOST_CODES and (np.floor(numbers) == numbers).all():
        return is_slip and distinct > 1 and len(words) < FEWEST_TO_RECUR * spellings
    # Many different words make it a column of codes, such as tickets or diagnoses.
    return distinct > spellings and (spellings <= FEW_NUMBERS or all(word[0] in "<>≤≥" for word in words))
