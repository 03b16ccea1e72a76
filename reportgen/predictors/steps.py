"""Preprocessing steps.

The transformers here give the results of their scikit-learn counterparts, which the tests check. They exist because an
audit fits each one thousands of times, and scikit-learn's input checks cost more than the arithmetic.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.labels import CODES, Naming


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    template: Any
    """An unfitted transformer or sampler."""
    uses_labels: bool = True
    """A step that does not can be fitted once for every model and permutation that shares its training rows."""
    naming: Naming = CODES
    splits_rows: bool = False
    """Whether it cross-validates by itself."""

    @property
    def is_sampler(self) -> bool:
        """A sampler changes the training rows, and leaves test rows alone."""
        return hasattr(self.template, "fit_resample")

    def fit(self, features: Any, labels: Labels, inner_folds: InnerFolds | None = None) -> tuple[Any, Any, Labels]:
        """The fitted step, and the rows to go on with."""
        fitted = deepcopy(self.template)
        if not self.uses_labels:
            return fitted, fitted.fit_transform(features, None), labels
        naming = self.naming.among(labels)
        shown = naming.shown(labels, features)
        if self.splits_rows and inner_folds:
            inner_folds.govern(fitted, labels, shown)
        if self.is_sampler:
            resampled, shown = fitted.fit_resample(features, shown)
            return fitted, resampled, naming.codes(shown)
        if hasattr(fitted, "fit_transform"):
            return fitted, fitted.fit_transform(features, shown), labels
        return fitted, fitted.fit(features, shown).transform(features), labels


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


class MedianImputer:
    """SimpleImputer(strategy="median", keep_empty_features=True)."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.training = features
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        is_missing = np.isnan(features)
        if not is_missing.any():
            return features
        needed = np.flatnonzero(is_missing.any(axis=0))
        ordered = np.sort(self.training[:, needed], axis=0)
        present = np.count_nonzero(~np.isnan(ordered), axis=0)
        middle = np.take_along_axis(ordered, np.stack([(present - 1) // 2, present // 2]), axis=0)
        medians = np.zeros(features.shape[1])
        medians[needed] = np.nan_to_num(middle.mean(axis=0))
        return np.where(is_missing, medians, features)


class Standardiser:
    """VarianceThreshold, then StandardScaler unless `scale` is off."""

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        varies = (features != features[0]).any(axis=0)
        # With nothing that varies, constant columns let the model fall back on its intercept.
        self.kept = np.flatnonzero(varies) if varies.any() and not varies.all() else slice(None)
        kept = features[:, self.kept]
        if not self.scale:
            return kept
        self.mean = kept.mean(axis=0)
        centred: Floats = kept - self.mean
        self.spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(kept)) if varies.any() else 1.0
        centred /= self.spread
        return centred

    def transform(self, features: Floats) -> Floats:
        kept = features[:, self.kept]
        return (kept - self.mean) / self.spread if self.scale else kept


class RowSpace:
    """Rotates a wide matrix onto the space that its rows span, which leaves an L2-penalised linear model unchanged."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.training = features if features.shape[1] > len(features) else None
        if self.training is None:
            return features
        eigenvalues, vectors = np.linalg.eigh(features @ features.T)
        lengths = np.sqrt(np.where(eigenvalues > 1e-12 * eigenvalues[-1], eigenvalues, 0))
        self.rotation = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
        rotated: Floats = vectors * lengths
        return rotated

    def transform(self, features: Floats) -> Floats:
        return features if self.training is None else features @ self.training.T @ self.rotation

    def undo(self, weights: Floats) -> Floats:
        """Weights of the rotated columns as weights of the original ones."""
        return weights if self.training is None else weights @ self.rotation.T @ self.training


AS_ARRAY = Step("conversion to an array", AsArray(), uses_labels=False)
IMPUTE = Step("median imputation", MedianImputer(), uses_labels=False)
STANDARDISE = Step("standard scaling", Standardiser(), uses_labels=False)
DROP_CONSTANT = Step("removal of constant columns", Standardiser(scale=False), uses_labels=False)
ROW_SPACE = Step("rotation onto the row space", RowSpace(), uses_labels=False)
