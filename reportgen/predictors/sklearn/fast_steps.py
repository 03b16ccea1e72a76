"""The commonest scikit-learn steps without their overhead, which is most of the cost of fitting a small pipeline.

Each gives what its original gives, and hands over to the original whenever the input is not plain.
"""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from reportgen.arrays import Floats
from reportgen.predictors.introspection import ignores_labels, parts
from reportgen.predictors.steps import MedianImputer


class Quick:
    """Stands for a step that ignores the labels."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __deepcopy__(self, memo: object) -> "Quick":
        return Quick(self.original)

    def fit_transform(self, features: Any, labels: object = None) -> Any:
        shortcut = SHORTCUTS.get(type(self.original))
        self.fitted: Any = shortcut(self.original) if shortcut else None
        if self.fitted is None or (transformed := self.fitted.fit_transform(features)) is None:
            self.fitted = deepcopy(self.original)
            return self.fitted.fit_transform(features, None)
        return transformed

    def transform(self, features: Any) -> Any:
        return self.fitted.transform(features)


def quickened(step: Any) -> Any:
    """A step that was told to give tables is left as it is."""
    is_configured = get_config()["transform_output"] != "default" or any(
        getattr(part, "_sklearn_output_config", None) for part in parts(step)
    )
    return Quick(step) if type(step) in SHORTCUTS and ignores_labels(step) and not is_configured else step


def _plain(features: Any) -> Floats | None:
    """As an array, if scikit-learn would take it for one of doubles."""
    if not isinstance(features, np.ndarray | pd.DataFrame):
        return None
    values = np.asarray(features)
    is_plain = values.ndim == 2 and values.size and values.dtype in (np.float64, np.int64)
    return values.astype(float) if is_plain and not np.isinf(values).any() else None


class _Imputer:
    def __init__(self, original: SimpleImputer) -> None:
        self.original = original

    def fit_transform(self, features: Any) -> Floats | None:
        original, values = self.original, _plain(features)
        imputes_nan = isinstance(original.missing_values, float) and np.isnan(original.missing_values)
        is_usual = imputes_nan and original.strategy in ("mean", "median") and not original.add_indicator
        if values is None or not is_usual or np.isnan(values).all(axis=0).any():
            return None
        self.medians = MedianImputer()
        self.medians.training = values
        return self.transform(values)

    def transform(self, features: Any) -> Floats:
        values = np.array(features, dtype=float)
        if self.original.strategy == "median":
            return self.medians.transform(values)
        is_missing = np.isnan(values)
        return np.where(is_missing, np.nanmean(self.medians.training, axis=0), values) if is_missing.any() else values


class _Scaler:
    def __init__(self, original: StandardScaler) -> None:
        self.original = original

    def fit_transform(self, features: Any) -> Floats | None:
        values = _plain(features)
        if values is None or not (self.original.with_mean and self.original.with_std) or np.isnan(values).any():
            return None
        self.mean, self.spread = values.mean(axis=0), values.std(axis=0)
        # scikit-learn's bound on the spread that rounding alone can give a constant column.
        self.spread[self.spread <= len(values) * np.finfo(float).eps * np.abs(self.mean)] = 1
        return self.transform(values)

    def transform(self, features: Any) -> Floats:
        scaled: Floats = (np.asarray(features, dtype=float) - self.mean) / self.spread
        return scaled


class _Chain:
    def __init__(self, original: Pipeline) -> None:
        self.steps = [Quick(step) for _, step in original.steps if hasattr(step, "fit")]

    def fit_transform(self, features: Any) -> Any:
        for step in self.steps:
            features = step.fit_transform(features)
        return features

    def transform(self, features: Any) -> Any:
        for step in self.steps:
            features = step.transform(features)
        return features


class _Blocks:
    """A ColumnTransformer that selects by lists of names and drops the rest."""

    def __init__(self, original: ColumnTransformer) -> None:
        self.original = original

    def fit_transform(self, table: Any) -> Any:
        original = self.original
        if not isinstance(table, pd.DataFrame) or original.remainder != "drop" or original.transformer_weights:
            return None
        self.blocks = []
        for _, step, columns in original.transformers:
            names = columns(table) if callable(columns) else columns
            if not isinstance(names, list | pd.Index) or step == "passthrough":
                return None
            if len(names) and step != "drop":
                # Positions and masks are not found among the names either.
                if (places := table.columns.get_indexer(pd.Index(names))).min() < 0:
                    return None
                self.blocks.append((Quick(step), places))
        outputs = [step.fit_transform(table.take(places, axis=1)) for step, places in self.blocks]
        if not outputs:
            return None
        filled = sum(each.nnz if sparse.issparse(each) else each.size for each in outputs)
        density = filled / (len(table) * sum(each.shape[1] for each in outputs) or 1)
        self.is_sparse = any(map(sparse.issparse, outputs)) and density < original.sparse_threshold
        return self._joined(outputs)

    def transform(self, table: pd.DataFrame) -> Any:
        return self._joined([step.transform(table.take(places, axis=1)) for step, places in self.blocks])

    def _joined(self, outputs: list[Any]) -> Any:
        if self.is_sparse:
            return sparse.hstack([sparse.csr_matrix(each) for each in outputs]).tocsr()
        return np.hstack([each.toarray() if sparse.issparse(each) else each for each in outputs])


SHORTCUTS: dict[type, Any] = {
    SimpleImputer: _Imputer,
    StandardScaler: _Scaler,
    Pipeline: _Chain,
    ColumnTransformer: _Blocks,
}
"""Each one's `fit_transform` gives None to hand over."""
