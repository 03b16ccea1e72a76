"""Cells that are missing without being empty: those the user declares, R's NA, and words where values belong."""

import logging
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.dataset.dates import holds_dates
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.cells import FEW_NUMBERS, MOST_CODES, Cells, as_text, number, retyped, text_columns
from reportgen.io.table import with_columns
from reportgen.results import counted, listed, quoted
from reportgen.settings import Settings

STRAY_SHARE = 0.05  # Judgement: more words among numbers are no slip, and reading them as missing could bias.
FEWEST_TO_RECUR = 3  # Judgement: a word in so many rows is meant.
ROWS_READ = 200  # Budget.
WITH_UNIT = re.compile(r"-?\d+(?:[.,]\d+ ?| |(?=[kmµμc]?[gm]$|m[lL]$|°))[^\W\d_]?[A-Za-zµμ°/]{1,7}[23²³]?")
MOST_DESCRIBED = 12  # Layout: untidy columns that a message gives an example of; the rest are only named.
NULLS = ["NA", "NULL"]
NO_LABEL = re.compile(
    r"missing(?: ?:.*| data| value)?|unknown|unk|unavailable|unspecified|unreported|unlabell?ed|restricted access"
    r"|no (?:data|answer|information)|don.?t know|n[./] ?a|not (?:applicable|available|provided|collected|reported"
    r"|recorded|known|specified|stated|given|determined|assessed|evaluated|measured|tested|done)"
)
"""What registries and forms write for want of a value. Among features these stay categories."""
log = logging.getLogger("reportgen")


class Untidiness(NamedTuple):
    holds: str
    remedy: str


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
            blanked = retyped(columns.loc[:, touched].mask(hit[:, touched]), columns.loc[:, touched], labels)
            frame = with_columns(frame, dict(blanked.items()))
    return frame


def without_nulls(
    frame: pd.DataFrame, target: str, settings: Settings, like: pd.DataFrame | None
) -> tuple[pd.DataFrame, list[str]]:
    """NA among words is missing, but not among codes such as EU and AS, nor as a class of some size.

    In held-out rows it is whatever it was in the training rows, `like`.
    """
    frame, notes = _without_absent_labels(frame, target, settings, like)
    text = text_columns(frame)
    cells = Cells.of(frame[text])
    nulls = np.isin(cells.texts, NULLS)
    blanked: dict[str, Labels | pd.Series] = {}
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


def _without_absent_labels(
    frame: pd.DataFrame, target: str, settings: Settings, like: pd.DataFrame | None
) -> tuple[pd.DataFrame, list[str]]:
    """'Not provided' is no outcome, unless it is one of only two or the options say so."""
    if frame[target].dtype.kind != "O":
        return frame, []
    text = as_text(frame[target])
    levels = text.dropna().unique().tolist()
    absent = [level for level in levels if NO_LABEL.fullmatch(re.sub(r"[\s_-]+", " ", level.lower()).strip("[]()<>. "))]
    if like is not None:
        absent = [level for level in absent if level not in set(like[target])]
    elif len(levels) - len(absent) < 2 or target in settings.categorical or set(absent) & set(settings.positive):
        absent = []
    if not absent:
        return frame, []
    log.warning("Read as missing in '%s': %s.", target, listed(f"'{level}'" for level in absent))
    blanked = retyped(text.mask(text.isin(absent)).to_frame(), frame[[target]], [target])
    note = f"Words that mean “no value” are not read as classes of {quoted(target)} (--categorical)."
    return with_columns(frame, dict(blanked.items())), [note]


def _are_codes(levels: set[str]) -> bool:
    return all(len(level) == 2 and level.isalpha() and level.isupper() and len(set(level)) == 2 for level in levels)


