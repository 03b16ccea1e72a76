"""Categories that were saved as the mean outcome of their own rows.

An honest risk score misses the mean outcome of the rows that share a value by sampling error, in both directions. An
encoding hits it every time, or if it was smoothed, always falls between it and the mean of all rows.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtr, ndtr
from scipy.stats import binom

from reportgen.arrays import Floats, Integers
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, counted, listed, number, quoted
from reportgen.results.finding import Corrected

BLOCK = 2_000  # Budget: columns that are screened at once.
MOST_CANDIDATES = 50  # Budget.
REFIT_ROWS = 20_000  # Budget.
FEWEST_VALUES = 3  # Judgement: two values that equal their rows' outcome are a copy of it.
ROUNDING = 0.015  # Judgement: in SDs of the outcome, what two decimals leave of a proportion.
EXACT = 0.02  # Judgement: in standard errors, a miss that sampling gives about so often.
CHANCE_OF_EQUAL = 1e-4  # Judgement.
CHANCE_OF_SHRUNKEN = 0.001  # Simulation: honest risk scores, timid ones included, reach it twice in a thousand.
FEW, MANY = 0.02, 0.1  # Simulation: categories for each row, which is the share of the outcome that noise explains.


class Encoding(NamedTuple):
    is_smoothed: bool
    categories: int  # Roughly, since those with the same mean cannot be told apart.


def check(study: Study, sample: Integers) -> Finding | None:
    dataset, target = study.dataset, study.target
    # Several classes are encoded one against the rest, or carelessly by the mean of their codes.
    outcomes = np.column_stack([target.columns, target.values]) if len(target.classes) > 2 else target.columns
    candidates = _candidates(dataset.numeric, outcomes, sample)
    found = {
        str(dataset.origins[place]): encoded
        for place, side in sorted(candidates)
        if (encoded := encoding(dataset.numeric[:, place], outcomes[:, side], len(candidates)))
    }
    return _priced(study, found) if found else None


def _candidates(values: Floats, outcomes: Floats, sample: Integers) -> list[tuple[int, int]]:
    """Pairs of a column and an outcome. About the outcome's mean, an encoding predicts it with a slope of 1 or more."""
    prior, gains = outcomes.mean(axis=0), []
    outcomes = outcomes[sample] - prior
    for start in range(0, values.shape[1], BLOCK):
        block = values[sample, start : start + BLOCK]
        is_present = ~np.isnan(block)
        block = np.where(is_present, block, 0).clip(-1e100, 1e100)
        sums, squares, counts = (part.sum(axis=0)[:, None] for part in (block, block**2, is_present))
        along = block.T @ outcomes - prior * (is_present.T @ outcomes)
        spread = squares - 2 * prior * sums + counts * prior**2
        # The slope is asked to be only 2/3, for the sake of rounding and of a subsample.
        gains.append((1.5 * along - spread) / np.maximum(np.square(outcomes).sum(axis=0), 1e-300))
    gain = np.vstack(gains)
    best = np.argsort(-gain, axis=None)[: min(MOST_CANDIDATES, np.count_nonzero(gain > 0))]
    return [divmod(int(place), gain.shape[1]) for place in best]


