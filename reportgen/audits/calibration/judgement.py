"""What one set of forecasts shows of their calibration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.engine.scored import Scored
from reportgen.results import Measure, Status
from reportgen.results.cohort_tables import says_nothing
from reportgen.scoring import calibration, intervals
from reportgen.scoring.calibration import CalibrationLine

SLOPES = 0.8, 1.25  # Judgement: the calibration slopes that are tolerated.
SHIFT = 0.2  # Judgement: the intercept that is tolerated, in log odds or in SDs of a quantity.
ERROR = 0.1  # Judgement: the mean error that matters, in SDs of the outcome: five points of risk at even odds.
OF_EVENTS = 0.15  # Judgement: in held-out rows, so does this part of the share of the rarer outcome.
FAULTS = ("extreme", "cautious", "high", "low")  # Each follows 'too'.
TESTS = 4  # Judgement: slope and intercept, each at half the usual level, so that 1 right model in 40 draws a warning.


@dataclass(frozen=True)
class Judgement:
    scored: Scored
    cohorts: int = 1  # How many are judged at once.

    @cached_property
    def line(self) -> CalibrationLine:
        lines = [calibration.line(self.scored.forecasts, design) for design in self.scored.samples]
        slopes, intercepts, errors = zip(*lines, strict=True)
        return CalibrationLine(intervals.widest(slopes), intervals.widest(intercepts), errors[0])

    @cached_property
    def means(self) -> tuple[float, float]:
        """Predicted and observed."""
        means = np.mean([(one.predicted.mean(), one.observed.mean()) for one in self.scored.forecasts], axis=0)
        return float(means[0]), float(means[1])

    @property
    def _error_that_matters(self) -> float:
        first = self.scored.forecasts[0]
        usual = ERROR * float(first.observed.std())
        is_of_events = self.scored.design.is_held_out and self.scored.target.positive is not None
        return min(usual, OF_EVENTS * first.cases / len(first.rows)) if is_of_events else usual

    def _side(self, measure: Measure, ideal: float, low: float, high: float) -> int:
        """−1 or 1 where it is clearly below or above what is tolerated.

        Cross-validation mixes models that were fitted on fewer rows, so there the whole interval must lie outside.
        """
        if not self.scored.design.is_held_out:
            return (measure.bounds[0] > high) - (measure.bounds[1] < low)
        margin = (measure.bounds[1] - measure.value) * intervals.widening_for(TESTS * self.cohorts)
        return ((measure.value > high) - (measure.value < low)) * (abs(measure.value - ideal) > margin)

    @cached_property
    def faults(self) -> list[str]:
        """Those of FAULTS that are both clear and large."""
        (slope, intercept, error), (predicted, observed) = self.line, self.means
        shift, matters = SHIFT * self.scored.target.scale, self._error_that_matters
        is_shifted = abs(predicted - observed) >= matters
        found = [
            {-1: "extreme", 1: "cautious"}.get(self._side(slope, 1, *SLOPES)),
            {-1: "high", 1: "low"}.get(self._side(intercept, 0, -shift, shift) * is_shifted),
        ]
        return list(filter(None, found)) if error >= matters else []

    @cached_property
    def verdict(self) -> tuple[Status, str]:
        """And the words, to follow 'the probabilities'."""
        (slope, intercept, error), shift = self.line, SHIFT * self.scored.target.scale
        if self.faults:
            return "warn", f"are {' and '.join(f'too {fault}' for fault in self.faults)}"
        is_tolerated = SLOPES[0] <= slope.value <= SLOPES[1] and abs(intercept.value) < shift
        if error >= self._error_that_matters and not is_tolerated:
            few = "there are too few sites" if self.scored.by_site else "there are too few rows"
            return "open", f"may be miscalibrated, though {few} to be sure"
        is_near = SLOPES[0] <= slope.bounds[0] and slope.bounds[1] <= SLOPES[1] and abs(intercept.value) < shift
        may_be_shifted = is_near and self._side(intercept, 0, 0, 0) and max(map(abs, intercept.bounds)) > shift
        # Where most risks are near 0 or 1, a small error in their mean makes a large intercept.
        if may_be_shifted or self._side(intercept, 0, -shift, shift):
            return "pass", f"are somewhat too {'low' if intercept.value > 0 else 'high'}"
        if is_near:
            return "pass", "are well calibrated overall"
        return "pass", "show no miscalibration that is both clear and large"

    def is_printed(self, name: str) -> bool:
        """The slope or the intercept. However imprecise, they are printed where they raise a doubt."""
        is_empty = says_nothing(f"calibration_{name}", getattr(self.line, name), bool(self.scored.target.classes))
        return self.verdict[0] != "pass" or not is_empty

    def sentence(self, where: str) -> str:
        """`where` ends in 'the' or is 'The'."""
        first, (predicted, observed) = self.scored.forecasts[0], self.means
        slope = f"The calibration slope is {self.line.slope.with_interval()}, where 1 is ideal."
        slope = slope if self.is_printed("slope") else "There are too few cases to estimate the calibration slope."
        level = f"The predictions average {first.text(predicted)}, against {first.text(observed)} observed."
        facts = [level, slope] if self.verdict[1].endswith(("too high", "too low")) else [slope, level]
        return f"{where} model’s {first.noun(self.scored.target.positive)} {self.verdict[1]}. {' '.join(facts)}"
