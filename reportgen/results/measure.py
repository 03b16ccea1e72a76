"""A number, its interval, and the digits that the interval supports."""

import math
from collections.abc import Iterable

from msgspec import Struct

from reportgen.results.phrases import number, signed

MOST_SIGNIFICANT_DIGITS = 4  # Layout.


class Measure(Struct, frozen=True, omit_defaults=True):
    """A value with its 95% interval, where it has one."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        return (self.value, self.value) if self.low is None or self.high is None else (self.low, self.high)

    @property
    def digits(self) -> int:
        """Decimals enough to tell the ends of the interval apart; at least two for a score."""
        low, high = self.bounds
        size = max(abs(low), abs(high))
        fewest = 2 if size < 10 else 0
        if high <= low:
            return fewest
        most = MOST_SIGNIFICANT_DIGITS - math.ceil(math.log10(size))
        return max(fewest, min(most, math.ceil(-math.log10((high - low) / 3))))

    @property
    def decimals_given(self) -> int:
        """Of a figure that someone typed, which is quoted with no more precision than they gave it."""
        return max(self.digits, len(f"{self.value:.4f}".rstrip("0").partition(".")[2]))

    def holds(self, value: float) -> bool:
        return self.bounds[0] <= value <= self.bounds[1]

    def text(self) -> str:
        return number(self.value, self.digits)

    def interval(self) -> str:
        low, high = self.bounds
        return f"{number(low, self.digits)} to {number(high, self.digits)}" if low < high else ""

    def in_brief(self) -> str:
        """For a table whose heading names the interval."""
        return f"{self.text()} ({self.interval()})" if self.interval() else self.text()

    def with_interval(self) -> str:
        return f"{self.text()} (95% CI {self.interval()})" if self.interval() else self.text()


def in_column(measure: Measure, digits: int) -> str:
    """As `in_brief`, with the digits that the rest of its column has."""
    value, low, high = (number(each, digits) for each in (measure.value, *measure.bounds))
    return f"{value} ({low} to {high})" if measure.interval() else value


def common_digits(measures: Iterable[Measure]) -> int:
    return max(measure.digits for measure in measures)


def digits_for(spread: float, size: float = 0) -> int:
    """Decimals enough for a value of about that size, of a quantity with that standard deviation."""
    return Measure(size, size - spread / 20, size + spread / 20).digits


class Gap(Measure, frozen=True, kw_only=True):
    """A paired difference between two scores, positive where the first is the better."""

    counts: bool  # Whether it is clearly above zero and large enough to matter.
    limit: float  # The size from which it matters.
    decimals: int

    @property
    def hangs_on_rounding(self) -> bool:
        """Whether its printed digits leave open if it is large enough, or clear of zero."""
        is_large = round(abs(self.value), self.decimals) >= round(self.limit, self.decimals)
        nearest = min(map(abs, self.bounds))
        is_clear = self.bounds[0] > 0 or self.bounds[1] < 0
        return is_large and (not round(nearest, self.decimals) or (is_clear and abs(self.value) < self.limit))

    def text(self) -> str:
        return signed(self.value, self.decimals)

    def size(self) -> str:
        return number(abs(self.value), self.decimals)

    def interval(self) -> str:
        low, high = self.bounds
        return f"{signed(low, self.decimals)} to {signed(high, self.decimals)}" if low < high else ""

    def plain(self) -> Measure:
        return Measure(self.value, self.low, self.high)
