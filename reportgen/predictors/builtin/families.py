"""The built-in models, and the reference models that audits compare with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from typing import Any

from sklearn import dummy, svm, tree

from reportgen.dataset.targets.target import Guess, Target
from reportgen.errors import InputError, unknown
from reportgen.predictors.builtin.linear import CholeskyRidge, Linear, NewtonCox, NewtonLogistic
from reportgen.predictors.builtin.neighbours import KNeighborsClassifier, KNeighborsRegressor
from reportgen.predictors.builtin.predictor import BuiltIn, Guesser, LinearModel
from reportgen.predictors.labels import CODES
from reportgen.predictors.predictor import LEARNERS
from reportgen.predictors.search import Axis
from reportgen.predictors.steps import IMPUTE, STANDARDISE
from reportgen.predictors.survival import ResidualCoding


class _ScaledSVR(svm.SVR):  # type: ignore[misc]
    """Fits a standardised target, because SVR's C and epsilon are in the target's units."""

    def fit(self, features: Any, labels: Any) -> Any:
        self.mean_, self.spread_ = labels.mean(), labels.std() or 1.0
        return super().fit(features, (labels - self.mean_) / self.spread_)

    def predict(self, features: Any) -> Any:
        return super().predict(features) * self.spread_ + self.mean_


def _both(classifier: Callable[..., Any], regressor: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {"classification": classifier, "regression": regressor, "survival": regressor}


def _ensemble(name: str) -> dict[str, Callable[..., Any]]:
    """Imported on use, which most audits are spared."""

    def make(suffix: str) -> Any:
        return getattr(import_module("sklearn.ensemble"), name + suffix)()

    return _both(partial(make, "Classifier"), partial(make, "Regressor"))


@dataclass(frozen=True)
class Family:
    name: str
    estimators: dict[str, Callable[..., Any]]  # By the Target's problem.
    axes: tuple[Axis, ...]
    is_tree_based: bool = False


DECADES = (0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0)  # Judgement: the usual grid for a penalty.
NEIGHBOURS = _both(KNeighborsClassifier, KNeighborsRegressor)
TREES = _both(tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
DUMMIES = _both(dummy.DummyClassifier, dummy.DummyRegressor)
CODINGS = {"survival": ResidualCoding()}  # For the models that were not made for the problem.
BOOSTING_AXES = Axis("learning_rate", (0.01, 0.03, 0.1, 0.3)), Axis("max_leaf_nodes", (4, 31))
FAMILIES = {
    "logistic": Family("logistic regression", {"classification": NewtonLogistic}, (Axis("C", DECADES),)),
    "ridge": Family("ridge regression", {"regression": CholeskyRidge}, (Axis("alpha", tuple(1 / c for c in DECADES)),)),
    "cox": Family("Cox regression", {"survival": NewtonCox}, (Axis("alpha", tuple(1 / c for c in DECADES)),)),
    "knn": Family("nearest neighbours", NEIGHBOURS, (Axis("n_neighbors", (45, 21, 11, 5, 3, 1)),)),
    "tree": Family("decision tree", TREES, (Axis("max_depth", (1, 2, 3, 5, 8, 16)),), is_tree_based=True),
    "forest": Family("random forest", _ensemble("RandomForest"), (Axis("min_samples_leaf", (20, 8, 3, 1)),), True),
    "boosting": Family("gradient boosting", _ensemble("HistGradientBoosting"), BOOSTING_AXES, is_tree_based=True),
    "svm": Family("support vector machine", _both(svm.SVC, _ScaledSVR), (Axis("C", DECADES[2:]),)),
}


def builtin(name: str | None, target: Target, seed: int, divide_by_share: bool) -> BuiltIn:
    """By default, the target's stand-in."""
    name = name or target.stand_in
    if name not in FAMILIES:
        raise unknown("model", name, FAMILIES)
    if target.problem not in FAMILIES[name].estimators:
        raise InputError(f"--model {name} cannot do {target.problem}. Its counterpart is '{target.stand_in}'.")
    return _builtin(name, target.problem, len(target.classes), seed, divide_by_share, target.threshold, target.horizon)


@cache
def _builtin(
    name: str, problem: str, classes: int, seed: int, divide_by_share: bool, threshold: float | None, horizon: float
) -> BuiltIn:
    """Cached, so that two audits that ask for one model share its fits."""
    family = FAMILIES[name]
    estimator = family.estimators[problem]()
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    rules: dict[str, Any] = {
        "calibrate": "always" if name == "svm" else "when wide",
        "divide_by_share": divide_by_share and threshold is None,
        "threshold": threshold,
    }
    is_linear = isinstance(estimator, Linear)
    learner = LEARNERS[problem](
        estimator, classes, skips_predict=name == "forest", chooses_penalty=is_linear, **rules if classes else {}
    )
    learner = replace(learner, horizon=horizon, coding=CODES if is_linear else CODINGS.get(problem, CODES))
    kind = LinearModel if is_linear else BuiltIn
    return kind(family.name, (IMPUTE, *STANDARDISE), learner, family.axes, family.is_tree_based)


def memoriser(target: Target) -> BuiltIn:
    """One nearest neighbour: it exploits dependence between rows that a linear model would leave hidden."""
    return _nearest_one(builtin("knn", target, seed=0, divide_by_share=False))


@cache
def _nearest_one(neighbours: BuiltIn) -> BuiltIn:
    return replace(neighbours.uncorrected.fixed({"n_neighbors": 1}), name="nearest neighbour")


@cache
def guesser(guess: Guess, problem: str, classes: int, seed: int, horizon: float) -> Guesser:
    estimator = DUMMIES[problem](strategy=guess.strategy, **{"random_state": seed} if guess.is_random else {})
    return Guesser(guess.name, (), LEARNERS[problem](estimator, classes, always=guess.label, horizon=horizon))


@cache
def reference(forest: BuiltIn) -> BuiltIn:
    """Leaves of a few rows and a draw of the features suit a small table, and keep the fits short."""
    return forest.fixed({"n_estimators": 60, "min_samples_leaf": 3, "max_features": "sqrt"}).with_learner(
        calibrate="never"
    )
