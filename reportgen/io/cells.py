"""What cells of text stand for: numbers however they are written, true and false, or nothing."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io.table import with_columns

MISSING = {"", "?", "N/A", "n/a", "NaN", "nan", "NAN", "NaT", "<NA>", "\\N"}
MISSING |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "#NV", "#WERT!", "#ZAHL!", "#VALEUR!", "#NOMBRE!"}
MISSING_AMONG_NUMBERS = {"na", "n.a.", "null", "missing", ".", "-", "--", "–", "—"}
"""In any case of letters. Among words each of these may be a category."""
FEW_NUMBERS = 10  # Judgement: beside so few distinct numbers, 'None' may be a level of a scale.
MOST_CODES = 30  # Judgement: so few distinct numbers may be the codes of categories, as 1 to 22 beside X are.
EXACT_BELOW = 2**53  # Literature: an IEEE 754 double holds every whole number below this.

_PLAIN = re.compile(r"(?:-?\d+(?:\.\d+)?)?")
_ORNAMENTS = re.compile(r"[%$€£]|(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|(\d+[.,][\d.,]+|\d{3,})-")
"""As accounts write them. A bare 3- is more likely a grade."""
_WRITTEN_WITH = {
    mark: re.compile(rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\{other}\d{{3}})+)(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}
PADDED = re.compile(r"0\d+|\d{16,}")  # Digits that a number would not keep.


def number(text: str, mark: str) -> float:
    """The number that the text spells with this decimal mark, or NaN."""
    text = _ORNAMENTS.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-").strip()
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if _WRITTEN_WITH[mark].fullmatch(text):
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    return float(text) if text.lower() in ("inf", "+inf", "-inf", "infinity", "-infinity") else np.nan


def is_number(text: str) -> bool:
    return any(not np.isnan(number(text, mark)) for mark in ".,")


def is_word(text: str) -> bool:
    return not (text in MISSING or text.lower() in MISSING_AMONG_NUMBERS or text == "None" or is_number(text))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers. 1,234 is one under both."""
    lead = sum(int(np.isnan(number(cell, ","))) - int(np.isnan(number(cell, "."))) for cell in set(cells))
    return None if lead == 0 else "." if lead > 0 else ","


def label_text(label: object) -> str:
    """1.0 as '1': a missing cell turns a column of whole numbers into floats."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def tidy(text: str) -> str:
    """Without the differences that cannot be seen: spaces at the ends, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text).strip()


def plainly_spelled(label: str) -> str:
    """Without differences of case, width or spacing, or a full stop. Case does tell genotypes apart: A, Aa, AA."""
    label = unicodedata.normalize("NFKC", label)
    is_genetic = re.fullmatch(r"(?i)([^ynmf])\1?|(.)\2", label)
    return label if is_genetic else re.sub(r"[\s_]|\.$", "", label.casefold())


def as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column
    codes, distinct = pd.factorize(column)
    texts = np.array([*map(label_text, distinct.tolist()), np.nan], dtype=object)
    return pd.Series(texts[codes], index=column.index, name=column.name)


def text_columns(frame: pd.DataFrame) -> list[Any]:
    types = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    return [name for name, dtype in types if dtype.kind in "OUS" and not isinstance(dtype, pd.CategoricalDtype)]


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns of text as codes of their distinct cells, so that each is read once however wide the table."""

    codes: Integers  # A row for each column. An empty cell's code is -1, which is the last of the texts.
    texts: Labels

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        cells = frame.to_numpy(dtype=object).T.ravel()
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:
            raise InputError("Some cells hold lists or other objects. Give each value a column of its own.") from None
        if any(isinstance(cell, int | float) and cell in (0, 1) for cell in distinct):
            # Python takes True for 1, so one column's would be spelled as another's.
            codes, distinct = pd.factorize(np.where(codes < 0, np.nan, np.frompyfunc(label_text, 1, 1)(cells)))
        texts = np.array([*(tidy(label_text(cell)) for cell in distinct), ""], dtype=object)
        return cls(codes.reshape(frame.shape[::-1]), texts)

    def text_of(self, codes: Integers) -> Labels:
        return np.where(self.is_missing[codes], np.nan, self.texts[codes])

    @cached_property
    def is_missing(self) -> Labels:
        return np.array([text in MISSING for text in self.texts])

    @cached_property
    def lowered(self) -> Labels:
        return np.array([text.lower() for text in self.texts], dtype=object)

    @cached_property
    def may_be_missing(self) -> Labels:
        return np.array([text in MISSING or text.lower() in MISSING_AMONG_NUMBERS for text in self.texts])

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """Each text's value under each decimal mark."""
        plain = np.asarray(pd.to_numeric(self.texts, errors="coerce"), dtype=float)
        numbers = {".": plain.copy(), ",": plain.copy()}
        for code, text in enumerate(self.texts):
            if np.isnan(plain[code]) and not text[:1].isalpha():
                numbers["."][code], numbers[","][code] = number(text, "."), number(text, ",")
            elif "." in text:
                numbers[","][code] = number(text, ",") if text[-4:-3] == "." else np.nan
        return numbers


