"""Features that were picked for their link to the labels, on the very rows that then test the model.

Whatever the true effects are, sampling scatters each feature's t statistic by about 1. Features that were kept for
passing a threshold crowd just above it instead. Equal true effects would crowd them the most, so that is the null.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import fdtrc

from reportgen.arrays import Floats, Integers, Random
from reportgen.audits.audit import skipped
from reportgen.engine.study import Study
from reportgen.results import Figure, Finding, Histogram, Measure, p_text
from reportgen.scoring import association

FEWEST_FEATURES = 5  # Simulation: fewer show no crowding.
SIGNIFICANT = 0.1  # Judgement: the loosest p-value by which someone would select.
# Simulation: ranges of the sorted statistics; the later ones leave room for real effects.
WINDOWS = ((0.0, 1.0), (0.0, 0.75), (0.0, 0.5), (0.2, 0.9))
SIMULATIONS = 4_000  # Budget.
MOST_TESTED = 300  # Budget.
MOST_CELLS = 10_000_000  # Budget.
CHANCE = 0.003  # Simulation: the p-value that fails.
DOUBT = 0.03  # Simulation: the p-value that warns, as a handful of selected features seldom reach the first.


class Crowding(NamedTuple):
    statistics: Floats  # Of every feature that was tested: |t|, or its like for several classes.
    significant: int
    spread: float
    by_chance: float  # The median spread of the same stretch under the null.
    p_value: float


def check(study: Study, columns: Integers) -> Finding | None:
    """On every row: a subsample would scatter the statistics that the selection crowded."""
    if len(columns) < FEWEST_FEATURES:
        return skipped("too few numeric columns")
    dataset, design = study.dataset, study.design
    most = int(np.clip(MOST_CELLS // len(design.units), 20, MOST_TESTED))
    rows = np.argsort(dataset.ranks)
    values = association.centred(dataset.numeric[np.ix_(rows, columns[:most])])
    outcome = association.centred(dataset.target.columns[rows])
    found = crowding(values, outcome, pd.factorize(design.units[rows])[0], design.random("preselection"))
    if found is None or found.p_value > DOUBT:
        return None
    is_clear = found.p_value <= CHANCE
    verdict = (
        "The features seem to have been picked on these same rows, which makes even noise score well."
        if is_clear
        else "This can be chance, but if the features were picked on these same rows, even noise would score well."
    )
    tested = len(found.statistics)
    which = f"All {tested}" if found.significant == tested else f"{found.significant} of {tested}"
    top = float(min(found.statistics.max(), 2 * np.median(found.statistics))) + 0.5
    counts, edges = np.histogram(np.minimum(found.statistics, top), bins=20, range=(0, top))
    caption = (
        "The strength of each feature’s association with the outcome. Sampling error alone would spread the values by "
        "about ±2."
    )
    return Finding(
        status="fail" if is_clear else "warn",
        summary=f"{which} features {'tested ' if tested < dataset.features.shape[1] else ''}are associated with the "
        "outcome, and their t statistics cluster just above one threshold, more tightly than "
        f"{'sampling allows' if is_clear else 'is usual'} ({p_text(found.p_value)}). {verdict}",
        detail=f"The t statistics lie on average {found.spread:.2f} above the threshold; unselected features would "
        f"give about {found.by_chance:.2f} or more. The size of the bias cannot be told without the features left out.",
        measures={"selection_p_value": Measure(found.p_value), "spread_ratio": Measure(found.spread / found.by_chance)},
        figures=[Figure("traces", caption, [Histogram("|t|", "Features", edges.tolist(), counts.tolist())])],
    )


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
