"""CSV, TSV and their kin. The first lines give the layout, and pandas' fast parser reads the rest."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO, TextIOWrapper
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io import limits
from reportgen.io.cells import MISSING, PADDED, decimal_mark, is_number, is_word, text_columns, tidy
from reportgen.io.footer import without_footer
from reportgen.io.header import CELLS_READ, Header, Row, extent, find_header, places_read
from reportgen.io.options import ReadOptions
from reportgen.io.table import RawTable
from reportgen.results import counted

SEPARATORS = ("\t", ";", ",", "|", " ")  # On a tie the earlier wins: commas also mark decimals.
MOST_LINES = 300  # Budget: lines from which the layout is told.
FEWEST_LINES = 20  # Judgement: the same, however long they are.
HEAD_SIZE = 200_000  # Budget: characters in those lines.
WIDE = 1_000  # Budget: from so many columns, pandas is faster without its low-memory mode.


def read_delimited(
    data: bytes, options: ReadOptions, separator: str | None = None, decimal: str | None = None
) -> RawTable:
    """`data` is UTF-8. The separator and the decimal mark are inferred, unless the format fixes them."""
    # A cell may hold a whole genome.
    csv.field_size_limit(limits.MOST_BYTES)
    head = _head(data)
    if not any(line.strip(" \r\n\t,;") for line in head):
        raise InputError("it is empty")
    separator = separator or separator_of(data)
    ends, rows = zip(*((end, list(map(str.strip, row))) for end, row in _records(head, separator)), strict=True)
    header = find_header(list(rows), options.named, options.is_transposed)
    lines_above = ends[header.start - 1] if header.start else 0
    body = [row for row in rows[header.start :] if any(row)]
    if not body:
        raise InputError("it has no rows")
    sample = [row[place] for place in places_read(header.width) for row in body[:CELLS_READ] if place < len(row)]
    decimal = decimal or decimal_mark(sample) or ("." if separator == "," else None)
    if decimal is None:
        _check_dots(body, header)
    text = BodyText(data, len("".join(head[:lines_above]).encode()), lines_above, separator, decimal, header.width)
    limits.check_cells(text.line_count, header.width, "it")

    # R quotes all text, so there a bare NA is never a category.
    quotes_text = any(map(is_word, re.findall(r'"(\w+)"', "".join(head[lines_above:])[:HEAD_SIZE])))
    may_name_a_level = b'"NA"' in data if quotes_text else b"NA" in data
    frame = text.read(_verbatim(header, body, options.named), max(map(len, body)), may_name_a_level)
    frame, footer = without_footer(frame, header.names)
    text.check(frame)
    return RawTable(_named(frame, header.names), _notes(header, footer), decimal=decimal)


def separator_of(data: bytes) -> str:
    return max(SEPARATORS, key=partial(_fit, _head(data)))


def _lines(data: bytes, start: int = 0) -> TextIOWrapper:
    file = BytesIO(data)
    file.seek(start)
    return TextIOWrapper(file, encoding="utf-8", newline="")


def _head(data: bytes) -> list[str]:
    lines, size = [], 0
    for line in _lines(data):
        lines.append(line)
        size += len(line)
        if len(lines) == MOST_LINES or (len(lines) >= FEWEST_LINES and size > HEAD_SIZE):
            break
    return lines


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
    """Each row, after the number of its last line."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    end = 0
    try:
        for row in reader:
            end = reader.line_num
            yield end, row
    except csv.Error:
        raise InputError(f"a quotation mark on line {end + 1:,} is not closed") from None


