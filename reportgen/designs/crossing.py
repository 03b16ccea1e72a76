"""Which test rows have something in training that they should not."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design, Fold, Splits

NEGLIGIBLE = 0.01  # Judgement: a smaller share of the test rows cannot move a score.


def crossing_shares(dataset: Dataset, design: Design, splits: Splits) -> dict[str, float]:
    """The share of test rows for each tie that the design knows, by its audit's id. A row counts for its first."""
    causes = [merge.cause for merge in design.dependence.merges] + ["order"] * design.splitter.is_ordered
    tied = np.hstack([_ties(dataset, design, fold) for repeat in splits for fold in repeat])
    return dict(zip(causes, (tied & (tied.cumsum(axis=0) == 1)).mean(axis=1).tolist(), strict=True))


def _ties(dataset: Dataset, design: Design, fold: Fold) -> Floats:
    units = [merge.after.units for merge in design.dependence.merges]
    ties = [np.isin(unit[fold.test], unit[fold.train]) for unit in units]
    if dataset.time is not None:
        times = design.splitter.times(design)
        ties.append(times[fold.test] < times[fold.train].max())
    elif design.splitter.is_ordered:
        # One neighbour in training is no fault, as every block has two edges.
        ties.append(np.isin(fold.test - 1, fold.train) & np.isin(fold.test + 1, fold.train))
    return np.array(ties, dtype=bool).reshape(-1, len(fold.test))
