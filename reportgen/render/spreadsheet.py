"""Predictions or folds as a file that a spreadsheet can safely open."""

import re
from io import BytesIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv

FORMULA = re.compile(r"^(?='*(?:[=@\t\r]|[+-](?![\d.]*$)))")
"""The start of a label that a spreadsheet would run as a formula, or that would then read the same as one."""
NEEDS_QUOTES = re.compile(r'[",\r\n]')


def safe_csv(table: pd.DataFrame) -> bytes:
    """Arrow writes numbers ten times as fast as pandas, but quotes either all text or none."""
    labels = {
        str(name): column.cat.rename_categories(lambda label: FORMULA.sub("'", label))
        for name, column in table.select_dtypes("category").items()
    }
    is_quoted = any(NEEDS_QUOTES.search(label) for column in labels.values() for label in column.cat.categories)
    file = BytesIO()
    table[:0].to_csv(file, index=False, lineterminator="\n")
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if is_quoted else "none")
    csv.write_csv(pa.Table.from_pandas(table.assign(**labels), preserve_index=False, nthreads=1), file, options)
    return file.getvalue()
