"""The marks that a site, a batch or a period leaves in a table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtrc, chdtrc, fdtrc
from scipy.stats import rankdata

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dependence.distances import some_of
from reportgen.engine.study import Study
from reportgen.scoring import association

MOST_ROWS = 1_500  # Budget.
MOST_COLUMNS = 300  # Budget.
LEVEL = 0.05  # Literature: the conventional level, here for screening.
SHIFT = 0.02  # Simulation: the share of a feature's variance, given the outcome, from which it counts as shifted.
BEYOND_CHANCE = 0.001  # Simulation: the p-value for the number of features shifted, or for the clearest shift.
SOME = 0.2  # Simulation: the share of features that is shifted, where there is another sign.
MOST = 0.5  # Simulation: the same, where there is none.
MARGIN = 2  # Simulation: and so many more, as sex alone shifts half of a few measurements of the body.
FEWEST_SHIFTED = 3  # Simulation: fewer features are often tied to a category by their meaning.
UNRECORDED = 0.3  # Judgement: the share of the variance in a feature's missingness that lies between levels.
IN_BLOCKS = 0.25  # Judgement: the level changes from row to row at under this share of the rate in a shuffled file.


@dataclass(frozen=True, eq=False)
class Sampled:
    """One row from each of some units, in the file's order."""

    study: Study

    @cached_property
    def rows(self) -> Integers:
        design = self.study.design
        return np.sort(design.subsample(MOST_ROWS, design.random("signs of sites")).one_row_each)

    @cached_property
    def is_mostly_whole(self) -> bool:
        values = self.study.dataset.numeric[self.rows]
        return bool(np.mean((np.floor(values) < values).any(axis=0)) < 1 / 2)

    @cached_property
    def outcome(self) -> Floats:
        return self.study.target.for_scans(self.rows)

    @cached_property
    def measurements(self) -> tuple[Labels, Floats]:
        """Some numeric features, by name and as ranks. Categories are often nested in each other by their meaning."""
        dataset = self.study.dataset
        places = some_of(dataset.numeric.shape[1], MOST_COLUMNS)
        values = dataset.numeric[np.ix_(self.rows, places)]
        ranks = association.centred(rankdata(values, axis=0, nan_policy="omit") if values.size else values)
        varies = ranks.any(axis=0)
        return dataset.origins[places[varies]], ranks[:, varies]

    @cached_property
    def gaps(self) -> Floats:
        features = self.study.dataset.features
        is_missing = features.iloc[:, some_of(features.shape[1], MOST_COLUMNS)].iloc[self.rows].isna().to_numpy()
        return association.centred(is_missing[:, is_missing.any(axis=0)].astype(float))


@dataclass(frozen=True, eq=False)
class Signs:
    """Of one column, among rows with the same outcome."""

    sample: Sampled
    name: str
    codes: Integers  # The level of each sampled row, or -1 where it is missing.

    @cached_property
    def _known(self) -> Floats:
        return association.basis(np.column_stack([np.ones(len(self.codes)), self.sample.outcome, self.codes < 0]))

    def _rest(self, columns: Floats) -> Floats:
        return columns - self._known @ (self._known.T @ columns)

    @cached_property
    def _axes(self) -> Floats:
        return association.basis(self._rest(association.indicators(self.codes)))

    def _between(self, columns: Floats) -> Floats:
        """Each column's differences between levels, whose squares add up to a share of its variance."""
        rest = self._rest(columns)
        lengths = np.linalg.norm(rest, axis=0)
        return np.asarray(self._axes.T @ rest / np.where(lengths > 1e-8, lengths, np.inf))

    @cached_property
    def _shifts(self) -> Floats:
        names, ranks = self.sample.measurements
        return self._between(ranks[:, names != self.name])

    def _shifted(self, ignored: int = 0) -> int:
        """How many features differ between levels, beyond so many leading directions; 0 if chance would do as much."""
        directions, features = self._shifts.shape
        spare = len(self.codes) - self._known.shape[1] - directions
        if min(directions, features) <= ignored or spare < 1:
            return 0
        _, lengths, loadings = np.linalg.svd(self._shifts, full_matrices=False)
        parts = np.square(lengths[:, None] * loadings)
        between, noise = parts[ignored:].sum(axis=0), np.maximum(1 - parts.sum(axis=0), 1e-12) / spare
        directions -= ignored
        p_values = fdtrc(directions, spare, between / directions / noise)
        count = int(np.sum((p_values <= LEVEL) & (between - directions * noise >= SHIFT)))
        return (
            count if count and min(bdtrc(count - 1, features, LEVEL), p_values.min() * features) <= BEYOND_CHANCE else 0
        )

    @cached_property
    def shifted(self) -> int:
        return self._shifted()

    @property
    def shifted_share(self) -> float:
        return self.shifted / max(1, self._shifts.shape[1])

    @property
    def shifts_most(self) -> bool:
        return bool(self.shifted >= MOST * self._shifts.shape[1] + MARGIN)

    @property
    def shifts_in_many_ways(self) -> bool:
        """Sites each move the features their own way. A stage or a severity moves them along one line."""
        return self._shifted(ignored=1) >= max(FEWEST_SHIFTED, SOME * self._shifts.shape[1])

    @cached_property
    def has_gaps(self) -> bool:
        """Whether several features are missing mostly in some levels. One or two may be so by design, as by sex."""
        shares = np.square(self._between(self.sample.gaps)).sum(axis=0)
        return bool(np.sum(shares - self._axes.shape[1] / len(self.codes) >= UNRECORDED) >= FEWEST_SHIFTED)

    @cached_property
    def is_in_blocks(self) -> bool:
        """Within each class, since a file that is sorted by its outcome has blocks of whatever goes with that."""
        strata = self.sample.study.target.strata[self.sample.rows]
        changes = by_chance = 0.0
        for stratum in np.unique(strata):
            codes = self.codes[strata == stratum]
            changes += np.count_nonzero(np.diff(codes))
            by_chance += len(codes) - np.square(np.bincount(codes + 1)).sum() / len(codes)
        return bool(changes < IN_BLOCKS * by_chance)

    @property
    def link(self) -> float:
        """A quick p-value for the link with the outcome, by which to choose among columns."""
        outcome, levels = association.basis(self.sample.outcome), association.indicators(self.codes)
        statistic = len(levels) * np.sum(np.square(levels.T @ outcome) / levels.sum(axis=0)[:, None])
        return float(chdtrc(max(1, (levels.shape[1] - 1) * outcome.shape[1]), statistic))

    @property
    def suggest_a_site(self) -> bool:
        others = self.is_in_blocks + self.has_gaps + (self.shifted_share >= SOME)
        return others >= 2 or self.shifts_most or self.shifts_in_many_ways

    def in_words(self) -> list[str]:
        said = {
            "its levels lie in blocks in the file": self.is_in_blocks,
            "different features are missing at different levels": self.has_gaps,
            "the features differ between its levels among rows with the same outcome": self.shifted > 0,
        }
        return [words for words, holds in said.items() if holds]
