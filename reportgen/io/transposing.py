"""Tables that have a row for each feature and a column for each sample."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.io.cells import Cells, as_text, is_number, text_columns
from reportgen.io.table import RawTable
from reportgen.results import counted, quoted

SAMPLE = "sample"
ROWS_READ = 200  # Budget.


def transposed(table: RawTable) -> RawTable:
    given = table.frame.columns.tolist()
    frame = table.frame.set_axis(range(len(given)), axis=1)
    shares = _shares_of_numbers(frame)
    is_sample = shares >= shares[1:].max(initial=0) / 2
    # The first column labels the features even with numbers, such as Entrez ids, but not with measurements.
    is_sample[0] = frame[0].dtype.kind == "f" and bool((frame[0] % 1 > 0).any())
    annotations = np.flatnonzero(~is_sample).tolist()
    naming = next((place for place in annotations if shares[place] < 1 and _is_unique(frame[place])), 0)
    if annotations:
        features = as_text(frame[naming]).fillna("").str.strip().tolist()
    else:
        features = [str(number + 1) for number in range(len(frame))]

    values = pd.DataFrame(frame.loc[:, is_sample].to_numpy().T, columns=features)
    header = [name for name, kept in zip(given, is_sample, strict=True) if kept]
    names_samples = len(set(header)) == len(header) and not any("." in name and is_number(name) for name in header)
    first = (SAMPLE if SAMPLE not in features else "sample name") if names_samples else given[naming]
    note = f"Transposed: {counted(len(header), 'column')} are the samples"
    if annotations:
        note += f", and {quoted(given[naming]) if given[naming] else 'the first column'} names the features"
    if len(annotations) > 1:
        note += f"; left out as annotation: {counted(len(annotations) - 1, 'column')} of text"
    return replace(
        table,
        frame=pd.concat([pd.Series(header, name=first), values], axis=1),
        row_names=[first] if names_samples else [],
        notes=[*table.notes, f"{note} (--transpose)."],
    )


def _shares_of_numbers(frame: pd.DataFrame) -> Floats:
    text = text_columns(frame)
    cells = Cells.of(frame.iloc[:: max(1, len(frame) // ROWS_READ)][text])
    is_numeric = ~np.isnan(np.fmax(*cells.numbers.values()))
    shares = np.ones(frame.shape[1])
    shares[text] = is_numeric[cells.codes].sum(axis=1) / np.maximum(1, (~cells.may_be_missing[cells.codes]).sum(axis=1))
    return shares


def _is_unique(column: pd.Series) -> bool:
    return column.is_unique and not column.hasnans
