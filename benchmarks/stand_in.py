"""The default models as docs/models.md describes them, in plain scikit-learn, for tests and the scoreboard.

`cv` holds inner folds, for a large table or rows that are not independent. Without it, each row is left out in turn.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

SHARES = 10 ** np.arange(1.5, -5.1, -0.5)


def best_ridge(X, y, cv):
    """The penalty and its held-out mean squared error."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float).reshape(len(X), -1)
    alphas = SHARES * len(X) * X.var(axis=0).sum() / min(X.shape)
    if cv is None:
        errors = RidgeCV(alphas, store_cv_results=True, gcv_mode="svd").fit(X, y).cv_results_
    else:
        # Ridge takes a penalty for each column of the outcome.
        tiled, ridge = np.tile(y, len(alphas)), Ridge(np.repeat(alphas, y.shape[1]), solver="svd")
        errors = np.vstack([ridge.fit(X[own], tiled[own]).predict(X[test]) - tiled[test] for own, test in cv]) ** 2
        errors = errors.reshape(len(errors), len(alphas), -1).swapaxes(1, 2)
    errors = errors.reshape(-1, len(alphas)).mean(axis=0)
    best = np.flatnonzero(errors <= errors.min() * (1 + 1 / len(X)))[0]
    return alphas[best], errors[best]


class PlainRidge(RegressorMixin, BaseEstimator):
    def __init__(self, cv=None):
        self.cv = cv

    def fit(self, X, y):
        self.model_ = Ridge(best_ridge(X, y, self.cv)[0]).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class PlainLogistic(ClassifierMixin, BaseEstimator):
    def __init__(self, cv=None, tol=1e-10, replication=1):
        self.cv, self.tol, self.replication = cv, tol, replication

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        indicators = np.asarray(y)[:, None] == self.classes_
        alpha, error = best_ridge(X, indicators, self.cv)
        self.model_ = LogisticRegression(C=min(100, 1 / (alpha * error)), tol=self.tol, max_iter=10_000).fit(X, y)
        contrasts = len(self.classes_) - 1
        free = self.replication * contrasts * np.shape(X)[1]
        if contrasts * (1 - error / indicators.var(axis=0).mean()) >= 0.5 and free < len(y):
            while self.model_.C < 100 and 0.7 * (larger := np.sum(self.model_.coef_**2) / free) >= self.model_.C:
                self.model_.set_params(C=min(100, larger)).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def predict(self, X):
        return self.model_.predict(X)
