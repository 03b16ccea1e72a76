"""The authors' own folds, as splits of a design's rows."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Integers, Labels
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.given_folds import UNKNOWN
from reportgen.designs.design import Design, Fold, Splits
from reportgen.designs.planning import FEWEST_UNITS
from reportgen.designs.splitter import Description
from reportgen.errors import InputError
from reportgen.results import counted
from reportgen.scoring import Predictions

MOST_FOLDS = 100  # Budget: more, as leave-one-out makes, are dealt into this many.


def as_predicted(dataset: Dataset, design: Design) -> Splits:
    """The test rows of each fit behind the stored predictions. Their training rows are left empty."""
    assert dataset.predictions is not None
    rows = np.intersect1d(design.rows, dataset.predictions.rows)
    one_fold = np.zeros((len(dataset.predictions.repeats), len(design.units)), dtype=np.intp)
    splits = []
    for codes in one_fold if dataset.folds is None else dataset.folds:
        tests = _tests(codes, rows)
        is_by_fold = tests and can_rank([dataset.target.values[test] for test in tests])
        splits.append([Fold(rows[:0], test, design) for test in (tests if is_by_fold else [rows])])
    return splits


def can_rank(outcomes_by_fold: list[Labels]) -> bool:
    """A ranking cannot be judged within folds of one outcome, such as leave-one-out makes."""
    return bool(np.mean([np.ptp(outcomes) > 0 for outcomes in outcomes_by_fold]) > 0.5)


def given_splits(dataset: Dataset, design: Design) -> Splits:
    """A column gives only the test rows. Unless they show otherwise, each fold trains on all the others."""
    assert dataset.folds is not None
    ours = {_key([fold.test for fold in repeat]): repeat for repeat in design.splits}
    splits = []
    for codes in dataset.folds:
        tests = _tests(np.where(codes < 0, codes, codes % MOST_FOLDS), design.rows)
        is_known = (codes != UNKNOWN) | (len(np.unique(codes[codes != UNKNOWN])) == 1)
        if same := ours.get(_key(tests)):
            splits.append(same)
        elif dataset.time is not None and _run_forward(tests, times := design.splitter.times(design)):
            splits.append([Fold(design.rows[times < times[test].min()], test, design) for test in tests])
        else:
            splits.append([Fold(np.setdiff1d(design.rows[is_known], test), test, design) for test in tests])
    return splits


def _key(tests: list[Integers]) -> frozenset[bytes]:
    return frozenset(np.sort(test).astype(np.intp).tobytes() for test in tests)


def _tests(codes: Integers, rows: Integers) -> list[Integers]:
    rows = rows[codes[rows] >= 0]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    return np.split(rows, 1 + np.flatnonzero(np.diff(codes[rows]))) if len(rows) else []


def _run_forward(tests: list[Integers], times: Integers) -> bool:
    """Whether several folds follow each other in time, after rows that none tests."""
    starts, ends = np.array(sorted((times[test].min(), times[test].max()) for test in tests)).T
    return len(tests) > 1 and times.min() < starts[0] and bool((ends[:-1] <= starts[1:]).all())


def of_predictions(dataset: Dataset, planned: Design) -> Design:
    """The planned design's units, among the rows that have a stored prediction."""
    assert dataset.predictions is not None
    rows = dataset.predictions.rows.astype(np.int32)
    is_as_planned = np.array_equal(rows, np.sort(np.concatenate([fold.test for fold in planned.splits[0]])))
    is_cross_validated = len(dataset.predictions.repeats) > 1 or (dataset.folds is not None and dataset.folds.max() > 0)
    design = replace(planned, rows=planned.rows if is_as_planned else rows, is_held_out=not is_cross_validated)
    if design.unit_count < FEWEST_UNITS or design.units_per_class.min() < 2:
        raise InputError(
            f"Too few predictions: they are of {counted(design.unit_count, design.unit)}, and a score needs at least "
            f"{FEWEST_UNITS}, with two of each class."
        )
    return design


def describe(predictions: Predictions, dataset: Dataset, design: Design) -> Description:
    """Of stored predictions, with no word on what their model saw."""
    count = len(np.unique(dataset.folds[0][dataset.folds[0] >= 0])) if dataset.folds is not None else 0
    repeats = f", in {len(predictions.repeats)} repeats" if len(predictions.repeats) > 1 else ""
    folds = {0: "with no folds given", 1: "on the test rows of the authors’ split"}.get(
        count, f"over the authors’ {count:,} folds"
    )
    scheme = f"predictions scored as they stand, {folds}{repeats}"
    return design.description._replace(kind="given", scheme=scheme, unseen="the authors’ own predictions")