def without_strays(frame: pd.DataFrame, columns: list[str], are_numeric: bool) -> tuple[pd.DataFrame, list[str]]:
    """Those of the columns that are numbers but for a few words, as numbers. `are_numeric` says that they all are."""
    columns = text_columns(frame[columns])
    untidy = {} if are_numeric else _compound_cells(frame.iloc[:ROWS_READ][columns])
    if not are_numeric:
        columns = [name for name in columns if name not in untidy]
        sample = Cells.of(frame.iloc[:: max(1, len(frame) // ROWS_READ)][columns])
        columns = [name for name, codes in zip(columns, sample.codes, strict=True) if _numbers(sample, codes).any()]
    cells = Cells.of(frame[columns])
    numbers: dict[str, Floats] = {}
    places = []
    for name, codes in zip(columns, cells.codes, strict=True):
        values = cells.numbers["."][codes]
        is_word = np.isnan(values) & ~cells.may_be_missing[codes]
        words, rows = cells.texts[codes[is_word]], frame.index[is_word]
        if not len(words):
            # Held-out digits that are stored as text follow the training rows.
            numbers |= {name: values} if are_numeric else {}
            continue
        is_slip = len(words) <= max(1, STRAY_SHARE * np.count_nonzero(~cells.may_be_missing[codes]))
        if not are_numeric and not _is_measurement(values[~np.isnan(values)], words, is_slip):
            continue
        if not is_slip:
            untidy[name] = _words_among_numbers(words, rows[0])
            continue
        numbers[name] = values
        places.append(f"{quoted(name)} (row{'s' if len(rows) > 1 else ''} {listed(map(str, rows), 4)})")
        if len(places) <= FEW_NUMBERS:
            log.warning("'%s' in row %s of '%s' is read as missing.", words[0], rows[0], name)
    if untidy:
        raise _untidy_error(untidy)
    note = f"Words among numbers are read as missing in {listed(places, 4)} (--categorical)."
    return with_columns(frame, numbers), [note] if places else []


def _words_among_numbers(words: Labels, row: int) -> Untidiness:
    first = f"first '{words[0]}' in row {row}"
    if all(word.startswith(("<", ">", "≤", "≥")) for word in words):
        remedy = "replace values past a limit with a number, such as half the limit"
        return Untidiness(f"{counted(len(words), 'value')} past a detection limit, {first}", remedy)
    return Untidiness(f"numbers, but also {counted(len(words), 'word')}, {first}", "correct the words")


def _compound_cells(frame: pd.DataFrame) -> dict[str, Untidiness]:
    """Measurements typed with their unit, or in pairs, would pass for identifiers or for a crowd of categories."""
    untidy = {}
    for name, column in zip(frame.columns.tolist(), frame.to_numpy(dtype=object, na_value="").T, strict=True):
        cells = set(column) - {""}
        if len(cells) > FEW_NUMBERS and not holds_dates(frame[name]):
            if all(re.fullmatch(r"\d{2,3}/\d{2,3}", cell) for cell in cells) and not names.names_any_identifier(name):
                untidy[name] = Untidiness(f"two numbers in a cell, such as '{min(cells)}'", "give each number a column")
            found = [cell for cell in sorted(cells) if WITH_UNIT.fullmatch(cell)]
            if len(found) > max(FEW_NUMBERS, len(cells) / 2):
                untidy[name] = Untidiness(f"numbers with a unit, such as '{found[0]}'", "remove the units")
    return untidy


def _untidy_error(untidy: dict[str, Untidiness]) -> InputError:
    """All of them at once, so that one round of corrections is enough."""
    columns = [f"'{name}'" for name in untidy]
    faults = [f"{name} holds {found.holds}" for name, found in zip(columns, untidy.values(), strict=True)]
    if len(faults) > MOST_DESCRIBED:
        faults[MOST_DESCRIBED:] = [f"also {', '.join(columns[MOST_DESCRIBED:])}"]
    lead = f"{len(untidy):,} columns are untidy: " if len(untidy) > 1 else ""
    remedies = "; ".join(dict.fromkeys(found.remedy for found in untidy.values())).capitalize()
    options = "give --missing WORD, --categorical COL or --drop COL"
    return InputError(f"{lead}{'; '.join(faults)}. {remedies}; or {options}.")


def _numbers(cells: Cells, codes: Labels) -> Labels:
    return np.asarray(~np.isnan(cells.numbers["."][codes]))


def _is_measurement(numbers: Labels, words: Labels, is_slip: bool) -> bool:
    distinct, spellings = len(np.unique(numbers)), len(set(words))
    if distinct <= MOST_CODES and (np.floor(numbers) == numbers).all():
        return is_slip and distinct > 1 and len(words) < FEWEST_TO_RECUR * spellings
    # Many different words make it a column of codes, such as tickets or diagnoses.
    return distinct > spellings and (spellings <= FEW_NUMBERS or all(word[0] in "<>≤≥" for word in words))
