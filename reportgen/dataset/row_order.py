"""An order of the rows that follows from what they hold, so that no random draw depends on the file's order."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Integers, Labels
from reportgen.io.cells import as_text

LEADING_COLUMNS = 3  # Budget.


def content_ranks(matrix: Floats, labels: Labels, others: pd.DataFrame) -> Integers:
    """Each row's place in that order. `others` are the columns that are not features.

    The leading features sort most rows, whatever their units. Hashes of the rest settle ties.
    """
    leading = matrix[:, :LEADING_COLUMNS]
    tied = np.flatnonzero(pd.DataFrame(leading).duplicated(keep=False)) if leading.size else np.arange(len(matrix))
    by_features, by_others = np.zeros((2, len(matrix)), dtype=np.uint64)
    if len(tied):
        # In single precision, since a table and its CSV file may differ in the last digit.
        with np.errstate(over="ignore"):
            by_features[tied] = row_hashes(np.column_stack([matrix[tied], labels[tied]]).astype(np.float32))
        tied = tied[pd.Series(by_features[tied]).duplicated(keep=False)]
        for _, column in others.iloc[tied].items():
            by_others[tied] += pd.util.hash_pandas_object(as_text(column), index=False).to_numpy()
    ranks = np.empty(len(matrix), dtype=np.int32)
    # Shuffled, or the first rows would be those with the smallest values.
    ranks[np.lexsort((by_others, by_features, *leading.T[::-1]))] = np.random.default_rng(0).permutation(len(ranks))
    return ranks


def cell_hashes(cells: Floats, columns: Integers | None = None) -> Integers:
    """A hash of each cell and its column. Their sum is the row's hash, from which one column can be taken out."""
    columns = np.arange(cells.shape[1]) if columns is None else columns
    # Adding zero turns −0.0 into 0.0, and missing values have more than one bit pattern.
    bits = np.where(np.isnan(cells), np.inf, cells + 0.0).astype(float, copy=False).view(np.uint64)
    return pd.util.hash_array((bits + pd.util.hash_array(columns + 1)).ravel()).reshape(cells.shape)


def row_hashes(cells: Floats) -> Integers:
    return np.concatenate([cell_hashes(part).sum(axis=1) for part in np.array_split(cells, 1 + cells.size // 100_000)])
