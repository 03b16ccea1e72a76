"""A column of an xlsx workbook, changed in the sheet's XML: openpyxl would drop the values of every formula."""

import html
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from io import BytesIO
from typing import Any

import pandas as pd

from reportgen.io.cells import label_text, tidy
from reportgen.io.rewriting.column import StoredColumn, UnwritableError, aligned, spliced

# What follows a cell's address, style and type is its content.
CELL = re.compile(r'<c (?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*?)(?:/>|>(.*?)</c>)', re.DOTALL)
TYPE = re.compile(r'\s*\bt="(\w+)"')
FORMULA = re.compile(r"<f\b[^>]*?(?:/>|>.*?</f>)", re.DOTALL)
TEXT = re.compile(r"<[tv](?: [^>]*)?>([^<]*)<")
SHARED = re.compile(r"<si\b[^>]*?(?:/>|>.*?</si>)", re.DOTALL)


def columns_of_workbook(data: bytes, values: pd.Series, runs_across: bool) -> Iterator[StoredColumn]:
    parts: dict[str, bytes] = {}
    if zipfile.is_zipfile(BytesIO(data)):
        with zipfile.ZipFile(BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
    sheets = [name for name in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    if not sheets:
        raise UnwritableError("of workbooks, only xlsx can be written")
    strings = [_text(item) for item in SHARED.findall(parts.get("xl/sharedStrings.xml", b"").decode())]
    for sheet in sheets:
        xml = parts[sheet].decode()
        lines = defaultdict(list)
        for cell in CELL.finditer(xml):
            lines[cell[2 if runs_across else 1]].append(cell)
        for line in lines.values():
            texts = (_shown(cell, strings) for cell in line)
            start = next((at + 1 for at, text in enumerate(texts) if tidy(text) == values.name), 0)
            # A table without a header has its columns numbered.
            if (start or str(values.name).isdigit()) and (
                found := aligned(values, (_shown(cell, strings) for cell in line[start:]))
            ):
                cells = {row: line[start + at] for row, at in found.items()}
                stored = {row: _stored(cell) for row, cell in cells.items()}
                yield StoredColumn(stored, ">", partial(_written, parts, sheet, xml, cells), _spelled)


def _text(xml: str) -> str:
    return html.unescape("".join(TEXT.findall(xml)))


def _type(cell: re.Match[str]) -> str:
    return match[1] if (match := TYPE.search(cell[3])) else "n"


def _shown(cell: re.Match[str], strings: list[str]) -> str:
    kind, text = _type(cell), _text(cell[4] or "")
    return strings[int(text)] if kind == "s" and text else str(text == "1") if kind == "b" else text


def _stored(cell: re.Match[str]) -> str:
    """A formula would compute the true value again, so only its result moves."""
    return f' t="{_type(cell)}">{FORMULA.sub("", cell[4])}'


def _spelled(value: Any) -> str:
    if isinstance(value, str):
        return f' t="inlineStr"><is><t>{html.escape(value)}</t></is>'
    return f' t="b"><v>{value:d}</v>' if isinstance(value, bool) else f"><v>{label_text(value)}</v>"


def _written(
    parts: dict[str, bytes], sheet: str, xml: str, cells: dict[int, re.Match[str]], changed: Mapping[int, str]
) -> bytes:
    elements = {row: f"<c {TYPE.sub('', cells[row][3])}{content}</c>" for row, content in changed.items()}
    edited = spliced(xml, {row: cell.span() for row, cell in cells.items()}, elements).encode()
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (parts | {sheet: edited}).items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()
