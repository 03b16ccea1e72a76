"""Nearest neighbours that are the same on every processor."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import neighbors

MOST_FOR_A_TREE = 15  # Literature: with more features, scikit-learn finds distances by a product of matrices.
EXACT_BITS = 24  # Literature: the squares of such numbers, and their sums, fit in the 53 bits of a double.


class _Neighbours:
    """Processors add up a product of matrices in different orders, and the last digit then decides between tied rows.

    So the features are rounded to a grid, at about seven digits, on which every sum is exact.
    """

    n_neighbors: int

    def fit(self, features: Any, labels: Any) -> Any:
        # The foot of a learning curve has few training rows.
        self.n_neighbors = min(self.n_neighbors, len(labels))
        self.step_ = None
        if not issparse(features) and (features.shape[1] > MOST_FOR_A_TREE or self.n_neighbors >= len(labels) // 2):
            longest = np.linalg.norm(features, axis=1).max()
            self.step_ = 2.0 ** (int(np.frexp(longest)[1]) - EXACT_BITS)
        return super().fit(self._on_grid(features), labels)  # type: ignore[misc]

    def predict(self, features: Any) -> Any:
        return super().predict(self._on_grid(features))  # type: ignore[misc]

    def _on_grid(self, features: Any) -> Any:
        return features if self.step_ is None else np.rint(np.asarray(features, dtype=float) / self.step_) * self.step_


class KNeighborsClassifier(_Neighbours, neighbors.KNeighborsClassifier):  # type: ignore[misc]
    def predict_proba(self, features: Any) -> Any:
        return super().predict_proba(self._on_grid(features))


class KNeighborsRegressor(_Neighbours, neighbors.KNeighborsRegressor):  # type: ignore[misc]
    pass
