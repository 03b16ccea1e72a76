"""The levels of a batch or subgroup column, under names that are safe to publish."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from string import ascii_uppercase
from typing import Self

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.dates import holds_dates
from reportgen.io import column_names
from reportgen.io.cells import label_text
from reportgen.scoring.association import units_per_level

FEWEST_UNITS_NAMED = 5  # Judgement: a level of fewer units could point to a person, and is numbered instead.


@dataclass(frozen=True, eq=False)
class Levels:
    column: str
    codes: Integers  # The level of each row of the dataset. Missing is a level.
    names: list[str]
    units: Integers  # How many independent units each level has.
    missing: int | None = None  # The code of the rows with no value.

    @classmethod
    def of(cls, column: pd.Series, units: Integers) -> Self:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        counts = units_per_level(codes, units)
        names = ["(missing)" if pd.isna(value) else label_text(value) for value in values]
        for number, code in enumerate(np.flatnonzero(counts < FEWEST_UNITS_NAMED), start=1):
            names[code] = f"(small level {number})"
        return cls(str(column.name), codes, names, counts, next(iter(np.flatnonzero(pd.isna(values)).tolist()), None))

    @cached_property
    def letters(self) -> dict[int, str]:
        """A, B, … Z, AA, from the largest: all that a report says of which site is which."""
        words = ("".join(word) for length in count(1) for word in product(ascii_uppercase, repeat=length))
        return dict(zip(self.largest(len(self.names)), words, strict=False))

    def largest(self, count: int) -> list[int]:
        """Ties go by name, so that the order of the rows changes no site's letter."""
        return sorted(range(len(self.names)), key=lambda code: (-self.units[code], self.names[code]))[:count]


def is_private(dataset: Dataset, name: str) -> bool:
    """Whether a column is known to name sites, people, samples or days."""
    private = {*dataset.batches, *dataset.identifiers, *dataset.pairs, *dataset.sequences, *dataset.possible_subjects}
    private |= {str(column.name) for column in (dataset.group, dataset.time) if column is not None}
    return name in private or (name in dataset.table and holds_dates(dataset.table[name].dropna()))


def may_be_described(dataset: Dataset, name: str) -> bool:
    """Whether a column's common values are safe to publish unasked: not if even its name suggests a private one."""
    is_suspect = column_names.is_telling(name) or column_names.may_name_site(name)
    return name in dataset.table and not is_suspect and not is_private(dataset, name)