def _fit(head: list[str], separator: str) -> float:
    """High when the separator cuts the lines into equally many cells that hold no other separator."""
    if not any(separator in line for line in head):
        return 0
    try:
        rows = [row for _, row in _records(head, separator) if row]
    except InputError:
        return 0
    width, count = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0] if rows else (0, 0)
    cells = [cell.strip() for row in rows[-20:] for cell in row[:20] if cell.strip()]
    whole = sum(is_number(cell) or not set(cell) & set("\t;,|") for cell in cells) / max(1, len(cells))
    even = (count + sum(len(row) in (width, width - 1) and len(row) > 1 for row in rows[: len(rows) // 2])) / len(rows)
    return (width > 1) * (even + whole - 0.5 * (separator == " "))


def _check_dots(body: list[Row], header: Header) -> None:
    """987 beside 1.234, in a file that shows no decimal mark, is how much of Europe writes whole numbers."""
    for place in places_read(header.width):
        cells = [row[place] for row in body if place < len(row)]
        dotted = [cell for cell in cells if "." in cell]
        is_grouped = bool(dotted) and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in dotted)
        if is_grouped and any(re.fullmatch(r"-?\d{3}", cell) for cell in cells):
            raise InputError(
                f"the dot in '{dotted[0]}' (column {place + 1}) may mark decimals or thousands. Save the table without "
                "thousands separators"
            )


def _verbatim(header: Header, body: list[Row], named: set[str]) -> list[int]:
    """The columns in which 007 may not be 7."""
    column_names = header.names or [str(place + 1) for place in range(header.width)]
    verbatim = []
    for place in {*places_read(header.width), *(place for place, name in enumerate(column_names) if name in named)}:
        cells = [row[place] for row in body if place < len(row)]
        is_label = column_names[place] in named or names.names_any_identifier(column_names[place])
        # Below the rows that were looked at, a label may yet be padded.
        if any(map(PADDED.fullmatch, cells)) or (is_label and not any(map(is_word, cells))):
            verbatim.append(place)
    return verbatim


@dataclass(frozen=True)
class BodyText:
    """The rows below the header."""

    data: bytes
    start: int
    lines_above: int
    separator: str
    decimal: str | None
    width: int

    @cached_property
    def line_count(self) -> int:
        ending = b"\n" if b"\n" in self.data else b"\r"
        return self.data.count(ending, self.start) + (not self.data.endswith(ending))

    def read(self, verbatim: list[int], longest: int, may_name_a_level: bool) -> pd.DataFrame:
        options: dict[str, Any] = {"na_values": [*MISSING, "NA"], "dtype": dict.fromkeys(verbatim, str) or None}
        try:
            frame = self._parse(max(longest, self.width), **options)
        except pd.errors.ParserError:
            self._check_lines(allow_short=True)
            frame = self._parse(self.width, usecols=range(self.width), **options)
        if frame.iloc[:, self.width :].notna().any(axis=None):
            self._check_lines(allow_short=True)
        frame = frame.iloc[:, : self.width]
        # Read again as they stand: columns that may have lost a level called NA, or that turned to text midway.
        text = frame[text_columns(frame)]
        is_mixed = np.array(["mixed" in pd.api.types.infer_dtype(cells) for _, cells in text.items()], dtype=bool)
        again = text.columns[is_mixed | (may_name_a_level and text.isna().any().to_numpy())].tolist()
        if not again:
            return frame
        texts = self._parse(max(longest, self.width), usecols=again, dtype=str, na_values=[""])
        return pd.concat([frame.drop(columns=again), texts], axis=1)[frame.columns]

    def _parse(self, width: int, **options: Any) -> pd.DataFrame:
        file = BytesIO(self.data)
        file.seek(self.start)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame: pd.DataFrame = pd.read_csv(
                file,
                sep=r"\s+" if self.separator == " " else self.separator,
                decimal="," if self.decimal == "," != self.separator else ".",
                header=None,
                names=range(width),
                index_col=False,
                skipinitialspace=True,
                keep_default_na=False,
                low_memory=width < WIDE,
                **options,
            )
        # Copying gathers the columns into one block for each type, which speeds up all later work on a wide table.
        return frame.copy() if width >= WIDE else frame

    def check(self, frame: pd.DataFrame) -> None:
        """pandas pads a short line, and lets a stray quotation mark swallow others, without a word."""
        if frame.iloc[:, -1].hasnans or (b'"' in self.data and len(frame) < self.line_count):
            self._check_lines(allow_short=False, rows=len(frame))

    def _check_lines(self, allow_short: bool, rows: int = -1) -> None:
        for end, row in _records(_lines(self.data), self.separator, strict=True):
            if end <= self.lines_above or not any(row):
                continue
            if rows == 0:
                break
            rows -= 1
            if extent(row) > self.width or (len(row) < self.width and not allow_short):
                raise InputError(f"line {end:,} has {counted(len(row), 'field')}, but the table has {self.width:,}")


def _named(frame: pd.DataFrame, header: Row | None) -> pd.DataFrame:
    if header is None:
        return frame.set_axis([str(place + 1) for place in range(frame.shape[1])], axis=1)
    kept = [bool(name) or bool(frame[place].notna().any()) for place, name in enumerate(header)]
    return frame.set_axis(list(map(tidy, header)), axis=1).loc[:, kept]


def _notes(header: Header, footer: int) -> list[str]:
    notes = {
        "The first row is data, not a header, so columns are numbered from 1.": header.names is None,
        f"Skipped as a title or notes: {counted(header.skipped, 'line')} above the data.": header.skipped,
        f"Skipped as totals or notes: {counted(footer, 'line')} below the data.": footer,
    }
    return [note for note, applies in notes.items() if applies]
