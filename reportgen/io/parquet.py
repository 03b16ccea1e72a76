"""Parquet files."""

from io import BytesIO

import pandas as pd

from reportgen.io import limits
from reportgen.io.cells import EXACT_BELOW


def read_parquet(data: bytes) -> pd.DataFrame:
    from pyarrow import types
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(BytesIO(data))
    stated = file.metadata
    limits.check_cells(stated.num_rows, stated.num_columns, "it")
    limits.check_bytes(sum(stated.row_group(group).total_byte_size for group in range(stated.num_row_groups)), "it")
    table = file.read()
    frame: pd.DataFrame = table.to_pandas()
    # A gap turns integers into floats, in which long identifiers run together.
    for name, column in zip(table.column_names, table.columns, strict=True):
        has_gaps = column.null_count and types.is_integer(column.type) and name in frame
        if has_gaps and (frame[name].abs() >= EXACT_BELOW).any():
            frame[name] = pd.array(column.to_pylist())
    return frame
