"""Whether the mean of the scores so far is better than chance, at chance, or not yet clear."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from reportgen.arrays import Floats
from reportgen.audits.script.doubts import Explanation
from reportgen.results import Measure
from reportgen.scoring import Metric
from reportgen.scoring.intervals import MATTERS

FEWEST_RUNS = 10  # Judgement: enough for a standard deviation.
LEAK = 0.05  # Judgement: the gain that a pass rules out.
# The test is repeated after each run, so each look must be much stricter than the whole.
ACCUSING = 0.0002  # Simulation: under 1% of scripts at chance are flagged in all, however noisy.
CLEARING = 0.002  # Simulation: under 3% of scripts that gain LEAK are cleared in all.


@dataclass(frozen=True)
class SequentialTest:
    answer: Literal["leak", "none", "unclear"]
    scores: Floats
    chance: float
    is_final: bool
    doubt: Explanation | None = None
    failed: int = 0  # Runs that gave no score.

    @property
    def mean(self) -> Measure:
        mean, reach = float(self.scores.mean()), _reach(self.scores, 0.025)
        return Measure(mean, mean - reach, mean + reach)


def yardstick(metric: Metric, chance: float) -> float:
    """Errors and losses are judged as a share of the guess's."""
    return chance * metric.power if metric.sign < 0 else 1.0


def _reach(scores: Floats, tail: float) -> float:
    return float(stats.t.isf(tail, len(scores) - 1) * scores.std(ddof=1) / np.sqrt(len(scores)))


def judge(
    metric: Metric, scores: Floats, chance: float, excuses: Callable[[], Iterable[Explanation]]
) -> SequentialTest:
    mean, unit = float(scores.mean()), yardstick(metric, chance)
    gain, wide, narrow = metric.sign * (mean - chance), _reach(scores, ACCUSING), _reach(scores, CLEARING)
    if gain > wide and gain >= MATTERS * unit:
        near = [doubt for doubt in excuses() if doubt.low - wide <= mean <= doubt.high + wide]
        if not near:
            return SequentialTest("leak", scores, chance, is_final=True)
        # More runs help only while they could still part the mean from the doubt, and a probe is cheaper.
        doubt = min(near, key=lambda doubt: doubt.probe is None)
        is_within = any(doubt.low + wide <= mean <= doubt.high - wide for doubt in near)
        is_final = bool(doubt.probe) or is_within or wide < MATTERS * unit / 2
        return SequentialTest("unclear", scores, chance, is_final, doubt)
    is_cleared = gain + narrow < LEAK * unit and gain < MATTERS * unit
    return SequentialTest("none" if is_cleared else "unclear", scores, chance, is_final=is_cleared)