def encoding(column: Floats, outcome: Floats, tries: int = 1) -> Encoding | None:
    prior, tolerance = outcome.mean(), ROUNDING * outcome.std()
    codes, values = pd.factorize(column)
    codes, outcome = codes[codes >= 0], outcome[codes >= 0]
    if not FEWEST_VALUES <= len(values) < len(codes):
        return None
    sizes, sums = np.bincount(codes), np.bincount(codes, outcome)
    means = sums / sizes
    scatter = np.bincount(codes, (outcome - means[codes]) ** 2)
    is_mixed = scatter > 1e-6 * tolerance**2
    is_between = (values >= np.minimum(prior, means) - tolerance) & (values <= np.maximum(prior, means) + tolerance)
    if not (is_mixed.any() and is_between.all() and np.ptp(means) > tolerance):
        return None
    misses, errors = np.abs(means - values), np.sqrt(scatter.sum() / (len(codes) - len(values)) / sizes)
    # Categories so small that some hold one outcome often share a value. A fraction's lowest terms bound how many do.
    may_merge = not is_mixed.all() and (outcome % 1 == 0).all()
    categories = int(np.gcd(sums.round().astype(int), sizes).sum()) if may_merge else len(values)
    if misses.max() <= tolerance and tries * np.prod(np.minimum(1, misses.max() / errors[is_mixed])) <= CHANCE_OF_EQUAL:
        return Encoding(is_smoothed=False, categories=categories)
    # Even if each mean were the true risk of its rows, sampling would put some short of the value, and off a line.
    none_short = np.prod(ndtr((misses + tolerance) / errors))
    line = np.polynomial.Polynomial.fit(values, means, 1, w=1 / errors)
    lack_of_fit = np.square((means - line(values)) / errors).sum() / (len(values) - 2)
    shrunken = none_short * fdtr(len(values) - 2, len(codes) - len(values), lack_of_fit)
    telling = np.flatnonzero(is_mixed & (np.abs(values - prior) > tolerance))[:MOST_CANDIDATES]
    additive = _chance_of_additive(values[telling] - prior, means[telling] - prior, sizes[telling], errors[telling])
    if tries * shrunken <= CHANCE_OF_SHRUNKEN or tries * additive <= CHANCE_OF_EQUAL:
        return Encoding(is_smoothed=True, categories=categories)
    return None


def _chance_of_additive(values: Floats, means: Floats, sizes: Integers, errors: Floats) -> float:
    """That so many values would fit one amount of additive smoothing: so many average rows added to each category."""
    added = sizes * (means / values - 1)
    fits = np.abs(values * (1 + added[:, None] / sizes) - means) < EXACT * errors
    others = fits.sum(axis=1).max(initial=1) - 1
    return float(len(values) * binom.sf(others - 1, len(values) - 1, EXACT)) if others else 1.0


def _priced(whole: Study, found: dict[str, Encoding]) -> Finding:
    names, them = list(found), "it" if len(found) == 1 else "them"
    which = listed(map(quoted, names), at_most=3)
    smoothing = ", shrunk towards the overall mean" if any(own.is_smoothed for own in found.values()) else ""
    seen = f"each value is the mean outcome of the rows that share it{smoothing} (target encoding)"
    per_row = sum(own.categories for own in found.values()) / len(whole.design.units)
    if per_row < FEW:
        return Finding(
            status="pass", summary=f"In {which}, {seen}, but so many rows share each value that the leakage is small."
        )

    study = whole.for_comparisons(REFIT_ROWS)
    design, model = study.design, study.model
    places = np.searchsorted(design.rows, np.arange(len(design.units)))
    # Held constant and not removed, since a pipeline may ask for them by name.
    trial = Trial(model, design.splits, model.blinded(study.dataset, names, design.rows), places=places)
    summary = f"The outcome has leaked into {which}: {seen}, test rows included."
    (blinded,) = study.engine.attempt([trial])
    if blinded is None:
        return Finding(status="warn", summary=summary, columns=names)
    without, gap = study.score(blinded), study.gap(study.predictions, blinded)
    before, after = (number(score.value, whole.estimate.digits) for score in (study.estimate, without))
    summary += f" The {study.metric.label} is {before} with {them} and {after} without."
    measures = {"encoded_columns": Measure(len(names)), "without_encoded": without}
    if gap.value < gap.limit:
        question = f"Was the paper’s score made with {them}? Another model could gain more than this one does."
        return Finding(status="open", summary=f"{summary} {question}", columns=names, measures=measures)
    reason = f"without {which if len(names) == 1 else counted(len(names), 'target-encoded column')}"
    return Finding(
        status="fail" if gap.counts and per_row >= MANY else "warn",
        summary=summary,
        detail="The categories may also hold real information, which is lost when the columns are left out."
        + study.reduction(whole),
        advice="Supply the categories themselves, and encode them inside each training fold, as TargetEncoder does.",
        columns=names,
        measures=measures,
        corrected=Corrected.of(without, reason),
    )
