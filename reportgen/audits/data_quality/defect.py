"""One thing amiss in a table, in words."""

from dataclasses import dataclass, field

from reportgen.results import Measure


@dataclass(frozen=True)
class Defect:
    kind: str  # What the table calls it.
    sentence: str
    columns: list[str] = field(default_factory=list)
    cells: int | None = None
    warns: bool = False
    cause: str = ""  # As the checklists know it, if it can warn.
    advice: str = ""
    detail: str = ""
    measures: dict[str, Measure] = field(default_factory=dict)
