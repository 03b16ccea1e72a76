"""Performance in held-out cohorts, and in each site."""

from msgspec import Struct

from reportgen.results.measure import Measure


class Cohort(Struct, frozen=True):
    """A held-out set, named after its file, or one site, named by a letter."""

    name: str
    rows: int
    events: int | None  # Of a time to an event, or the rows of the positive class where there are two.
    metrics: dict[str, Measure]  # Those that have a value on its rows.
    groups: int | None = None  # Its subjects or other units, where they hold several rows.
    unit: str = "row"  # What those are.
    new_sites: int = 0  # How many of its sites are not in the training rows.
    allows_for_sites: bool = False  # Whether its intervals count those sites.
    overlaps: bool = False  # Whether it shares enough with the training rows to flatter its scores.


class Span(Struct, frozen=True):
    low: float
    high: float

    def text(self) -> str:
        return Measure(self.low, self.low, self.high).interval()


class Pooled(Struct, frozen=True):
    """One metric's random-effects summary over sites."""

    mean: Measure
    new_site: Span | None  # The 95% prediction interval, where there are enough sites.
    sites: int  # How many have a value.
    i_squared: float  # The share of their spread that is beyond chance.
    heterogeneity_p: float  # By Cochran's Q.


class Sites(Struct, frozen=True):
    column: str
    levels: list[Cohort]
    pooled: Measure | None  # In the headline metric. None if fewer than two sites have a value in it.
    new_site: Span | None
    summaries: dict[str, Pooled] = {}  # By metric, the headline among them.
    are_left_out: bool = True  # Or else each site's predictions are scored as they stand.
    count: int = 0  # The column's levels, with those that are too small to be among `levels`.
