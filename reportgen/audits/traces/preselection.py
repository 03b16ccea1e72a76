"""Features that were picked for their link to the labels, on the very rows that then test the model.

Whatever the true effects are, sampling scatters each feature's t statistic by about 1. Features that were kept for
passing a threshold crowd just above it instead. Equal true effects would crowd them the most, so that is the null.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc

from reportgen.arrays import Floats, Integers, Random
from reportgen.scoring import association

FEWEST_FEATURES = 5  # Simulation: fewer show no crowding.
SIGNIFICANT = 0.1  # Judgement: the loosest p-value by which someone would select.
# Simulation: ranges of the sorted statistics; the later ones leave room for real effects.
WINDOWS = ((0.0, 1.0), (0.0, 0.75), (0.0, 0.5), (0.2, 0.9))
SIMULATIONS = 4_000  # Budget.
CHANCE = 0.003  # Simulation: the p-value that fails.
DOUBT = 0.03  # Simulation: the p-value that warns, as a handful of selected features seldom reach the first.


class Crowding(NamedTuple):
    statistics: Floats  # Of every feature that was tested: |t|, or its like for several classes.
    significant: int
    spread: float
    by_chance: float  # The median spread of the same stretch under the null.
    p_value: float


def crowding(values: Floats, outcome: Floats, units: Integers, random: Random) -> Crowding | None:
    """None unless nearly all of the centred columns are significant on their own."""
    axes = association.basis(outcome)
    contrasts, freedom = axes.shape[1], len(values) - axes.shape[1] - 1
    explained = np.minimum(association.explained_linearly(values, outcome), 1 - 1e-12)
    statistics = np.sqrt(freedom * explained / (1 - explained))
    is_significant = fdtrc(contrasts, freedom, statistics**2 / contrasts) < SIGNIFICANT
    stretches = [slice(round(start * len(statistics)), round(stop * len(statistics))) for start, stop in WINDOWS]
    weak = np.count_nonzero(~is_significant)
    stretches = [part for part in stretches if part.start >= weak and part.stop - part.start >= FEWEST_FEATURES]
    if not stretches:
        return None

    # Chi statistics scatter a little less than t does.
    scale = np.sqrt(max(0.5, 1 - (contrasts - 1) / (2 * np.median(statistics) ** 2)))
    noise = scale * _sampling_noise(values, axes, units, random)
    ordered = np.sort(np.vstack([statistics, noise]), axis=1)
    spreads = np.array([ordered[:, part].mean(axis=1) - ordered[:, part.start] for part in stretches])
    # Each draw is judged by its most crowded stretch, as the data is, which pays for trying several.
    ranks = np.array([np.searchsorted(np.sort(row), row, "right") for row in spreads])
    best = ranks[:, 0].argmin()
    p_value = float(np.mean(ranks.min(axis=0) <= ranks[best, 0]))
    by_chance = float(np.median(spreads[best]))
    return Crowding(statistics, int(is_significant.sum()), float(spreads[best, 0]), by_chance, p_value)


def _sampling_noise(values: Floats, axes: Floats, units: Integers, random: Random) -> Floats:
    """Draws of the error in each feature's statistic, with the correlation between features and within units."""
    fitted = axes @ (axes.T @ values)
    residuals = values - fitted
    lengths = np.linalg.norm(fitted, axis=0) * residuals.std(axis=0)
    by_row = fitted * residuals / np.where(lengths > 0, lengths, np.inf)
    by_unit = csr_array((np.ones(len(units)), (units, np.arange(len(units))))) @ by_row
    root = np.linalg.qr(by_unit, mode="r")
    return np.asarray(random.normal(size=(SIMULATIONS, len(root))) @ root)
