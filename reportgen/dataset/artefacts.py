"""What instruments and software leave in a table beside the measurements."""

import re

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.io.column_names import words
from reportgen.results import quoted

VERSION = re.compile(r"v\d+(\.\d+)+\S*|\d+(\.\d+){2}", re.IGNORECASE)
SMILES = re.compile(r"(?=.*[Cc])(?:Cl|Br|\[[^\]]+\]|[BCNOPSFIbcnops\d()=#/\\.:%+*-]){3,}")
VALUES_READ = 200  # Budget.
MOSTLY = 0.9  # Judgement: the share of a column's cells that must be structures.
TIGHT = 0.25  # Judgement: repeated measurements of one sample vary less than this much of what samples do.
FEWEST_REPLICATES = 3  # Judgement: fewer give no spread.
FEWEST_MEASUREMENTS = 4  # Judgement: in fewer, a true class may be as tight.
MOST_COLUMNS = 200  # Budget.


def processing_records(frame: pd.DataFrame, constant: list[str]) -> list[str]:
    """Columns whose names start as that of a software version does: they describe the run, and not the sample."""
    versions = [name for name in constant if VERSION.fullmatch(str(frame[name].iloc[0]))]
    starts = {start for name in versions for start in words(name)[:1]}
    records = [name for name in frame.columns.tolist() if starts and starts.intersection(words(name)[:1])]
    # Unless most columns start so: then it is the tool's own name.
    return records if 2 * len(set(records) - set(constant)) < frame.shape[1] - len(constant) else []


def holds_structures(column: pd.Series) -> bool:
    """Whether it holds molecules, as SMILES."""
    cells = column.dropna().iloc[:VALUES_READ].astype(str)
    return bool(cells.map(SMILES.fullmatch).notna().mean() > MOSTLY and cells.str.contains(r"[(=]").mean() > 0.5)


def note_replicate_classes(dataset: Dataset) -> list[str]:
    """A class that is one sample measured many times is told from the rest with ease, and lifts the score."""
    target = dataset.target
    if len(target.classes) < 3:
        return []
    values = pd.DataFrame(dataset.numeric[:, :: 1 + dataset.numeric.shape[1] // MOST_COLUMNS]).groupby(target.strata)
    # Coarse and sparse features are often all but constant within a true class.
    spreads = values.std().loc[:, (values.nunique() > values.count() / 4).all() & (values.nunique() > 1).all()]
    if spreads.shape[1] < FEWEST_MEASUREMENTS:
        return []
    notes = []
    for code in np.flatnonzero(values.size() >= FEWEST_REPLICATES):
        if (spreads.iloc[code] / spreads.drop(index=code).min()).median() < TIGHT:
            label = target.classes[code]
            notes.append(
                f"The rows of class {quoted(label)} hardly differ, as with a quality-control sample that is measured "
                f"many times. If so they are no outcome, and lift the score (--missing '{target.name}={label}')."
            )
    return notes
