"""Logistic and ridge regression for the thousands of small fits behind permutations and leave-one-out.

They solve the problems that scikit-learn's solve, directly and without input checks.
"""

from typing import Self

import numpy as np
from scipy.special import expit, softmax

from reportgen.arrays import Floats, Labels
from reportgen.predictors.solvers import multinomial_newton, newton, solver

MOST_WEIGHTS = 300  # Budget: above this, forming the Hessian costs more than scikit-learn's L-BFGS.


class Linear:
    coef_: Floats
    intercept_: Floats

    def set_params(self, **settings: float) -> Self:
        vars(self).update(settings)
        return self


class NewtonLogistic(Linear):
    description = "reportgen’s own solver for L2-penalised logistic regression"
    C = 1.0

    def fit(self, features: Floats, labels: Labels, sample_weight: Floats | None = None) -> Self:
        self.classes_ = np.flatnonzero(np.bincount(labels))
        if (len(self.classes_) - 1) * features.shape[1] > MOST_WEIGHTS or sample_weight is not None:
            from sklearn.linear_model import LogisticRegression

            fitted = LogisticRegression(C=self.C, max_iter=100_000).fit(features, labels, sample_weight)
            self.coef_, self.intercept_ = fitted.coef_, fitted.intercept_
            return self
        if len(self.classes_) == 2:
            weights = newton(features, labels == self.classes_[1], 1 / self.C)[None]
        else:
            weights = multinomial_newton(features, labels == self.classes_[:, None], 1 / self.C)
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
        return self

    def decision_function(self, features: Floats) -> Floats:
        scores: Floats = features @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, features: Floats) -> Floats:
        scores = self.decision_function(features)
        return np.asarray(expit(scores[:, None] * [-1, 1]) if scores.ndim == 1 else softmax(scores, axis=1))

    def predict(self, features: Floats) -> Labels:
        return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])

    def __repr__(self) -> str:
        return f"{self.description}, with C = {self.C:g}"


class CholeskyRidge(Linear):
    description = "reportgen’s own solver for ridge regression"
    alpha = 1.0

    def fit(self, features: Floats, labels: Labels) -> Self:
        centre = features.mean(axis=0)
        centred = features - centre
        self.coef_ = solver(centred.T @ centred, self.alpha)((labels - labels.mean()) @ centred)
        self.intercept_ = labels.mean() - centre @ self.coef_
        return self

    def predict(self, features: Floats) -> Floats:
        return features @ self.coef_ + self.intercept_

    def __repr__(self) -> str:
        return f"{self.description}, with alpha = {self.alpha:g}"
