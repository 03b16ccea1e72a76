"""A column of a text file. Its cells are cut out and put back, so that every other character stays."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from reportgen.io import geo
from reportgen.io.cells import label_text, tidy
from reportgen.io.delimited import MOST_LINES, separator_of
from reportgen.io.reading import ARFF, encoding_of
from reportgen.io.rewriting.column import StoredColumn, aligned, spliced

Span = tuple[int, int]
MARKS = {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be", codecs.BOM_UTF8: "utf-8"}
MARKS |= {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Grid:
    """Where the lines and cells of a text lie. The csv module would give their content, but not their places."""

    def __init__(self, text: str, separator: str, quotes: str, start: int) -> None:
        self.text, self.quotes = text, quotes
        self.gap = r"[ \t]++" if separator == " " else re.escape(separator)
        stops = r" \t" if separator == " " else re.escape(separator)
        quoted = "|".join(f"{mark}(?:[^{mark}]++|{mark}{mark})*+{mark}" for mark in quotes)
        self.lead = r"[ \t]*+" if separator == " " else " *+"
        self.cell = rf"(?:{quoted})?+[^{stops}\r\n]*+"
        line = re.compile(rf"{self.lead}{self.cell}(?:{self.gap} *+{self.cell})*+")
        self.lines = [match.span() for match in line.finditer(text, start) if match.end() > match.start()]

    def across(self, line: Span) -> list[Span]:
        """Without the empty cells at the line's end."""
        cells = re.compile(rf"{self.lead}({self.cell})(?:{self.gap})?").finditer(self.text, *line)
        return [self._trimmed(match) for match in cells if match.end() > match.start()]

    def down(self, place: int, first_line: int) -> list[Span]:
        cell = re.compile(rf"{self.lead}(?:{self.cell}{self.gap} *+){{{place}}}({self.cell})")
        return [self._trimmed(match) for line in self.lines[first_line:] if (match := cell.match(self.text, *line))]

    def _trimmed(self, match: re.Match[str]) -> Span:
        return match.start(1), match.start(1) + len(match[1].rstrip())

    def content(self, cell: Span) -> str:
        text = self.text[slice(*cell)]
        is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in self.quotes
        return text[1:-1].replace(text[0] * 2, text[0]) if is_quoted else text

    def lines_with(self, name: str, most: int | None = None) -> Iterator[int]:
        return (at for at, line in enumerate(self.lines[:most]) if name in tidy(self.text[slice(*line)]))


def columns_of_text(data: bytes, values: pd.Series, place: int, runs_across: bool) -> Iterator[StoredColumn]:
    """`place` is the column's among those of the table."""
    mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
    encoding = MARKS.get(mark) or encoding_of(data) or "utf-8"
    text, name = data[len(mark) :].decode(encoding), str(values.name)
    utf8 = text.encode()
    rows = re.search(r"(?im)^[ \t]*@data\b.*", text) if ARFF.match(utf8) else None
    is_series = geo.is_series_matrix(utf8)
    separator = "\t" if is_series else separator_of(text[rows.end() :].encode() if rows else utf8)
    grid = Grid(text, separator, "\"'" if rows else '"', rows.end() if rows else 0)
    blank = "?" if rows else "NA" if separator == " " else ""

    def write(spans: dict[int, Span], changed: Any) -> bytes:
        return mark + spliced(text, spans, changed).encode(encoding)

    for line in _across(grid, name) if runs_across or is_series else _down(grid, name, place):
        # A series matrix names the characteristic in each of its cells.
        texts = (grid.content(cell).removeprefix(f"{name}:" if is_series else "") for cell in line)
        if found := aligned(values, texts):
            spans = {row: line[at] for row, at in found.items()}
            cells = {row: text[slice(*span)] for row, span in spans.items()}
            spell = partial(_spelled, like=list(cells.values()), separator=separator)
            yield StoredColumn(cells, blank, partial(write, spans), None if is_series else spell)


def _down(grid: Grid, name: str, place: int) -> Iterator[list[Span]]:
    for header in grid.lines_with(name, MOST_LINES):
        for at, cell in enumerate(grid.across(grid.lines[header])):
            if tidy(grid.content(cell)) == name:
                yield grid.down(at, header + 1)
                # R gives the column of row names no header.
                yield grid.down(at + 1, header + 1)
    yield grid.down(place, 0)


def _across(grid: Grid, name: str) -> Iterator[list[Span]]:
    for line in [*grid.lines_with(name), 0]:
        cells = grid.across(grid.lines[line])
        named = next((at for at, cell in enumerate(cells) if tidy(grid.content(cell)) == name), -1)
        yield cells[named + 1 :]


def _spelled(value: Any, like: list[str], separator: str) -> str:
    text = label_text(value)
    if not isinstance(value, str) and "," in "".join(like[:MOST_LINES]):
        text = text.replace(".", ",")
    needs_quotes = like[0].startswith('"') or separator in text or '"' in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
