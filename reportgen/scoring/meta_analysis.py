"""One metric's random-effects summary over sites, as Debray and colleagues advise for prediction models.

Each site's standard error is read off its interval, on a scale without bounds.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc, expit, logit, ndtri, stdtrit

from reportgen.arrays import Floats
from reportgen.results import Measure, Pooled, Span

FEWEST_TO_PREDICT = 3  # Literature: Higgins and colleagues give a prediction two degrees of freedom fewer than sites.
FEWEST_DEGREES = 2  # Simulation: three sites keep their coverage with two, and the interval is a third as wide.
LEAST_I_SQUARED = 0.25  # Simulation: a few sites often agree by chance, so a prediction assumes at least this much.


class Link(NamedTuple):
    forth: Callable[[Any], Any]
    back: Callable[[Any], Any]


LOG, IDENTITY = Link(np.log, np.exp), Link(np.asarray, np.asarray)
LINKS = {
    "share": Link(logit, expit),
    "correlation": Link(np.arctanh, np.tanh),
    "explained": Link(lambda share: -np.log(1 - share), lambda linked: 1 - np.exp(-linked)),
    **dict.fromkeys(["loss", "error", "ratio"], LOG),
}
"""By a Metric's scale. Any other is taken as it is."""


def pooled(scores: Sequence[Measure], scale: str) -> Pooled | None:
    """REML, with Hartung and Knapp's interval, never narrower than Wald's. None for fewer than two usable scores."""
    link = LINKS.get(scale, IDENTITY)
    usable = [pair for score in scores if np.isfinite(pair := linked(score, link)).all() and pair[1] > 0]
    if (count := len(usable)) < 2:
        return None
    values, errors = np.transpose(usable)
    between = _between_variance(values, errors**2)
    mean, weight, scatter = _weighted(values, errors**2 + between)
    variance = max(1, scatter / (count - 1)) / weight

    typical = (count - 1) * np.sum(errors**-2) / (np.sum(errors**-2) ** 2 - np.sum(errors**-4))
    assumed = max(between, typical * LEAST_I_SQUARED / (1 - LEAST_I_SQUARED))

    def ends(degrees: int, variance: float) -> list[float]:
        return [float(link.back(mean + side * stdtrit(degrees, 0.975) * np.sqrt(variance))) for side in (-1, 1)]

    with np.errstate(over="ignore"):
        new_site = ends(max(FEWEST_DEGREES, count - 2), assumed + variance) if count >= FEWEST_TO_PREDICT else [np.nan]
        summary = Measure(float(link.back(mean)), *ends(count - 1, variance))
    if not np.isfinite(summary.bounds).all():
        return None
    cochran = _weighted(values, errors**2)[2]
    span = Span(*new_site) if np.isfinite(new_site).all() else None
    return Pooled(
        summary, span, count, round(float(between / (between + typical)), 6), float(chdtrc(count - 1, cochran))
    )


def linked(score: Measure, link: Link) -> tuple[float, float]:
    """Its value and standard error on the link's scale. A perfect score is moved a tenth of its interval inwards."""
    low, high = score.bounds
    with np.errstate(divide="ignore", invalid="ignore"):
        value, *ends = link.forth(np.array([score.value, low, high]))
        if not np.isfinite(value):
            value = link.forth(np.clip(score.value, low + (high - low) / 10, high - (high - low) / 10))
        halves = [abs(end - value) for end in ends if np.isfinite(end)]
    return float(value), float(np.mean(halves) / ndtri(0.975)) if halves else np.nan


def _weighted(values: Floats, variances: Floats) -> tuple[float, float, float]:
    """The mean by inverse variance, the sum of the weights, and the weighted sum of squares."""
    mean = np.average(values, weights=1 / variances)
    return float(mean), float(np.sum(1 / variances)), float(np.sum((values - mean) ** 2 / variances))


def _between_variance(values: Floats, variances: Floats) -> float:
    def deviance(deviation: float) -> float:
        _, weight, scatter = _weighted(values, variances + deviation**2)
        return float(np.log(variances + deviation**2).sum() + np.log(weight) + scatter)

    widest = float(np.ptp(values)) or 1.0
    return float(minimize_scalar(deviance, bounds=(0, widest), options={"xatol": 1e-8 * widest}).x ** 2)
