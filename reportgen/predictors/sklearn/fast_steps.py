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
from reportgen.predictors.steps import Imputer, Scaler


class FastStep:
    """Stands for a step that ignores the labels."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __deepcopy__(self, memo: object) -> "FastStep":
        return FastStep(self.original)

    def fit_transform(self, features: Any, labels: object = None) -> Any:
        shortcut = SHORTCUTS.get(type(self.original))
        self.fitted: Any = shortcut(self.original) if shortcut else None
        if self.fitted is None or (transformed := self.fitted.fit_transform(features)) is None:
            self.fitted = deepcopy(self.original)
            return self.fitted.fit_transform(features, None)
        return transformed

    def transform(self, features: Any) -> Any:
        return self.fitted.transform(features)


def fast_form_of(step: Any) -> Any:
    """A step that was told to give tables is left as it is."""
    gives_tables = any(getattr(part, "_sklearn_output_config", None) for part in parts(step))
    is_configured = gives_tables or get_config()["transform_output"] != "default"
    return FastStep(step) if type(step) in SHORTCUTS and ignores_labels(step) and not is_configured else step


def _plain(features: Any) -> Floats | None:
    """As an array, if scikit-learn would take it for one of doubles."""
    if not isinstance(features, np.ndarray | pd.DataFrame):
        return None
    values = np.asarray(features)
    is_plain = values.ndim == 2 and values.size and values.dtype in (np.float64, np.int64)
    return values.astype(float) if is_plain and not np.isinf(values).any() else None


class _Imputer(Imputer):
    def __init__(self, original: SimpleImputer) -> None:
        imputes_nan = isinstance(original.missing_values, float) and np.isnan(original.missing_values)
        self.is_usual = imputes_nan and original.strategy in ("mean", "median") and not original.add_indicator
        super().__init__(original.strategy)

    def fit_transform(self, features: Any, labels: object = None) -> Any:
        values = _plain(features)
        is_plain = self.is_usual and values is not None and not np.isnan(values).all(axis=0).any()
        return super().fit_transform(np.asarray(values)) if is_plain else None

    def transform(self, features: Any) -> Floats:
        return super().transform(np.array(features, dtype=float))


class _Scaler(Scaler):
    def __init__(self, original: StandardScaler) -> None:
        self.is_usual = original.with_mean and original.with_std

    def fit_transform(self, features: Any, labels: object = None) -> Any:
        values = _plain(features)
        return None if values is None or not self.is_usual or np.isnan(values).any() else super().fit_transform(values)

    def transform(self, features: Any) -> Floats:
        return super().transform(np.asarray(features, dtype=float))


class _Chain:
    def __init__(self, original: Pipeline) -> None:
        self.steps = [FastStep(step) for _, step in original.steps if hasattr(step, "fit")]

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
                self.blocks.append((FastStep(step), places))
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


SHORTCUTS: dict[type, Any]
SHORTCUTS = {SimpleImputer: _Imputer, StandardScaler: _Scaler, Pipeline: _Chain, ColumnTransformer: _Blocks}
"""Each one's `fit_transform` gives None to hand over."""
