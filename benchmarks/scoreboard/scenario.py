"""What a simulation hands to the scoreboard."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame
    model: str | None = None
    fresh: pd.DataFrame | None = None
    """New units from the same population, without the fault. Its columns are the honest features and the outcome."""
    options: dict = field(default_factory=dict)
    units: np.ndarray | None = None
    """The true unit of each row, where rows are not independent."""
    unit_count: int | None = None
    """Where units cannot be told row by row."""
    leaked: tuple[str, ...] = ()
    """Features that the table has and new units lack."""
    is_in_scope: bool = True
    """False where the target sets a further condition that this case does not meet."""

    @property
    def independent_units(self):
        return self.unit_count or (len(self.table) if self.units is None else len(np.unique(self.units)))


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    make: Callable[[np.random.Generator], Case]
    audits: tuple[str, ...]
    """Those that are run, or all if there are none. For a fault, those that are right to flag it."""
    is_handled: bool = False
    """Whether the design is meant to keep the fault out of the headline."""


def shuffled(random, case):
    order = random.permutation(len(case.table))
    units = None if case.units is None else case.units[order]
    return replace(case, table=case.table.iloc[order].reset_index(drop=True), units=units)
