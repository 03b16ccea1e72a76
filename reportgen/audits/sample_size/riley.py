"""Riley's minimum sample sizes for developing a regression model (Stat Med 2019, sim.7992 and sim.7993)."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import entr

from reportgen.arrays import Floats

SHRINKAGE = 0.9  # Literature: Riley's criterion for the shrinkage factor.
OPTIMISM = 0.05  # Literature: Riley's criterion for the optimism in R².
RISK_MARGIN = 0.05  # Literature: Riley's criterion for the overall risk.
MODEST_SHARE = 0.15  # Literature: the share of the greatest R² that Riley assumes where none is known.


def greatest_r2(prevalence: float) -> float:
    """Cox and Snell's R² of a perfect model."""
    return 1 - math.exp(-2 * float(_entropy(prevalence)))


def for_binary(parameters: int, r2: float, prevalence: float) -> list[int]:
    """Enough for little shrinkage, for little optimism in R², and to know the overall risk."""
    for_risk = math.ceil((1.96 / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence))
    return [*_for_shrinkage(parameters, r2, greatest_r2(prevalence)), for_risk]


def for_continuous(parameters: int, r2: float) -> list[int]:
    """Enough for little shrinkage, for little optimism in R², and to know the residual SD.

    The fourth criterion, the mean to within a tenth of itself, is left out: it depends on where zero is put.
    """

    def is_enough(size: int) -> bool:
        apparent = (r2 * (size - parameters - 1) + parameters) / (size - 1)
        return 1 + (parameters - 2) / (size * math.log(1 - apparent)) >= SHRINKAGE

    sizes = range(parameters + 2, math.ceil(100 * (parameters + 2) / r2))
    for_optimism = math.ceil(round(1 + parameters * (1 - r2) / OPTIMISM, 6))
    return [sizes[bisect_left(sizes, True, key=is_enough)], for_optimism, 234 + parameters]


def _entropy(chance: float | Floats) -> Floats:
    return np.asarray(entr(chance) + entr(1 - chance))


def for_survival(parameters: int, event_share: float, r2: float | None = None) -> list[int]:
    """Enough for little shrinkage and little optimism. The greatest R² is an exponential model's."""
    greatest = 1 - math.exp(2 * event_share * (math.log(event_share) - 1))
    return _for_shrinkage(parameters, r2 or MODEST_SHARE * greatest, greatest)


def _for_shrinkage(parameters: int, r2: float, greatest: float) -> list[int]:
    shrinkages = SHRINKAGE, r2 / (r2 + OPTIMISM * greatest)
    return [math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage))) for shrinkage in shrinkages]
