"""Where a table starts among the first lines of a file, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import TypeAlias

import numpy as np

from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io.cells import MISSING, is_number, is_word, number

Row: TypeAlias = list[str]

COLUMNS_READ = 40  # Budget: from each end of a wide table.
CELLS_READ = 25  # Budget: to tell a column of numbers.
MOSTLY = 0.8  # Judgement: the share of cells or columns that must agree.


@dataclass(frozen=True)
class Header:
    names: Row | None
    start: int  # The first row of data.
    width: int
    skipped: int  # Rows above it that are neither blank nor the header.


def filled(row: Row) -> int:
    return len(row) - row.count("")


def extent(row: Row) -> int:
    """The length without trailing separators."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def places_read(width: int) -> list[int]:
    return sorted({*range(min(width, COLUMNS_READ)), *range(max(0, width - COLUMNS_READ), width)})


@dataclass(frozen=True)
class DataRows:
    """Rows that are surely data, to compare the first ones with."""

    rows: list[Row]

    @cached_property
    def length(self) -> int:
        return Counter(map(len, self.rows)).most_common(1)[0][0]

    @cached_property
    def width(self) -> int:
        return max(extent(row) for row in self.rows if len(row) == self.length)

    @cached_property
    def columns(self) -> dict[int, list[str]]:
        whole = [row for row in self.rows if len(row) >= self.width]
        return {place: [row[place] for row in whole if row[place] not in MISSING] for place in places_read(self.width)}

    @cached_property
    def numeric(self) -> list[int]:
        return [place for place, cells in self.columns.items() if _are_numbers(cells[:: 1 + len(cells) // CELLS_READ])]

    def over_numbers(self, row: Row) -> Row:
        return [row[place] for place in self.numeric if place < len(row) and row[place]]

    def is_wordy(self, row: Row) -> bool:
        """Whether the row has words where the others have numbers."""
        cells = self.over_numbers(row)
        return sum(map(is_word, cells)) > len(cells) / 2

    def describes_columns(self, row: Row) -> bool:
        """Whether a row below the first line of words is another such, or gives units, and so is no sample."""
        if self.is_comment(row) and not any(map(is_number, row)):
            return True
        units = {cell for cell in self.over_numbers(row) if is_word(cell) or cell == "-"}
        if len(units) > 1 and self.is_wordy(row):
            return True
        return bool(units) and set(row) <= {"", *units}

    def is_comment(self, row: Row) -> bool:
        """Samples too may be named #1, #2 and so on."""
        return row[0].startswith("#") and row[0] not in MISSING and not any(own[0].startswith("#") for own in self.rows)

    @cached_property
    def usually_filled(self) -> float:
        return median(map(filled, self.rows))

    def is_full(self, row: Row) -> bool:
        is_remark = row[0].startswith("#") and len(row) != self.length
        return not is_remark and len(row) >= self.width - 1 and filled(row) >= (self.usually_filled + 0.5) // 2


def _are_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells)) and sum(map(is_word, cells)) <= (1 - MOSTLY) * len(cells)


def find_header(rows: list[Row], named: set[str], is_transposed: bool) -> Header:
    """`named` holds the columns that the options name. A transposed file's first row is always taken as its header."""
    places = [place for place, row in enumerate(rows) if any(row)]
    rows = [rows[place] for place in places]
    body = DataRows(rows[len(rows) // 2 :])
    top = _comments_above_header(rows, body, named)
    first = next((at for at in range(top, len(rows) - 1) if not _is_title(rows[at], rows[at + 1], body)), top)
    last = first
    while not is_transposed and last + 2 < len(rows) and body.describes_columns(rows[last + 1]):
        last += 1
    # Of several lines of words, the others are a title, group the columns or give their units.
    start = max(at for at in range(first, last + 1) if at == first or places[at] > places[at - 1] + 1)
    header = max(rows[start : last + 1], key=lambda row: _likeness_to_header(row, named))
    below = DataRows(rows[last + 1 :] or rows)
    if not (is_transposed or last > first or _is_header(header, below, named)):
        return Header(None, places[first], below.width, first)
    if len(header) == below.length - 1 and extent(header) == below.width - 1:
        header = _with_row_names(header, below)
    width = max(extent(header), below.width if len(header) >= below.width else 0)
    return Header(header[:width], places[last] + 1, width, last)


def _comments_above_header(rows: list[Row], body: DataRows, named: set[str]) -> int:
    """One line that starts with # and is as wide as the table may be its header. Several describe the header below."""
    count = next((at for at, row in enumerate(rows) if not body.is_comment(row)), 0)
    are_several = sum(map(body.is_full, rows[:count])) > 1 and count + 1 < len(rows)
    return count if are_several and _is_header(rows[count], DataRows(rows[count + 1 :]), named) else 0


def _likeness_to_header(row: Row, named: set[str]) -> tuple[int, bool, bool, bool]:
    has_corner = row[0] == "" and all(row[1:])
    lists_types = row[0].startswith("#") and len(set(row)) < len(row)
    return filled(row) + has_corner, not named.isdisjoint(row), not lists_types, row[0].count(" ") < 2


def _is_title(row: Row, following: Row, body: DataRows) -> bool:
    if extent(row) > body.width and len(row) > body.length and extent(following) < extent(row):
        return any(map(is_number, row[: body.width])) or body.is_wordy(following)
    if filled(row) == 1 and body.width > 1:
        return body.width > 2 or body.is_wordy(following) or not _are_distinct_names(body)
    return not body.is_full(row)


def _are_distinct_names(body: DataRows) -> bool:
    return len({row[0] for row in body.rows}) == len(body.rows)


def _with_row_names(header: Row, body: DataRows) -> Row:
    """R's write.table gives the column of row names no header."""
    if not _are_distinct_names(body):
        raise InputError(f"the header has {len(header)} fields, but the rows have {body.length}")
    return ["", *header]


def _is_header(row: Row, body: DataRows, named: set[str]) -> bool:
    if body.is_wordy(row) or len(row) == body.width - 1 == body.length - 1:
        return True
    words = {place: row[place] for place in body.columns if place < len(row) and is_word(row[place])}
    if any(word in body.columns[place] for place, word in words.items()) and body.numeric:
        return False
    own = {place: word for place, word in words.items() if word not in body.columns[place]}
    if any(word in named or names.names_outcome(word) or names.names_any_identifier(word) for word in own.values()):
        return True
    categories = [place for place in words if len(set(body.columns[place])) <= len(body.columns[place]) / 2]
    if not body.numeric:
        return sum(place in own for place in categories) >= MOSTLY * len(categories)
    return any(place not in body.numeric for place in categories) or _numbers_the_columns(row, body)


def _numbers_the_columns(row: Row, body: DataRows) -> bool:
    """0, 1, 2…, or wavelengths: even steps, which the row below does not take."""

    def takes_even_steps(cells: Row) -> bool:
        steps = np.diff([number(cell, ".") for cell in body.over_numbers(cells)[:COLUMNS_READ] if is_number(cell)])
        return len(steps) >= 2 and bool(steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.05))

    return takes_even_steps(row) and not any(map(takes_even_steps, body.rows[:10]))
