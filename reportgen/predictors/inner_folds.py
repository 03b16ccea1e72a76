"""Folds of the training rows, for whatever cross-validates inside a fit.

Such a part gets a splitter that knows the design. If the part sees all the training rows, the splitter needs no more.
If it sees only some, as inside a search, scikit-learn's metadata routing brings their numbers as `groups`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn import config_context
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from reportgen.arrays import Integers, Labels
from reportgen.predictors.introspection import is_a, lineages, splits_rows, steps_before, swaps_steps

Folds: TypeAlias = Sequence[tuple[Integers, Integers]]  # Training and test rows, by position.
Route: TypeAlias = Literal["direct", "routed"] | None  # How a part learns which rows it has, if it can.

USUAL_FOLDS = 5  # Literature: scikit-learn's default.
MOST_FOLDS = 10  # Budget.
ONE_SPLIT = "one split"  # As `cv`, asks for the last of the design's inner folds alone.
STACKERS = ("StackingClassifier", "StackingRegressor")
PREDICT_EVERY_ROW = ("CalibratedClassifierCV", *STACKERS)
PASS_ALL_ROWS = (
    *("Pipeline", "ColumnTransformer", "FeatureUnion", "VotingClassifier", "VotingRegressor", "OneVsRestClassifier"),
    *("OutputCodeClassifier", "TransformedTargetRegressor", "SelectFromModel", "RFE", "FixedThresholdClassifier"),
)
ROUTE_SOME_ROWS = (
    *("RFECV", "SequentialFeatureSelector", "CalibratedClassifierCV", "TunedThresholdClassifierCV"),
    *("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV", "OneVsOneClassifier"),
)
"""Stacking is not among them: it passes the groups on to a final estimator that cannot take them."""
TAKE_NO_SPLITTER = ("TargetEncoder", "InstanceHardnessThreshold")
NEED_THE_WHOLE_TABLE = (
    *("GroupKFold", "GroupShuffleSplit", "StratifiedGroupKFold", "LeaveOneGroupOut", "LeavePGroupsOut"),
    *("PredefinedSplit", "list", "tuple"),
)
"""As `cv`, these need groups or row numbers that a fit on some of the rows does not have."""


def splitting_parts(estimator: Any) -> list[tuple[Any, Route]]:
    return [(lineage[-1], _route(lineage)) for lineage in lineages(estimator) if splits_rows(lineage[-1])]


def _route(lineage: tuple[Any, ...]) -> Route:
    links, part = list(pairwise(lineage)), lineage[-1]
    is_resampled = any(hasattr(step, "fit_resample") for link in links for step in steps_before(*link))
    if is_resampled or is_a(part, *TAKE_NO_SPLITTER):
        return None
    if all(is_a(outer, *PASS_ALL_ROWS) or getattr(outer, "final_estimator", None) is inner for outer, inner in links):
        return "direct"
    routes = all(is_a(outer, *PASS_ALL_ROWS, *ROUTE_SOME_ROWS) and not swaps_steps(outer) for outer, _ in links)
    return "routed" if routes and not is_a(part, *STACKERS) else None


def fold_count(cv: Any) -> int:
    """How many folds it asks for. A share, such as 0.25, stands for one split of four."""
    count = round(1 / cv) if isinstance(cv, float) else cv if isinstance(cv, int) else getattr(cv, "n_splits", 0)
    return count if isinstance(count, int) else 0


def is_usable(part: Any, fewest: int) -> bool:
    """Whether its own `cv` works on training rows whose smallest class has so many."""
    is_ours = isinstance(part.cv, str) and part.cv == ONE_SPLIT
    needs_more = type(part.cv).__name__ in NEED_THE_WHOLE_TABLE or fewest < (fold_count(part.cv) or USUAL_FOLDS)
    return is_a(part, *TAKE_NO_SPLITTER) or not (is_ours or needs_more)


@dataclass(frozen=True, eq=False)
class InnerFolds:
    rows: Integers | None  # The dataset's row behind each training row. After a sampler they are not known.
    split: Callable[[Integers, int | None], Folds]
    """The design's folds of some distinct rows in order: so many, or else the design's own number."""
    rows_are_independent: bool
    is_classification: bool
    replication: float = 1.0  # The design's.

    def __call__(self, count: int | None = None) -> Folds:
        """Folds that keep together what the design keeps together; none where its units are too few."""
        if self.rows is None:
            return []
        order = np.argsort(self.rows)
        return [(order[train], order[test]) for train, test in self.split(self.rows[order], count)]

    def among(self, positions: Integers) -> Self:
        return self if self.rows is None else replace(self, rows=self.rows[positions])

    @contextmanager
    def governing(self, estimator: Any, labels: Labels) -> Iterator[dict[str, Any]]:
        """Gives these folds to its parts, unless their own already suit. Yields what its `fit` must be passed."""
        if self.is_classification and labels.dtype.kind == "f":
            # The folds balance events, but times are no classes.
            with replace(self, is_classification=False).governing(estimator, labels) as routed:
                yield routed
            return
        fewest = np.unique(labels, return_counts=True)[1].min() if self.is_classification else len(labels)
        is_routed = False
        for part, route in splitting_parts(estimator):
            route = None if self.rows is None or (self.rows_are_independent and route == "routed") else route
            if (route and not self.rows_are_independent) or not is_usable(part, fewest):
                is_single = isinstance(part.cv, float | str) or fold_count(part.cv) == 1
                count = count if 2 <= (count := fold_count(part.cv)) <= MOST_FOLDS else None
                part.cv = DesignFolds(self, route, count, is_single, is_a(part, *PREDICT_EVERY_ROW))
                is_routed |= route == "routed"
                if is_a(part, "RidgeCV", "RidgeClassifierCV"):
                    # It only keeps diagnostics, and only of its own leave-one-out.
                    part.store_cv_results = False
        with config_context(enable_metadata_routing=is_routed):
            yield {"groups": self.rows} if is_routed else {}


@dataclass(frozen=True, eq=False)
class DesignFolds(BaseCrossValidator):  # type: ignore[misc]
    training: InnerFolds = field(repr=False)
    route: Route
    count: int | None
    is_single: bool
    tests_every_row: bool

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=self.route == "routed")
        return request

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.is_single or y is None:
            return 1 if self.is_single else len(self.training(self.count)) or self.count or USUAL_FOLDS
        return len(list(self.split(X, y, groups)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Integers, Integers]]:
        labels = np.unique(np.asarray(y), axis=0 if np.ndim(y) > 1 else None, return_inverse=True)[1].ravel()
        rows = {"direct": self.training.rows, "routed": groups, None: None}[self.route]
        folds = self._usable(replace(self.training, rows=rows)(self.count), labels)
        if not folds:
            dealt = _dealt(labels, self.count or USUAL_FOLDS)
            folds = self._usable(dealt, labels) or dealt
        yield from folds[-1:] if self.is_single else folds

    def _usable(self, folds: Folds, labels: Integers) -> Folds:
        """Permuted labels can leave an inner fold without a class to train on."""
        if self.tests_every_row and folds:
            folds = _partition(folds, len(labels))
        if not self.training.is_classification:
            return folds
        usable = [(train, test) for train, test in folds if len(np.unique(labels[train])) > labels.max()]
        return [] if self.tests_every_row and len(usable) < len(folds) else usable


def _dealt(labels: Integers, count: int) -> Folds:
    """The last resort, for rows that cannot be traced or units too few to split."""
    order = np.argsort(labels, kind="stable")
    tests = [np.sort(order[number::count]) for number in range(min(count, len(labels)))]
    return [(np.setdiff1d(order, test), test) for test in tests]


def _partition(folds: Folds, rows: int) -> Folds:
    """Folds that train on the past never test the earliest rows, which stacking cannot do without."""
    tests = [test for _, test in folds]
    untested = np.setdiff1d(np.arange(rows), np.concatenate(tests))
    return [(np.delete(np.arange(rows), test), test) for test in (untested, *tests)] if len(untested) else folds


def governed(folds: InnerFolds | None, estimator: Any, labels: Labels) -> AbstractContextManager[dict[str, Any]]:
    return folds.governing(estimator, labels) if folds else nullcontext({})
