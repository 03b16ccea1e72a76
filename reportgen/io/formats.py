"""Spreadsheets, Parquet and ARFF. Each imports its library only when it is used."""

import csv
import re
import zipfile
from io import BytesIO, StringIO

import pandas as pd

from reportgen.errors import InputError, unknown
from reportgen.io import limits
from reportgen.io.cells import label_text
from reportgen.results import quoted


def sheet_as_text(data: bytes, wanted: str | None) -> tuple[bytes, list[str]]:
    """A worksheet as tab-separated text, to be read by the same rules as any, and a note if it was one of several."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _check_unpacked(data)
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    if wanted is not None and wanted not in book.sheet_names:
        raise unknown("sheet", wanted, book.sheet_names)
    usable = SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet
    shown = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == usable]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in ([wanted] if wanted else shown)]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    text = StringIO()
    csv.writer(text, delimiter="\t").writerows(map(label_text, row) for row in sheet.to_python())
    note = f"The sheet read is {quoted(sheet.name)}, the largest (--sheet)."
    return text.getvalue().encode(), [note] if sum(sheet.height > 0 for sheet in sheets) > 1 else []


def _check_unpacked(data: bytes) -> None:
    """A workbook is a zip archive, and a sheet is unpacked into a full grid out to its furthest cell."""
    if not zipfile.is_zipfile(BytesIO(data)):
        return
    with zipfile.ZipFile(BytesIO(data)) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError("it is a zip archive. Unpack it, and name the table")
        limits.check_bytes(sum(part.file_size for part in archive.infolist()), "it")
        for part in archive.namelist():
            with archive.open(part) as file:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
            if corner:
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(corner[1][::-1]))
                limits.check_cells(int(corner[2]), columns, "a sheet", "Delete the cells outside the table.")


def read_parquet(data: bytes) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(BytesIO(data))
    stated = file.metadata
    limits.check_cells(stated.num_rows, stated.num_columns, "it")
    limits.check_bytes(sum(stated.row_group(group).total_byte_size for group in range(stated.num_row_groups)), "it")
    frame: pd.DataFrame = file.read().to_pandas()
    return frame


def read_arff(text: str) -> pd.DataFrame:
    import arff

    # The library has no date type; dates are told from their text, as in any other file.
    text = re.sub(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""", r"\1string", text)
    limits.check_cells(text.count("\n"), len(re.findall(r"(?im)^\s*@attribute", text)), "it")
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise InputError(str(error).rstrip(".")) from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return frame.astype({name: "category" for name, kind in content["attributes"] if isinstance(kind, list)})
