"""Batch correction that was told the outcome, as ComBat and limma can be.

Any correction leaves batches more alike than sampling would. One that ignores the outcome makes their plain means
agree. One that uses it makes them agree at equal outcome, and where batches differ in outcome, it writes its own
errors into every feature as a difference between outcomes.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from reportgen.arrays import Floats, Integers
from reportgen.audits.audit import skipped
from reportgen.dataset.dataset import Dataset
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, number, percent, quoted
from reportgen.scoring import association

FEWEST_FEATURES = 5  # Judgement.
MOST_FEATURES = 1_000  # Budget.
MOST_CELLS = 500_000  # Budget.
MOST_CANDIDATES = 10  # Budget.
MOST_INSPECTED = 100  # Budget: columns whose levels are counted.
MOST_BATCHES = 100  # Judgement.
ROWS_PER_BATCH = 3  # Judgement: the fewest, on average.
LARGEST_F = 5  # Judgement: a cap, so that a few columns that were not corrected hide nothing.
ALIKE = 0.5  # Simulation: a mean F below this is a correction's. ComBat leaves up to a third.
CHANCE = 1e-4  # Judgement.
CLEAR = 2  # Simulation: standard errors by which the plain F exceeds the F at equal outcome.
UNBALANCED = 0.1  # Judgement: the share of the outcome's variance between batches from which it fails.
HARMLESS, HARMFUL = 0.05, 0.2  # Simulation: separations that add about 0.02 and 0.08 to the accuracy on noise.


class Correction(NamedTuple):
    f_statistic: float  # Of the batch given the outcome, averaged over the features.
    imbalance: float  # The squared canonical correlation of batch and outcome.


def check(study: Study, columns: Integers) -> Finding | None:
    """On every row: only there do the batches agree."""
    dataset, rows = study.dataset, len(study.design.units)
    if len(columns) < FEWEST_FEATURES:
        return skipped("too few continuous columns")
    values = association.centred(dataset.numeric[:, columns[: np.clip(MOST_CELLS // rows, 10, MOST_FEATURES)]])
    outcome = association.basis(association.centred(dataset.target.columns))
    candidates = dict(islice(_candidates(dataset), MOST_CANDIDATES))
    for name, codes in candidates.items():
        if found := correction(values, outcome, codes, study.design.units):
            return _finding(name, found, len(dataset.given_numbers) / rows)
    return None if candidates.keys() & set(dataset.batches) else skipped("no batch column is known")


def _candidates(dataset: Dataset) -> Iterator[tuple[str, Integers]]:
    """Columns with few levels: the known batches, then others that are not features, then text and whole numbers."""
    table = dataset.table
    coded = table.columns[[dtype.kind != "f" for dtype in table.dtypes]]
    others = table.columns.difference(dataset.features.columns, sort=False)
    names = [*dataset.batches, *others[:MOST_INSPECTED], *dataset.categorical, *coded]
    for name in islice((name for name in dict.fromkeys(names) if name in table), 2 * MOST_INSPECTED):
        codes, levels = pd.factorize(table[name], use_na_sentinel=False)
        if 2 <= len(levels) <= min(MOST_BATCHES, len(table) / ROWS_PER_BATCH):
            yield str(name), codes


def _finding(name: str, found: Correction, features_per_row: float) -> Finding:
    # How far apart the correction alone puts the outcomes of pure noise, in SDs of a linear model's score.
    separation = found.imbalance / max(1 - found.imbalance, 1e-6) * np.sqrt(features_per_row)
    measures = {"batch_f": Measure(found.f_statistic), "batch_imbalance": Measure(found.imbalance)}
    seen = f"The features seem to have been corrected for {quoted(name)} with the outcome as a covariate"
    if separation < HARMLESS:
        summary = f"{seen}, but the batches are too well balanced for that to matter with so few features."
        return Finding(status="pass", summary=summary, measures=measures)
    is_harmful = separation >= HARMFUL
    return Finding(
        status="open" if not is_harmful else "fail" if found.imbalance >= UNBALANCED else "warn",
        summary=f"{seen}, which leaks the outcome into the features"
        + (" and can make pure noise score well." if is_harmful else ". Does the score hold without the correction?"),
        detail="Among rows with the same outcome, the batches differ far less than chance allows (mean F = "
        f"{number(found.f_statistic)}, where 1 or more is expected). The batches account for "
        f"{percent(found.imbalance)} of the variation in outcome. ComBat and limma’s removeBatchEffect leave this "
        "trace when they are given the outcome. A new sample cannot be corrected in that way, since its outcome is "
        "unknown. The size of the bias cannot be told from this table.",
        advice="Audit the table as it was before the correction, and name the batch column with --batch.",
        columns=[name],
        measures=measures,
    )


def correction(values: Floats, outcome: Floats, batches: Integers, units: Integers) -> Correction | None:
    """None unless the batches were made alike at equal outcome. `values` is centred, and `outcome` orthonormal."""
    rows, contrasts = len(values), int(batches.max())
    within, outcome_within = _within(values, batches), _within(outcome, batches)
    axes = association.basis(outcome_within)
    residuals = within - axes @ (axes.T @ within)
    freedom, given = rows - 1 - contrasts - axes.shape[1], contrasts + axes.shape[1] - outcome.shape[1]
    total, left = np.square(values).sum(axis=0), np.square(residuals).sum(axis=0)
    varies = left > 1e-9 * total
    if min(freedom, given) < 1 or varies.sum() < FEWEST_FEATURES:
        return None
    values, within, residuals = values[:, varies], within[:, varies], residuals[:, varies]
    total, left = total[varies], left[varies]
    noise = left / freedom
    # A column that varies within subjects, such as the visit, is rightly judged by the noise within them.
    if (repeats := rows - len(np.unique(units))) > rows / 4 and _within(batches[:, None] * 1.0, units).any():
        noise = np.minimum(noise, np.square(_within(values, units)).sum(axis=0) / repeats + 1e-12 * noise)
    cap = LARGEST_F * given
    at_equal_outcome = np.clip((total - np.square(outcome.T @ values).sum(axis=0) - left) / noise, 0, cap)
    f_statistic = float(at_equal_outcome.mean() / given)
    excess = np.clip((total - np.square(within).sum(axis=0)) / noise, 0, cap) - at_equal_outcome
    if f_statistic > ALIKE or excess.mean() <= CLEAR * excess.std() / np.sqrt(len(excess)) + 1e-6:
        return None
    if _chance_of_less(f_statistic, given, residuals / np.sqrt(left)) > CHANCE:
        return None
    return Correction(f_statistic, float(1 - np.linalg.eigvalsh(outcome_within.T @ outcome_within)[0]))


def _within(values: Floats, codes: Integers) -> Floats:
    """Each row less the mean of its level."""
    sums = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ values
    return np.asarray(values - sums[codes] / np.bincount(codes)[codes, None])


def _chance_of_less(f_statistic: float, contrasts: int, residuals: Floats) -> float:
    """Chernoff's bound for so small a mean F. Features that move together are low together, and count as fewer."""
    weights = np.linalg.svd(residuals, compute_uv=False) ** 2 / residuals.shape[1]
    tilts = np.geomspace(0.1, 1e6, 60)
    return float(np.exp(contrasts * np.min(tilts * f_statistic - np.log1p(2 * np.outer(tilts, weights)).sum(1) / 2)))
