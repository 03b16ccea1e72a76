"""Who was studied."""

from msgspec import Struct

from reportgen.results.exhibits import Table


class Headcount(Struct, frozen=True):
    """Of the development rows, or of one cohort."""

    name: str
    rows: int
    classes: dict[str, int]
    incomplete: int  # The rows that lack a feature.
    unlabelled: int  # Further rows that were left out for want of an outcome.
    events: int | None = None  # Of a time to an event.


class Participants(Struct, frozen=True):
    headcounts: list[Headcount]
    characteristics: list[str]  # The columns that the tables describe.
    lists_every_gap: bool  # Whether they give the missing cells of each feature, in each class.
    tables: list[Table]
