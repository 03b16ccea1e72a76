"""One characteristic of some sets of rows, in aggregates that single out no one."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.levels import FEWEST_UNITS_NAMED
from reportgen.results.phrases import measurement
from reportgen.scoring.association import units_per_level

FEWEST_FOR_QUARTILES = 2 * FEWEST_UNITS_NAMED  # Judgement: among fewer units a quartile is all but an extreme.
DECIMAL_FROM = 100  # Layout: the rows from which a percentage has a decimal.
MOST_PLAIN_DIGITS = 6  # Layout: smaller or larger numbers get an exponent.
WITHHELD, NOT_RECORDED = "†", "–"


@dataclass(frozen=True, eq=False)
class Stratum:
    """Rows that get a column of the table."""

    heading: str
    rows: Integers
    units: Integers | None  # Of those rows, where a unit may hold several.

    def count(self, codes: Integers, levels: int) -> tuple[Integers, Integers]:
        """Its rows and its units in each level. `codes` are for the whole cohort, and negative where missing."""
        own = codes[self.rows]
        rows = np.bincount(own[own >= 0], minlength=levels)
        if self.units is None or not rows.any():
            return rows, rows
        units = units_per_level(own[own >= 0], self.units[own >= 0])
        return rows, np.pad(units, (0, levels - len(units)))


def share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.{int(total >= DECIMAL_FROM)}%})" if count else "0"


def digits_of(values: Floats) -> int:
    """Decimals for three significant digits of the spread, or none if the values are whole numbers."""
    known = values[~np.isnan(values)]
    spread = float(np.ptp(np.quantile(known, [0.25, 0.75])) or np.ptp(known) or 1)
    digits = 2 - int(np.floor(np.log10(spread)))
    return min(digits, 0) if (known % 1 == 0).all() else digits


def quartiles(values: Floats, stratum: Stratum, digits: int) -> str:
    (rows,), (units,) = stratum.count(np.where(np.isnan(values), -1, 0), 1)
    if units < FEWEST_FOR_QUARTILES:
        return WITHHELD if rows else NOT_RECORDED
    found = np.round(np.nanquantile(values[stratum.rows], [0.5, 0.25, 0.75]), digits)
    is_plain = abs(digits) <= MOST_PLAIN_DIGITS
    texts = (measurement(value, max(digits, 0)) if is_plain else f"{value:.2g}".replace("-", "−") for value in found)
    return "{} ({} to {})".format(*texts)


def counts(codes: Integers, levels: int, strata: list[Stratum], withheld: Labels) -> tuple[list[list[str]], Labels]:
    """For each stratum a cell for each level; and the levels withheld, which include those given.

    A level with a small count is withheld in every stratum, or its total would give that count away. So are the next
    smallest levels, until no stratum's own total does.
    """
    rows, units = np.swapaxes([stratum.count(codes, levels) for stratum in strata], 0, 1)
    withheld, occurs = withheld | _is_small(units).any(axis=0), rows.any(axis=0)

    def is_safe() -> bool:
        pooled = np.where((codes >= 0) & withheld[codes], 0, -1)
        is_alone = np.count_nonzero(withheld & occurs) == 1
        return not (is_alone or any(_is_small(stratum.count(pooled, 1)[1]).any() for stratum in strata))

    for level in np.argsort(units.sum(axis=0), kind="stable"):
        if not withheld.any() or is_safe():
            break
        withheld[level] |= occurs[level]
    cells = [
        [WITHHELD if hidden else share(count, own.sum()) for count, hidden in zip(own, withheld, strict=True)]
        for own in rows
    ]
    return [own if known.any() else [NOT_RECORDED] * levels for own, known in zip(cells, rows, strict=True)], withheld


def _is_small(units: Integers) -> Labels:
    return (units > 0) & (units < FEWEST_UNITS_NAMED)