def typed(
    frame: pd.DataFrame, decimal: str | None = None, labels: Collection[str] = (), strings: Collection[str] = ()
) -> pd.DataFrame:
    """Text columns as numbers or truth values wherever that loses nothing, and otherwise as tidy text.

    In `labels`, and in columns that look like identifiers, 007 is not 7. `strings` stay text whatever they hold.
    """
    text, strings = text_columns(frame), set(strings)
    cells = Cells.of(frame[text])
    columns = {
        name: cells.text_of(codes) if name in strings else _typed(name, codes, cells, decimal, labels)
        for name, codes in zip(text, cells.codes, strict=True)
    }
    return with_columns(frame, columns)


def retyped(part: pd.DataFrame, whole: pd.DataFrame, labels: Collection[str]) -> pd.DataFrame:
    """Some cells of a typed table, typed afresh, so that a word in the others does not make text of their numbers."""
    return typed(part, ".", labels, digit_strings(whole))


def digit_strings(frame: pd.DataFrame) -> list[Any]:
    """The columns of text that hold only digits, or a few codes like 250.1. Only on purpose are those text."""
    return [name for name in text_columns(frame) if _are_digits(frame[name])]


def _are_digits(column: pd.Series) -> bool:
    if not all(_PLAIN.fullmatch(cell) if isinstance(cell, str) else pd.isna(cell) is True for cell in column.array):
        return False
    distinct = set(column.dropna()) - {""}
    has_points = any("." in cell for cell in distinct)
    return bool(distinct) and (not has_points or len(distinct) <= min(MOST_CODES, len(column) / 2))


def _typed(name: str, codes: Integers, cells: Cells, decimal: str | None, labels: Collection[str]) -> Labels:
    used = pd.unique(codes)
    filled = used[~cells.may_be_missing[used]]
    texts = cells.text_of(codes)
    if 0 < len(filled) <= 6 and set(cells.lowered[filled]) <= {"true", "false"}:
        truths, gaps = cells.lowered[codes] == "true", cells.may_be_missing[codes]
        return np.where(gaps, np.nan, truths.astype(str).astype(object)) if gaps.any() else truths
    counts = {mark: np.count_nonzero(~np.isnan(numbers[filled])) for mark, numbers in cells.numbers.items()}
    if decimal == "." and counts[","] > counts["."]:
        if (np.abs(cells.numbers[","][filled]) > np.abs(cells.numbers["."][filled])).any():
            # Where the file has decimal points, a stray 1,5 does not make a thousand of 1.005.
            del counts[","]
        elif counts[","] <= FEW_NUMBERS:
            # And a few values such as 1,2 and 2,3 are more likely lists of codes.
            return texts
    found = max(counts.values())
    if not found:
        return texts if len(filled) or np.count_nonzero(~cells.is_missing[used]) > 1 else np.full(len(codes), np.nan)
    is_label = name in labels or names.names_any_identifier(name) or len(filled) > len(codes) / 2
    if is_label and _is_padded(cells.texts[filled]):
        return texts

    marks = [mark for mark, count in counts.items() if count == found]
    numbers = cells.numbers[decimal if decimal in marks else marks[0]]
    if decimal is None and len(marks) > 1:
        _check_unambiguous(name, codes, cells)
    words = set(cells.texts[filled[np.isnan(numbers[filled])]])
    values = numbers[codes]
    if names.names_any_identifier(name) and len(np.unique(numbers[filled])) < len(set(cells.texts[filled])):
        # Subjects 1.1 and 1.10 are two.
        return texts
    if words <= ({"None"} if found > FEW_NUMBERS else set()):
        is_whole = (np.abs(values) < EXACT_BELOW).all() and (values % 1 == 0).all()
        return values.astype(np.int64) if is_whole else values
    if found > len(words):
        # Whatever is decided about the words, the numbers must no longer depend on the file's spelling.
        respelled = ~np.isnan(values) & ~np.array([text.isdigit() for text in cells.texts[codes]])
        texts[respelled] = [label_text(value) for value in values[respelled].tolist()]
    return texts


def _is_padded(texts: Labels) -> bool:
    return all(text.isalnum() for text in texts) and any(PADDED.fullmatch(text) for text in texts)


def _check_unambiguous(name: str, codes: Integers, cells: Cells) -> None:
    for row in np.flatnonzero(np.abs(cells.numbers["."][codes]) > np.abs(cells.numbers[","][codes]))[:1]:
        raise InputError(
            f"Cannot tell whether the comma in '{cells.texts[codes[row]]}' (column '{name}', row {row + 1}) marks "
            "decimals or thousands. Save the table with decimal points and no thousands separators."
        )
