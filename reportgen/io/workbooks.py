"""Worksheets. Each is turned into text, so that its header and margins are found by the same rules as any table's."""

import csv
import zipfile
from dataclasses import replace
from io import BytesIO, StringIO
from typing import Any

from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.delimited import MOST_LINES, read_delimited
from reportgen.io.options import ReadOptions, place_of
from reportgen.io.table import RawTable


def read_workbook(data: bytes, options: ReadOptions) -> RawTable:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    has_merges = _may_have_merges(data)
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    asked = options.asked_for(book.sheet_names, "sheet")
    usable = SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet
    shown = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == usable]
    wanted = shown if asked is None else [asked]
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in wanted}
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    name, notes = options.choose(book.sheet_names, sizes, "sheet")
    sheet = sheets[name]
    limits.check_cells(sheet.height, sheet.width, "the sheet", "Delete the cells outside the table.")
    rows = sheet.to_python()
    if has_merges:
        _fill_merged(rows, sheet, options.is_transposed)

    text = StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row] for row in rows
    )
    # A cell that is typed as a number is written with a point, whatever the cells of text suggest.
    has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows[:MOST_LINES] for cell in row)
    table = read_delimited(text.getvalue().encode(), options, "\t", "." if has_fractions else None)
    return replace(table, notes=notes + table.notes, sheet=name, sheet_place=place_of(name, book.sheet_names))


def _may_have_merges(data: bytes) -> bool:
    """Asked for merged cells, the library parses each sheet twice, and it cannot give those of an ods file."""
    if not data.startswith(b"PK"):
        return True
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = archive.namelist()
        if not {"[Content_Types].xml", "mimetype"} & set(parts):
            raise InputError("it is a zip archive. Unpack it, and name the table")
        limits.check_bytes(sum(part.file_size for part in archive.infolist()), "it")
        sheets = [part for part in parts if "worksheets/" in part]
        return any(part.endswith(".bin") or b"mergeCell" in archive.read(part) for part in sheets)


def _fill_merged(rows: list[list[Any]], sheet: Any, is_transposed: bool) -> None:
    """A merged cell gives its value to each sample that it spans. Spread over the features, it is a title or a note."""
    above, before = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        top, left = top - above, left - before
        if not (0 <= top < len(rows) and 0 <= left < len(rows[top])):
            continue
        # In a transposed sheet the samples run across, after the name of the row.
        runs_across = is_transposed and left > 0 and rows[top][0] != ""
        end = min(right - before + 1, len(rows[top])) if runs_across else left + 1
        for row in rows[top : bottom - above + 1]:
            row[left:end] = [rows[top][left]] * (end - left)
