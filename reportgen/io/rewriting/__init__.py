"""Writing a file again with other values in one column, and all else as it was."""

import gzip
import logging
import lzma
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from reportgen.errors import InputError
from reportgen.io import r_data, reading, readstat
from reportgen.io.cells import as_text
from reportgen.io.rewriting import typed
from reportgen.io.rewriting.column import StoredColumn, UnwritableError
from reportgen.io.rewriting.text import columns_of_text
from reportgen.io.rewriting.workbook import columns_of_workbook
from reportgen.io.source import load
from reportgen.io.table import RawTable
from reportgen.settings import Settings

FASTEST = {gzip: {"compresslevel": 0, "mtime": 0}, lzma: {"preset": 0}}
log = logging.getLogger("reportgen")


@dataclass(frozen=True, eq=False)
class Rewriter:
    values: pd.Series  # The column as it was read, by row from 1, without its empty cells.
    column: StoredColumn
    compression: Any
    find: Callable[[bytes], StoredColumn]  # The same column, in a copy of the file.

    def within(self, content: bytes) -> "Rewriter":
        """For a copy in which another column has been changed."""
        return replace(self, column=self.find(reading.decompressed(content)))

    @cached_property
    def _own(self) -> dict[int, Any]:
        return dict(zip(self.values.index, self.values.tolist(), strict=True))

    @cached_property
    def _spellings(self) -> dict[Any, Any]:
        return {value: self.column.cells[row] for row, value in reversed(self._own.items())}

    def with_values(self, new: Mapping[int, Any]) -> bytes:
        """The file's content with these rows' values replaced. None empties a cell."""
        content = self.column.write({row: self._cell(value) for row, value in new.items() if value != self._own[row]})
        if self.compression is None:
            return content
        return bytes(self.compression.compress(content, **FASTEST.get(self.compression, {})))

    def _cell(self, value: Any) -> Any:
        if value is None or value in self._spellings:
            return self._spellings.get(value, self.column.blank)
        if self.column.spell is None:
            raise UnwritableError("one of the files has no code for a value that another holds")
        return self.column.spell(value)


def rewriter_of(path: Path, table: RawTable, name: str, is_transposed: bool) -> Rewriter:
    """`table` is what was read from the file. A column counts as found once a changed file reads back as it should."""
    data, values = path.read_bytes(), table.frame[name].dropna()
    moved = values.iloc[[*range(1, len(values)), 0]].set_axis(values.index)
    settings = Settings(target=name, transpose=is_transposed, sheet=table.sheet or None)
    place = table.frame.columns.tolist().index(name)
    try:
        candidates = partial(_columns, values=values, place=place, is_transposed=is_transposed)
        for number, column in enumerate(candidates(reading.decompressed(data))):
            rewriter = Rewriter(values, column, reading.compression_of(data), partial(_nth, candidates, number))
            if _reads_as(rewriter.with_values(dict(zip(moved.index, moved.tolist(), strict=True))), moved, settings):
                return rewriter
    except (UnwritableError, MemoryError):
        raise
    except Exception as error:
        # Each format's library has errors of its own for what it cannot write.
        log.warning("Cannot write a copy of %s: %s: %s", path.name, type(error).__name__, error)
    raise UnwritableError("the outcome cannot be changed in a file of this layout without changing more")


def _nth(candidates: Callable[[bytes], Iterator[StoredColumn]], number: int, data: bytes) -> StoredColumn:
    if (column := next(islice(candidates(data), number, None), None)) is None:
        raise UnwritableError("two columns cannot be changed together in a file of this layout")
    return column


def _columns(data: bytes, values: pd.Series, place: int, is_transposed: bool) -> Iterator[StoredColumn]:
    if data.startswith(reading.PARQUET) and data.endswith(reading.PARQUET):
        return typed.columns_of_parquet(data, values)
    if data.startswith(reading.HDF5):
        return typed.columns_of_h5ad(data, values)
    if data.startswith(reading.WORKBOOKS):
        return columns_of_workbook(data, values, is_transposed)
    if readstat.package_of(data):
        return typed.columns_of_package(data, values)
    if r_data.SIGNATURE.match(data):
        return typed.columns_of_r(data, values)
    return columns_of_text(data, values, place, is_transposed)


def _reads_as(content: bytes, expected: pd.Series, settings: Settings) -> bool:
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        path.write_bytes(content)
        try:
            read = load(path, settings).table.get(expected.name)
        except InputError:
            return False
    return isinstance(read, pd.Series) and as_text(read.dropna()).to_dict() == as_text(expected).to_dict()
