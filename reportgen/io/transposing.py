"""Tables that have a row for each feature and a column for each sample."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.io import flags
from reportgen.io.cells import Cells, as_text, is_number, text_columns
from reportgen.io.table import RawTable
from reportgen.results import counted, quoted

SAMPLE = "sample"
ROWS_READ = 200  # Budget.


def transposed(table: RawTable, samples: Collection[str], named: Collection[str] = ()) -> RawTable:
    """`samples` holds names that are known to be samples', and `named` the features that the options name."""
    given = table.frame.columns.tolist()
    frame = table.frame.set_axis(range(len(given)), axis=1)
    shares = _shares_of_numbers(frame)
    is_sample = shares >= shares[1:].max(initial=0) / 2
    is_sample[0] = frame[0].dtype.kind in "iuf" and _is_first_sample(frame[0], given, samples)
    marking = _flag_columns(frame, given, is_sample, samples)
    is_sample[marking] = False
    annotations = np.flatnonzero(~is_sample).tolist()
    naming = next((place for place in annotations if shares[place] < 1 and _is_unique(frame[place])), 0)
    is_named = naming in annotations
    if is_named:
        features = as_text(frame[naming]).fillna("").str.strip().tolist()
    else:
        features = [str(number + 1) for number in range(len(frame))]

    is_rejected, flag_notes = flags.rejected({given[place]: frame[place] for place in marking}, features, named)
    values = pd.DataFrame(frame.loc[:, is_sample].to_numpy().T, columns=features).loc[:, ~is_rejected]
    header = [name for name, kept in zip(given, is_sample, strict=True) if kept]
    names_samples = len(set(header)) == len(header) and not any("." in name and is_number(name) for name in header)
    first = (SAMPLE if SAMPLE not in features else "sample name") if names_samples else given[naming]
    note = f"Transposed: {counted(len(header), 'column')} are the samples"
    if is_named:
        note += f", and {quoted(given[naming]) if given[naming] else 'the first column'} names the features"
    if len(annotations) > is_named:
        note += f"; left out as annotation: {counted(len(annotations) - is_named, 'column')} of text"
    return replace(
        table,
        frame=pd.concat([pd.Series(header, name=first), values], axis=1),
        row_names=[first] if names_samples else [],
        notes=[*table.notes, f"{note} (--transpose).", *flag_notes],
        has_types=False,
    )


def _is_first_sample(column: pd.Series, header: list[str], samples: Collection[str]) -> bool:
    """Numbers in the first column may also name the features, as Entrez ids and wavelengths do."""
    first, *others = (re.sub(r"\d+", "0", name) for name in header)
    if header[0] and (header[0] in samples or first in others):
        return True
    is_sorted = column.is_monotonic_increasing or column.is_monotonic_decreasing
    return column.nunique() < len(column) / 2 or (bool((column % 1 > 0).any()) and not is_sorted)


def _flag_columns(frame: pd.DataFrame, header: list[str], is_sample: Labels, samples: Collection[str]) -> list[int]:
    # True and false mark features, unless most of the table is made of them.
    is_truth = (frame.dtypes == np.dtype(bool)).to_numpy()
    is_measured = is_sample & ~(is_truth & (is_truth.mean() < 0.5))
    unknown = [place for place, name in enumerate(header) if place and name not in samples]
    # Zeros and ones may as well be a sample's counts, so there the name must tell.
    annotations = [place for place in unknown if not is_measured[place] or flags.rejects(header[place])]
    return [place for place in annotations if flags.only_marks(frame[place])]


def _shares_of_numbers(frame: pd.DataFrame) -> Floats:
    text = text_columns(frame)
    cells = Cells.of(frame.iloc[:: max(1, len(frame) // ROWS_READ)][text])
    is_numeric = ~np.isnan(np.fmax(*cells.numbers.values()))
    shares = np.ones(frame.shape[1])
    shares[text] = is_numeric[cells.codes].sum(axis=1) / np.maximum(1, (~cells.may_be_missing[cells.codes]).sum(axis=1))
    return shares


def _is_unique(column: pd.Series) -> bool:
    return column.is_unique and not column.hasnans
