"""Whether rows that share a code are more alike than chance would have them."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import rankdata

from reportgen.arrays import Integers, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.distances import filled

FEWEST_STEMS = 8  # Judgement: fewer shared stems are more likely sites or arms of the study than subjects.
SHUFFLES = 200  # Budget.
ALIKE_Z = 4.0  # Simulation: in SDs of the null distribution; high, because several stems are tried.
MOST_ROWS = 2_000  # Budget.
MOST_COLUMNS = 100  # Budget.


def are_alike(dataset: Dataset, among: Integers, codes: Integers, random: Random) -> bool:
    """Whether rows that share a code are closer than when codes are shuffled within each class.

    Within each class, because 'case_01, case_02, …' shares a stem and a likeness without being one subject. There is
    a code for each of the rows `among`.
    """
    order = np.argsort(dataset.ranks[among])
    among, codes = among[order], pd.factorize(codes[order])[0]
    matrix, classes = dataset.matrix, dataset.target.strata[among]
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    if not len(shared):
        return False
    # Sorted by a shuffled code, so that the cut keeps groups whole; thinned, so that it keeps many.
    keeps = random.random(len(shared)) < MOST_ROWS / FEWEST_STEMS / np.bincount(codes)[codes[shared]]
    shared = shared[keeps]
    rows = shared[np.argsort(random.permutation(codes.max() + 1)[codes[shared]], kind="stable")[:MOST_ROWS]]
    rows = rows[np.argsort(classes[rows], kind="stable")]
    columns = random.permutation(matrix.shape[1])[:MOST_COLUMNS]
    ranks = rankdata(filled(matrix[np.ix_(among[rows], columns)]), axis=0)
    ranks -= pd.DataFrame(ranks).groupby(classes[rows]).transform("mean").to_numpy()
    groups = np.unique(codes[rows], return_inverse=True)[1]
    means = csr_array((np.bincount(groups)[groups] ** -0.5, (groups, np.arange(len(rows)))))

    def between(order: Integers) -> float:
        return float(np.square(means @ ranks[order]).sum())

    chance = np.array([between(np.argsort(classes[rows] + random.random(len(rows)))) for _ in range(SHUFFLES)])
    observed = between(np.arange(len(rows)))
    return bool(observed > max(chance.max() + 1e-6, chance.mean() + ALIKE_Z * chance.std()))
