"""One column of a file, and the means to write the file again with other cells in it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from reportgen.io.cells import label_text, number, tidy


class UnwritableError(Exception):
    """The message says why, and holds nothing from the file."""


@dataclass(frozen=True, eq=False)
class StoredColumn:
    cells: Mapping[int, Any]  # As the file stores them, by the table's row, from 1.
    blank: Any
    write: Callable[[Mapping[int, Any]], bytes]  # The file's content, with these rows' cells replaced.
    spell: Callable[[Any], Any] | None = None  # The cell for a value that the file does not hold.

    @classmethod
    def of_list(cls, cells: list[Any], blank: Any, values: pd.Series, write: Callable[[list[Any]], bytes]) -> Any:
        """For formats with one cell for each row. Where the cells are codes, no new value can be spelled."""
        by_row = dict(enumerate(cells, start=1))
        are_values = all(by_row.get(row) == value for row, value in zip(values.index, values.tolist(), strict=True))
        spell = (lambda value: value) if are_values else None
        return cls(by_row, blank, lambda changed: write(list((by_row | dict(changed)).values())), spell)


def aligned(values: pd.Series, texts: Iterable[str]) -> dict[int, int] | None:
    """The place among the texts of each row's value. Others, such as a line of units, may lie between."""
    places, remaining = {}, enumerate(texts)
    for row, value in zip(values.index, values.tolist(), strict=True):
        place = next((place for place, text in remaining if _spells(text, value)), None)
        if place is None:
            return None
        places[row] = place
    return places


def _spells(text: str, value: Any) -> bool:
    written = label_text(value)
    if text == written or tidy(text).lower() == written.lower():
        return True
    return any(math.isclose(number(text, mark), number(written, "."), rel_tol=1e-12) for mark in ".,")


def spliced(text: str, spans: Mapping[int, tuple[int, int]], changed: Mapping[int, str]) -> str:
    """The text with the spans of some rows replaced. The rows are in the text's order."""
    parts, end = [], 0
    for row in sorted(changed):
        parts += [text[end : spans[row][0]], changed[row]]
        end = spans[row][1]
    return "".join([*parts, text[end:]])
