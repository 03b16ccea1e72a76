"""The defensible folds, as a table for a model in any language."""

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design
from reportgen.io.cells import as_text


def fold_table(dataset: Dataset, design: Design) -> pd.DataFrame:
    """A line for each row and repeat. `fold` is the one that tests the row, and `train_k` is 1 if it trains fold k."""
    rows, parts = np.arange(len(dataset.positions)), []
    for repeat, folds in enumerate(design.splits, start=1):
        tested = pd.Series(pd.NA, rows, dtype="Int64")
        for number, fold in enumerate(folds, start=1):
            tested[fold.test] = number
        trains = {
            f"train_{number}": np.isin(rows, fold.train).astype(int) for number, fold in enumerate(folds, start=1)
        }
        parts.append(
            pd.DataFrame({"row": dataset.positions, **_identifier(dataset), "repeat": repeat, "fold": tested} | trains)
        )
    return pd.concat(parts, ignore_index=True)


def _identifier(dataset: Dataset) -> dict[str, pd.Categorical]:
    """The one that tells the most rows apart."""
    columns = [column for _, column in dataset.identifiers.items()] + [dataset.group] * (dataset.group is not None)
    finest = max((column for column in columns if column is not None), key=pd.Series.nunique, default=None)
    return {} if finest is None else {str(finest.name): pd.Categorical(as_text(finest))}
