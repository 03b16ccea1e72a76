"""Rows that lie between two others: on a straight line, as SMOTE makes them, or column by column, as Weka's does."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from reportgen.arrays import Floats, Integers, Random
from reportgen.audits.audit import skipped
from reportgen.engine.study import Study
from reportgen.results import Finding, Measure, listed, percent, quoted

FEWEST_COLUMNS = 5  # Simulation: in fewer dimensions, rows fall on lines by chance.
MOST_COLUMNS = 50  # Budget.
FEWEST_ROWS = 12  # Judgement: in a class.
PROBED_ROWS = 300  # Budget.
NEIGHBOURS = 12  # Judgement: about twice the five among which SMOTE picks.
BENDS = (0.1, 1.0, 4.0, 8.0, 12.0, 24.0)  # Simulation: degrees of bend, from none to what coarse rounding leaves.
FEWEST_ON_LINES = 6  # Simulation: beyond the number of near misses.
SMALLEST_SHARE = 0.02  # Simulation: of a class's rows.
EXCESS = 5  # Simulation: rows on lines must be this many times those in a shuffled table or an untouched class.
MOST_REFERENCE_ROWS = 100_000  # Budget.
FEWEST_BOXED = 10  # Simulation: in fewer columns, rows fall between two others by chance.
BOXED = 2  # Simulation: rows inside a box must be this many times those that miss one in a single column.
LINED_FAILS = 0.1  # Judgement: SMOTE puts more of a class on lines; computed columns put a few per cent.
COMPLETE = 0.9  # Judgement: a further column is used if it leaves this share of the rows without a missing cell.
FEWEST_COMPLETE = 0.4  # Simulation: with fewer complete rows, a line seldom keeps all three of its own.


class Lined(NamedTuple):
    share: float  # Of a class's rows, those on a line.
    by_chance: float
    is_singled_out: bool  # Whether another class is free of lines, as oversampling leaves the largest.


def check(study: Study, sample: Integers, columns: Integers) -> Finding | None:
    """Each class is searched whole, as a subsample would drop the rows at the ends of the lines."""
    dataset, random = study.dataset, study.design.random("interpolation")
    codes = study.design.classes
    columns = columns[_most_complete(dataset.numeric[np.ix_(sample, columns)])]
    shuffled = random.permutation(np.argsort(dataset.ranks))
    rows = [shuffled[codes[shuffled] == code][:MOST_REFERENCE_ROWS] for code in range(codes.max() + 1)]
    clouds = {code: _cloud(dataset.numeric[np.ix_(part, columns)], random) for code, part in enumerate(rows)}
    searched = {code: cloud for code, cloud in clouds.items() if cloud is not None}
    lined, where = lined_classes(searched, random), "on a straight line between two other rows"
    if not lined:
        lined, where = boxed_classes(searched), "between the same two other rows in every column searched"
    if not lined:
        is_whole = searched and all(code in searched for code, part in enumerate(rows) if len(part) >= FEWEST_ROWS)
        return None if is_whole else skipped("too few continuous columns or complete rows")
    first, *rest = sorted(lined, key=lambda code: -lined[code].share)
    most, others = lined[first], [quoted(dataset.target.stratum(code)) for code in rest]
    whose = f"the rows of class {quoted(dataset.target.stratum(first))}" if codes.any() else "the rows"
    is_oversampled = most.is_singled_out and most.share >= LINED_FAILS
    meaning = (
        "This is typical of SMOTE. Test rows are then blends of training rows, which inflates the score."
        if is_oversampled
        else "Synthetic rows would inflate the score, but columns computed from each other can also give this pattern."
    )
    return Finding(
        status="fail" if is_oversampled else "warn",
        summary=f"Of {whose}, {percent(most.share)} lie {where}, against {percent(most.by_chance)} by chance. "
        f"{meaning}",
        detail=f"The same holds for {listed(others)}." if others else "",
        measures={"collinear": Measure(most.share), "collinear_by_chance": Measure(most.by_chance)},
    )


def _most_complete(values: Floats) -> Integers:
    """The columns to search: those with the fewest missing cells, since a row that lacks one cannot be placed."""
    is_missing = np.isnan(values)
    order = np.argsort(is_missing.sum(axis=0), kind="stable")[:MOST_COLUMNS]
    complete = 1 - np.logical_or.accumulate(is_missing[:, order], axis=1).mean(axis=0)
    needed = np.where(np.arange(len(order)) < FEWEST_COLUMNS, FEWEST_COMPLETE, COMPLETE)
    return np.asarray(order[complete >= needed])


def lined_classes(clouds: dict[int, Floats], random: Random) -> dict[int, Lined]:
    """The classes in which clearly more rows lie between two neighbours than the shape of the data explains."""
    bends = {code: _bends(cloud) for code, cloud in clouds.items()}
    lined, others = {}, bends.values()
    for code, own in bends.items():
        # A smooth trajectory runs through every class, so without a class free of lines only exact ones count.
        apart = [b for b in BENDS if any(EXCESS * np.mean(other < 1.5 * b) < np.mean(own < b) for other in others)]
        sharp = [bend for bend in apart or BENDS[:1] if _stands_out(own, bend)]
        if not sharp:
            continue
        # Shuffled columns keep their tails and grids; shuffled principal components keep the columns' correlations.
        cloud = clouds[code]
        axes = np.linalg.svd(cloud / _spread(cloud), full_matrices=False)[2]
        rotated = random.permuted(cloud / _spread(cloud) @ axes.T, axis=0) @ axes * _spread(cloud)
        nulls = [_bends(random.permuted(cloud, axis=0)), _bends(rotated)]
        for bend in sharp:
            share, by_chance = float(np.mean(own < bend)), max(float(np.mean(null < bend)) for null in nulls)
            if share >= EXCESS * by_chance:
                lined[code] = Lined(share, by_chance, is_singled_out=bool(apart))
    return lined


def boxed_classes(clouds: dict[int, Floats]) -> dict[int, Lined]:
    """The classes with many rows inside the box that two neighbours span, where another class has next to none."""
    outside = {code: _columns_outside(cloud) for code, cloud in clouds.items()}
    boxed = {}
    for code, own in outside.items():
        # By chance, a row that misses its box in one column is far commoner than one that is inside it.
        share, near_misses = float(np.mean(own == 0)), float(np.mean(own == 1))
        by_chance = min(float(np.mean(other == 0)) for other in outside.values())
        if share >= max(LINED_FAILS, EXCESS * by_chance, BOXED * near_misses + FEWEST_ON_LINES / len(own)):
            boxed[code] = Lined(share, by_chance, is_singled_out=True)
    return boxed


def _cloud(values: Floats, random: Random) -> Floats | None:
    """The distinct complete rows, shuffled and centred, if there are enough."""
    values = values[~np.isnan(values).any(axis=1)]
    values = values[np.unique((values * random.normal(size=values.shape[1])).sum(axis=1), return_index=True)[1]]
    if len(values) < FEWEST_ROWS:
        return None
    varies = _spread(values) > 0
    return random.permutation(values - values.mean(axis=0))[:, varies] if varies.sum() >= FEWEST_COLUMNS else None


def _spread(values: Floats) -> Floats:
    return np.asarray(np.subtract(*np.quantile(values, [0.9, 0.1], axis=0)))


def _stands_out(bends: Floats, bend: float) -> bool:
    """Rows that fall on a line by chance are outnumbered by those that just miss it."""
    on_line = int(np.sum(bends < bend))
    near_misses = int(np.sum(bends < 2 * bend)) - on_line
    return on_line >= max(FEWEST_ON_LINES + near_misses, SMALLEST_SHARE * len(bends))


def _bends(values: Floats) -> Floats:
    """For each probed row, the least bend in degrees of a path from one of its neighbours, through it, to another."""
    arms = _arms(values)
    lengths = np.linalg.norm(arms, axis=2, keepdims=True)
    arms /= np.where(lengths > 0, lengths, 1)
    cosines = (arms @ arms.transpose(0, 2, 1)).min(axis=(1, 2))
    return np.asarray(np.degrees(np.arccos(np.clip(-cosines, -1, 1))))


def _columns_outside(values: Floats) -> Floats:
    """For each probed row, the fewest columns in which it is not between a pair of its neighbours."""
    signs = np.sign(_arms(values))
    differing, agreeing = (part @ part.transpose(0, 2, 1) for part in (np.abs(signs), signs))
    # Ties say nothing, so a pair must differ from the row in enough columns.
    return np.asarray(np.where(differing >= FEWEST_BOXED, (differing + agreeing) / 2, np.inf).min(axis=(1, 2)))


def _arms(values: Floats) -> Floats:
    """The step from each probed row to each of its neighbours."""
    scaled = values / _spread(values)
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, len(values)), algorithm="brute")
    # SMOTE joins rows that are neighbours in the units that it was given, which may or may not be the file's.
    nearest = [search.fit(space).kneighbors(space[:PROBED_ROWS], return_distance=False) for space in (values, scaled)]
    arms = scaled[np.hstack(nearest)] - scaled[:PROBED_ROWS, None]
    # Rows of a designed experiment differ in a column or two, and are in line by design.
    return np.asarray(arms * (np.count_nonzero(arms, axis=2, keepdims=True) > values.shape[1] / 2))
