"""Forward validation: train on the past, and test on later rows."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design, Fold
from reportgen.designs.ordered import IN_ORDER, Ordered, cut, described
from reportgen.designs.splitter import Description
from reportgen.results import counted
from reportgen.scoring import Metric

JACKKNIFE_BLOCKS = 10  # Simulation: few, because what is close in time errs alike.
LEAD_IN = 1 / 3  # Judgement: the share of the rows that come first, and are only trained on.
SHORTEST_LEAD_IN = 1 / 6  # Judgement: the same, where a class occurs only early.
LONGEST_LEAD_IN = 2 / 3  # Judgement: the same, where a class occurs only late.
PAST_KEPT = 1 / 3  # Judgement: a fold must keep this much of its past once its test units are taken out.


class Forward(Ordered):
    """Each unit is tested in one period at most, by a model of the other units' earlier rows."""

    tests_every_row = False

    def describe(self, design: Design) -> Description:
        how = f"{counted(design.fold_count, 'fold')} in time, each predicted from earlier rows only"
        unseen = "later rows" + (f" of unseen {design.unit}s" if design.unit != "row" else "")
        return described("temporal", design.unit, f"forward validation with {how}", unseen, "one-step-ahead")

    def leave_one_out(self, design: Design) -> list[Fold]:
        """Each unit's tested rows, predicted from all that came before them."""
        places = np.searchsorted(design.rows, np.sort(np.concatenate([fold.test for fold in design.splits[0]])))
        units = design.members[places]
        folds = [self._fold_of(design, places[units == unit]) for unit in np.unique(units)]
        return [fold for fold in folds if len(fold.train)] or design.splits[0]

    def jackknife_blocks(self, design: Design, scored: Integers) -> Integers:
        """Runs of whole units."""
        scored = scored[np.argsort(self.periods[scored], kind="stable")]
        _, firsts, unit = np.unique(design.units[scored], return_index=True, return_inverse=True)
        blocks = np.zeros(len(design.units), dtype=np.intp)
        blocks[scored] = cut(firsts[unit], JACKKNIFE_BLOCKS)
        return blocks

    def variance_inflation(self, metric: Metric) -> float:
        return 1 if metric.scale == "share" else IN_ORDER

    def informative_share(self, design: Design) -> float:
        return float(self.is_later(design).mean())

    def times(self, design: Design) -> Integers:
        return self.when(design)

    def interleaving(self, both: Dataset, training_rows: int, are_in_one_file: bool) -> tuple[float, str]:
        if both.time is None:
            return 0.0, ""
        share = float((both.time.iloc[training_rows:] < both.time.iloc[:training_rows].max()).mean())
        return share, "were collected before the last training row"

    def is_later(self, design: Design) -> Labels:
        """The rows after the lead-in, which moves so that each class has two rows in it, and if possible two after."""
        when = self.when(design)
        classes = design.classes[design.rows[np.argsort(when, kind="stable")]]
        places = [np.flatnonzero(classes == label) for label in np.unique(classes)]
        learned, lost = max(own[:2][-1] for own in places) + 1, min(own[-2:][0] for own in places)
        fewest, usual, most = (share * len(classes) for share in (SHORTEST_LEAD_IN, LEAD_IN, LONGEST_LEAD_IN))
        needed = np.clip(min(learned, lost), fewest, most)
        wanted = max(needed, min(usual, lost))
        periods, sizes = np.unique(when, return_counts=True)
        before = np.cumsum(sizes) - sizes
        start = np.where(before >= min(needed, before[-1]), np.abs(before - wanted), np.inf).argmin()
        return np.asarray(when >= periods[start])

    def _candidates(self, design: Design) -> Iterator[list[Fold]]:
        """A random one of each unit's later rows decides when it is tested.

        Where every unit spans a few periods, a whole period leaves no other units to train on, and so is shared out.
        """
        when = self.when(design)
        later = design.random("periods").permutation(np.flatnonzero(self.is_later(design)))
        anchors = later[np.sort(np.unique(design.members[later], return_index=True)[1])]
        anchors = anchors[np.argsort(when[anchors], kind="stable")]
        for order, fewest in ((when[anchors], 1), (np.arange(len(anchors)), 2)):
            for count in range(design.folds, fewest - 1, -1):
                runs = cut(order, count)
                folds = [self._fold_of(design, anchors[runs == run]) for run in range(runs.max() + 1)]
                pasts = [np.sum(when < self.periods.take(fold.test, mode="clip").min()) for fold in folds]
                if all(len(fold.train) >= PAST_KEPT * past for fold, past in zip(folds, pasts, strict=True)):
                    yield folds

    def _fold_of(self, design: Design, places: Integers) -> Fold:
        """Tests the units of some rows in play, over the periods that those rows span."""
        when = self.when(design)
        is_past = when < when[places].min()
        is_test = np.isin(design.members, design.members[places]) & ~is_past & (when <= when[places].max())
        return design.holding_out(is_test, may_train=is_past)
