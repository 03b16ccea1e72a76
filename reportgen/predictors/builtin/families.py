"""The built-in models, and the reference models that audits compare with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from typing import Any, Literal

from sklearn import dummy, neighbors, svm, tree

from reportgen.errors import InputError, unknown
from reportgen.predictors.builtin.logistic import QuickLogistic
from reportgen.predictors.builtin.ridge import QuickRidge
from reportgen.predictors.learner import Learner
from reportgen.predictors.predictor import Model
from reportgen.predictors.search import Axis, search_over
from reportgen.predictors.steps import IMPUTE, STANDARDISE


class _FewNeighbours:
    """Makes do with fewer neighbours on the few training rows at the foot of a learning curve."""

    n_neighbors: int

    def fit(self, features: Any, labels: Any) -> Any:
        self.n_neighbors = min(self.n_neighbors, len(labels))
        return super().fit(features, labels)  # type: ignore[misc]


class KNeighborsClassifier(_FewNeighbours, neighbors.KNeighborsClassifier):  # type: ignore[misc]
    pass


class KNeighborsRegressor(_FewNeighbours, neighbors.KNeighborsRegressor):  # type: ignore[misc]
    pass


class _ScaledSVR(svm.SVR):  # type: ignore[misc]
    """Fits a standardised target, because SVR's C and epsilon are in the target's units."""

    def fit(self, features: Any, labels: Any) -> Any:
        self.mean_, self.spread_ = labels.mean(), labels.std() or 1.0
        return super().fit(features, (labels - self.mean_) / self.spread_)

    def predict(self, features: Any) -> Any:
        return super().predict(features) * self.spread_ + self.mean_


def _ensemble(name: str) -> Any:
    """Imported on use, which most audits are spared."""
    return getattr(import_module("sklearn.ensemble"), name)()


@dataclass(frozen=True)
class Family:
    name: str
    classifier: Callable[[], Any] | None
    regressor: Callable[[], Any] | None
    axes: tuple[Axis, ...]
    """What --tune searches; the first is the main hyperparameter."""
    ignores_scale: bool = False


DECADES = (0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
FAMILIES = {
    "logistic": Family("logistic regression", QuickLogistic, None, (Axis("C", DECADES),)),
    "ridge": Family("ridge regression", None, QuickRidge, (Axis("alpha", tuple(1 / c for c in DECADES)),)),
    "knn": Family(
        "nearest neighbours", KNeighborsClassifier, KNeighborsRegressor, (Axis("n_neighbors", (45, 21, 11, 5, 3, 1)),)
    ),
    "tree": Family(
        "decision tree",
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        (Axis("max_depth", (1, 2, 3, 5, 8, 16)),),
        ignores_scale=True,
    ),
    "forest": Family(
        "random forest",
        partial(_ensemble, "RandomForestClassifier"),
        partial(_ensemble, "RandomForestRegressor"),
        (Axis("min_samples_leaf", (20, 8, 3, 1)),),
        ignores_scale=True,
    ),
    "boosting": Family(
        "gradient boosting",
        partial(_ensemble, "HistGradientBoostingClassifier"),
        partial(_ensemble, "HistGradientBoostingRegressor"),
        (Axis("learning_rate", (0.01, 0.03, 0.1, 0.3)), Axis("max_leaf_nodes", (4, 31))),
        ignores_scale=True,
    ),
    "svm": Family("support vector machine", svm.SVC, _ScaledSVR, (Axis("C", DECADES[2:]),)),
}


def default_name(classes: int) -> str:
    return "logistic" if classes else "ridge"


@cache
def builtin(name: str, classes: int, seed: int, divide_by_share: bool) -> Model:
    """Cached, so that two audits that ask for one model share its fits."""
    if name not in FAMILIES:
        raise unknown("model", name, FAMILIES)
    family = FAMILIES[name]
    make = family.classifier if classes else family.regressor
    if make is None:
        task = "classification" if classes else "regression"
        raise InputError(f"--model {name} cannot do {task}. Its counterpart is '{default_name(classes)}'.")
    estimator = make()
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    calibrate: Literal["always", "when wide"] = "always" if name == "svm" else "when wide"
    learner = Learner(estimator, classes, calibrate, divide_by_share) if classes else Learner(estimator, classes)
    return Model(family.name, (IMPUTE, STANDARDISE), learner, is_linear=name == default_name(classes))


def family_of(model: Model) -> Family | None:
    return None if model.is_own else next((f for f in FAMILIES.values() if f.name == model.name), None)


def ignores_scale(model: Model) -> bool:
    family = family_of(model)
    return family is not None and family.ignores_scale


def tuned(model: Model, method: str, metric: str, seed: int) -> Model:
    """A built-in model whose hyperparameters are chosen, by that metric, inside each training fold."""
    family = family_of(model)
    assert family is not None
    return replace(model, learner=replace(model.learner, search=search_over(family.axes, method, metric, seed)))


@cache
def memoriser(classes: int) -> Model:
    """One nearest neighbour: it exploits dependence between rows that a linear model would leave hidden."""
    estimator = KNeighborsClassifier(n_neighbors=1) if classes else KNeighborsRegressor(n_neighbors=1)
    return Model("nearest neighbour", (IMPUTE, STANDARDISE), Learner(estimator, classes))


@cache
def guesser(name: str, classes: int, **rule: Any) -> Model:
    """A model that ignores the features; `rule` goes to scikit-learn's dummy."""
    estimator = dummy.DummyClassifier(**rule) if classes else dummy.DummyRegressor(**rule)
    return Model(name, (), Learner(estimator, classes), is_guess=True)


@cache
def constant_guesser(name: str, classes: int, label: int) -> Model:
    return Model(name, (), Learner(None, classes, always=label), is_guess=True)
