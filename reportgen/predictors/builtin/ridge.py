"""scikit-learn's ridge regression without its input checks, which cost more than the fit."""

from typing import Self

from reportgen.arrays import Floats, Labels
from reportgen.predictors.builtin.logistic import Linear
from reportgen.predictors.solvers import solver


class QuickRidge(Linear):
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
        return f"Ridge(alpha={self.alpha})"
