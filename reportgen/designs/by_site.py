"""Intervals that count a cohort's sites, and not its patients."""

from dataclasses import dataclass

from reportgen.arrays import Integers
from reportgen.designs.design import Design
from reportgen.designs.splitter import Splitter


@dataclass(frozen=True, eq=False)
class BySite(Splitter):
    sites: Integers  # A code for each row of the dataset.

    def jackknife_blocks(self, design: Design, scored: Integers) -> Integers:
        return self.sites
