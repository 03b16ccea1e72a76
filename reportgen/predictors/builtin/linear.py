"""Logistic, ridge and Cox regression for the thousands of small fits behind permutations and leave-one-out.

They solve the problems that scikit-learn's solve, without input checks.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from reportgen.arrays import Floats, Integers, Labels
from reportgen.predictors.builtin.compact import compact
from reportgen.predictors.builtin.lbfgs import lbfgs
from reportgen.predictors.builtin.penalty import best_ridge
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.search import Candidate
from reportgen.predictors.solvers import cox_newton, multinomial_newton, newton, solver
from reportgen.scoring.cox import PartialLikelihood
from reportgen.scoring.follow_up import FollowUp

MOST_WEIGHTS = 200  # Budget: above this, forming the Hessian costs more than L-BFGS does.
MOST_CLASSES = 12  # Budget: the same, as the Hessian has a block for each pair of classes.
WEAKEST_PENALTY = 0.01  # Judgement: separable classes would otherwise get none.
LEAST_VARIANCE = 1e-12  # Judgement: constant features would otherwise get no penalty.
WELL_SEPARATED = 0.5  # Simulation: the variance that least squares explains, summed over the classes' contrasts.
WORTH_REFITTING = 0.7  # Budget: as a share of the present penalty.
LOG_ODDS_VARIANCE = 4.0  # Simulation: what the features are expected to explain, before any label is seen.
LOG_HAZARD_VARIANCE = 1.0  # Judgement: the same, which gives a concordance of about 0.73.


class Linear:
    description: str
    coef_: Floats
    intercept_: Floats

    def set_params(self, **settings: float) -> Self:
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        return self.description


class NewtonLogistic(Linear):
    description = "reportgen’s own solver for L2-penalised logistic regression"
    C: float | None = None  # By default it follows from the features alone.

    def chosen_penalty(self, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Candidate:
        """Log odds are about least squares' predictions over their error variance, as in discriminant analysis.

        So a ridge penalty on the indicators, times that variance, is the same prior on the log odds' weights.
        """
        classes = np.flatnonzero(np.bincount(labels))
        indicators = labels[:, None] == (classes if len(classes) > 2 else classes[-1:])
        ridge = best_ridge(features, indicators.astype(float), inner_folds)
        if ridge is None:
            return {}
        penalty = max(ridge.penalty * ridge.error, WEAKEST_PENALTY)
        if (len(classes) - 1) * (1 - ridge.error / indicators.var(axis=0).mean()) >= WELL_SEPARATED:
            penalty = _relaxed(penalty, features, labels, inner_folds.replication)
        return {"C": 1 / penalty}

    def fit(self, features: Floats, labels: Labels, sample_weight: Floats | None = None) -> Self:
        self.classes_ = np.flatnonzero(np.bincount(labels))
        members = labels == self.classes_[len(self.classes_) == 2 :, None]
        if _is_beyond_newton(features, len(self.classes_)) or sample_weight is not None:
            table = compact(features)
            weights = lbfgs(
                table, members, self._penalty(lambda: max(table.total_variance, LEAST_VARIANCE)), sample_weight
            )
        else:
            penalty = self._penalty(lambda: _total_variance(features))
            weights = (newton if len(members) == 1 else multinomial_newton)(features, members.squeeze(), penalty)
        weights = np.atleast_2d(weights)
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
        return self

    def fit_among(self, features: Floats, labels: Labels, rows: Integers) -> Self:
        """On some rows, which hold every class. Giving the others no weight spares a large table's copy."""
        if self.C and _is_beyond_newton(features, len(np.unique(labels))):
            return self.fit(features, labels, np.bincount(rows, minlength=len(labels)).astype(float))
        return self.fit(features[rows], labels[rows])

    def _penalty(self, total_variance: Callable[[], float]) -> float:
        return 1 / self.C if self.C else total_variance() / LOG_ODDS_VARIANCE

    def decision_function(self, features: Floats) -> Floats:
        scores: Floats = features @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, features: Floats) -> Floats:
        scores = self.decision_function(features)
        return np.asarray(expit(scores[:, None] * [-1, 1]) if scores.ndim == 1 else softmax(scores, axis=1))

    def predict(self, features: Floats) -> Labels:
        return np.asarray(self.classes_[self.predict_proba(features).argmax(axis=1)])


class CholeskyRidge(Linear):
    description = "reportgen’s own solver for ridge regression"
    alpha: float | None = None  # By default, what suits features that explain half of the variance.

    def chosen_penalty(self, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Candidate:
        ridge = best_ridge(features, labels[:, None], inner_folds)
        return {"alpha": ridge.penalty} if ridge else {}

    def fit(self, features: Floats, labels: Labels) -> Self:
        centre = features.mean(axis=0)
        centred = features - centre
        penalty = self.alpha or _total_variance(centred)
        self.coef_ = solver(centred.T @ centred, penalty)((labels - labels.mean()) @ centred)
        self.intercept_ = labels.mean() - centre @ self.coef_
        return self

    def predict(self, features: Floats) -> Floats:
        return features @ self.coef_ + self.intercept_


class NewtonCox(Linear):
    description = "reportgen’s own solver for L2-penalised Cox regression, with Breslow’s ties and baseline hazard"
    alpha: float | None = None  # By default it follows from the features alone.

    def chosen_penalty(self, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Candidate:
        """As for logistic regression, with martingale residuals in place of the indicators."""
        ridge = best_ridge(features, FollowUp.of(labels).residuals[:, None], inner_folds)
        return {"alpha": max(ridge.penalty * ridge.error, WEAKEST_PENALTY)} if ridge else {}

    def fit(self, features: Floats, labels: Labels) -> Self:
        follow_up = FollowUp.of(labels)
        self.coef_ = cox_newton(features, follow_up, self.alpha or _total_variance(features) / LOG_HAZARD_VARIANCE)
        self.likelihood_ = PartialLikelihood(follow_up, self.predict(features))
        return self

    def predict(self, features: Floats) -> Floats:
        return features @ self.coef_

    def risks_by(self, features: Floats, time: float) -> Floats:
        log_hazards = self.predict(features) + self.likelihood_.log_baseline(time)
        return np.asarray(-np.expm1(-np.exp(np.minimum(log_hazards, 50))))


def _is_beyond_newton(features: Floats, classes: int) -> bool:
    return classes > MOST_CLASSES or (classes - 1) * features.shape[1] > MOST_WEIGHTS


def _relaxed(penalty: float, features: Floats, labels: Labels, replication: float) -> float:
    """Least squares undervalues a sharp boundary, so the penalty is lowered while the weights outgrow its prior.

    This is MacKay's update at its most cautious: every weight counts as free, and a unit's rows as copies.
    """
    free = replication * (len(np.unique(labels)) - 1) * features.shape[1]
    while penalty > WEAKEST_PENALTY and free < len(labels):
        weights = NewtonLogistic().set_params(C=1 / penalty).fit(features, labels).coef_
        if (lower := free / np.square(weights).sum()) > WORTH_REFITTING * penalty:
            break
        penalty = max(float(lower), WEAKEST_PENALTY)
    return penalty


def _total_variance(features: Floats) -> float:
    """After standard scaling, the number of features."""
    mean = features.mean(axis=0)
    return max(float(np.einsum("ij,ij->", features, features) / len(features) - mean @ mean), LEAST_VARIANCE)
