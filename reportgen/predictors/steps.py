"""Preprocessing steps.

The transformers here give the results of their scikit-learn counterparts, which the tests check. They exist because an
audit fits each one thousands of times, and scikit-learn's input checks cost more than the arithmetic.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf
from sklearn.preprocessing import MinMaxScaler

from reportgen.arrays import Floats, Labels
from reportgen.predictors.inner_folds import InnerFolds, governed
from reportgen.predictors.labels import CODES, LabelCoding

MANY_ROWS = 300  # Budget: from here on, a rotation costs more than several iterative fits.
WORTH_ROTATING = 1.5  # Budget: it then pays only above so many columns for each row.


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    template: Any  # An unfitted transformer or sampler.
    uses_labels: bool = True
    """A step that does not can be fitted once for every model and permutation that shares its training rows."""
    coding: LabelCoding = CODES
    splits_rows: bool = False  # Whether it cross-validates by itself.

    @property
    def is_sampler(self) -> bool:
        """A sampler changes the training rows, and leaves test rows alone."""
        return hasattr(self.template, "fit_resample")

    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds | None = None) -> tuple[Any, Any, Labels]:
        """The fitted step, and the rows to go on with."""
        fitted = deepcopy(self.template)
        if not self.uses_labels:
            return fitted, fitted.fit_transform(features, None), labels
        coding = self.coding.among(labels)
        shown = coding.shown(labels, features)
        with governed(inner_folds if self.splits_rows else None, fitted, labels) as routed:
            if self.is_sampler:
                resampled, shown = fitted.fit_resample(features, shown)
                return fitted, resampled, coding.codes(shown)
            if hasattr(fitted, "fit_transform"):
                return fitted, fitted.fit_transform(features, shown, **routed), labels
            return fitted, fitted.fit(features, shown, **routed).transform(features), labels


class Columns:
    """Takes some of a table's columns."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def transform(self, table: Any, labels: object = None) -> Any:
        return table[self.names]

    fit_transform = transform


class AsArray:
    """Spares an estimator that ignores column names from checking them in every call."""

    def transform(self, features: Any, labels: object = None) -> Floats:
        return features.to_numpy(dtype=float, na_value=np.nan) if hasattr(features, "iloc") else features  # type: ignore[no-any-return]

    fit_transform = transform


@dataclass
class Imputer:
    """SimpleImputer(keep_empty_features=True), which works out only the columns that have a cell to fill."""

    strategy: Literal["median", "mean", "zero"] = "median"

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.training = features
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        # One missing cell makes the least value missing.
        if not np.isnan(features.min(initial=0)):
            return features
        is_missing = np.isnan(features)
        needed, fills = is_missing.any(axis=0), np.zeros(features.shape[1])
        if self.strategy == "mean":
            fills[needed] = np.nanmean(self.training[:, needed], axis=0)
        elif self.strategy == "median":
            ordered = np.sort(self.training[:, needed], axis=0)
            middle = (np.count_nonzero(~np.isnan(ordered), axis=0) - [[1], [0]]) // 2
            fills[needed] = np.take_along_axis(ordered, middle, axis=0).mean(axis=0)
        return np.where(is_missing, np.nan_to_num(fills), features)


class ConstantRemover:
    """VarianceThreshold."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        varies = (features != features[0]).any(axis=0)
        # With nothing that varies, constant columns let the model fall back on its intercept.
        self.kept = np.flatnonzero(varies) if varies.any() and not varies.all() else slice(None)
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        return features if isinstance(self.kept, slice) else features.take(self.kept, axis=1)


class Scaler:
    """StandardScaler, for a table without missing cells."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.mean = features.mean(axis=0)
        centred: Floats = features - self.mean
        self.spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(features))
        # scikit-learn's bound on the spread that rounding alone can give a constant column.
        self.spread[self.spread <= len(features) * np.finfo(float).eps * np.abs(self.mean)] = 1
        centred /= self.spread
        return centred

    def transform(self, features: Floats) -> Floats:
        centred: Floats = features - self.mean
        centred /= self.spread
        return centred


@dataclass
class RowSpace:
    """Rotates a wide matrix onto the space that its rows span, which leaves an L2-penalised linear model unchanged.

    The Cholesky factor of the rows' inner products holds the rotated rows. Pivoting finds rows that span the space.
    """

    least_ratio: float = 1  # Of columns to rows, up to which a table of many rows is left as it is.

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.training: Floats | None = None
        if features.shape[1] <= len(features) * (self.least_ratio if len(features) >= MANY_ROWS else 1):
            return features
        products = features.dot(features.T)
        factor, order, rank, _ = dpstrf(products.T, tol=1e-12 * products.trace(), lower=True, overwrite_a=True)
        rotated = np.zeros(factor.shape)
        rotated[order - 1, :rank] = np.tril(factor[:, :rank])
        self.training, self.spanning, self.factor = features, order[:rank] - 1, factor[:rank, :rank].copy(order="F")
        return rotated

    def transform(self, features: Floats) -> Floats:
        if self.training is None:
            return features
        products = self.training.dot(features.T)[self.spanning]
        rotated = np.zeros((len(features), len(self.training)))
        rotated[:, : len(self.factor)] = solve_triangular(self.factor, products, lower=True, check_finite=False).T
        return rotated

    def undo(self, weights: Floats) -> Floats:
        """Weights of the rotated columns as weights of the original ones."""
        if self.training is None:
            return weights
        of_rows = np.zeros((len(weights), len(self.training)))
        of_rows[:, self.spanning] = solve_triangular(self.factor, weights.T[: len(self.factor)], "T", lower=True).T
        return of_rows @ self.training


AS_ARRAY = Step("conversion to an array", AsArray(), uses_labels=False)
IMPUTE = Step("median imputation", Imputer(), uses_labels=False)
DROP_CONSTANT = Step("removal of constant columns", ConstantRemover(), uses_labels=False)
SCALE = Step("standard scaling", Scaler(), uses_labels=False)
STANDARDISE = DROP_CONSTANT, SCALE
MIN_MAX = Step("min-max scaling", MinMaxScaler(), uses_labels=False)
ROW_SPACE = Step("rotation onto the row space", RowSpace(), uses_labels=False)
ROW_SPACE_IF_MUCH_WIDER = replace(ROW_SPACE, template=RowSpace(WORTH_ROTATING))


class Training(NamedTuple):
    """Training rows on their way through a model's steps."""

    features: Any
    labels: Labels
    inner_folds: InnerFolds | None = None
    transformers: tuple[Any, ...] = ()  # The fitted steps that test rows must pass through.

    def through(self, steps: Sequence[Step]) -> "Training":
        features, labels, inner_folds, transformers = self
        for step in steps:
            fitted, features, labels = step.fit(features, labels, inner_folds)
            if not step.is_sampler:
                transformers += (fitted,)
            elif inner_folds:
                inner_folds = replace(inner_folds, rows=None)
        return Training(features, labels, inner_folds, transformers)


def transform(transformers: Sequence[Any], features: Any) -> Any:
    for transformer in transformers:
        features = transformer.transform(features)
    return features
