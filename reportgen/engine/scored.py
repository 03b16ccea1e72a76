"""Predictions for a set of rows, with what it takes to score them: a cohort, a site or a subgroup."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Integers
from reportgen.dataset.targets.target import Target
from reportgen.designs.design import Design
from reportgen.results import Cohort, Measure
from reportgen.scoring import Metric, Predictions, calibration, intervals
from reportgen.scoring.forecasts import Forecasts


@dataclass(frozen=True, eq=False)
class Scored:
    target: Target
    predictions: Predictions
    design: Design  # Its independent units.
    by_site: Design | None = None  # Where its intervals are to allow for sites too.

    @property
    def samples(self) -> list[Design]:
        """The ways to count its rows. An interval is the widest of theirs, as a few sites can agree by chance."""
        return [self.design, self.by_site] if self.by_site else [self.design]

    def among(self, rows: Integers) -> "Scored":
        """Their share of a fold often lacks a class, so rankings are taken over each repeat as a whole."""
        design = self.design.among(rows)
        # Rows within one block of an ordered design have no interval there, so their units stand in.
        if len(rows) and design.splitter.is_ordered and not np.ptp(design.jackknife_blocks(rows)[rows]):
            design = design.unordered()
        return Scored(self.target, Predictions([[part.among(rows)] for part in self.predictions.pooled]), design)

    def widest(self, measure: Callable[[Design], Measure]) -> Measure:
        return intervals.widest([measure(design) for design in self.samples])

    def score(self, metric: Metric) -> Measure | None:
        """None where the metric is undefined: the rows lack a class, or the model scores."""
        part = self.predictions.pooled[0]
        if len(part.rows) < 2 or self.design.unit_count < 2 or not metric.applies_to(part):
            return None
        if not len(metric.values([part])):
            return None
        score = self.widest(lambda design: intervals.estimate(metric, self.predictions, design))
        return score if np.isfinite(score.bounds).all() else None

    @cached_property
    def forecasts(self) -> list[Forecasts]:
        return calibration.forecasts_in(self.predictions, self.target.forecasts)

    @cached_property
    def performance(self) -> dict[str, Measure]:
        if self.design.unit_count < 2:
            return {}
        each = [self.target.performance(self.predictions, design) for design in self.samples]
        return {name: intervals.widest([one[name] for one in each if name in one]) for name in each[0]}

    def summary(self, name: str, measured: dict[str, Measure] | None = None) -> Cohort:
        """`measured` is its performance, where that is already known."""
        rows, units = self.predictions.rows, self.design.unit_count
        groups = units if units < len(rows) else None
        return Cohort(name, len(rows), self.target.events(rows), measured or self.performance, groups, self.design.unit)
