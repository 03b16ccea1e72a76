"""A model in DOME's terms."""

from numbers import Real
from textwrap import shorten
from typing import Any

import numpy as np

from reportgen.predictors.introspection import (
    is_a,
    is_search,
    library_of,
    parts,
    settings_of,
    steps_of,
    unwrapped,
)
from reportgen.predictors.learner import FittedLearner, Learner
from reportgen.predictors.printing import printed
from reportgen.results import ModelKind, ModelSummary, listed

LONGEST = 400  # Layout.
PENALISED = ("sklearn.linear_model", "sklearn.svm", "sklearn.kernel_ridge", "sklearn.neural_network")
TREE_BASED = ("sklearn.tree", "sklearn.ensemble", "xgboost", "lightgbm", "catboost")
TREE_LIMITS = {"max_depth": 0, "depth": 0, "max_leaf_nodes": 0, "num_leaves": 0, "min_samples_leaf": 1, "ccp_alpha": 0}
TREE_LIMITS |= {"l2_regularization": 0, "l2_leaf_reg": 0, "reg_alpha": 0, "reg_lambda": 0}
LIMITS = {PENALISED: {"C": 0, "alpha": 0}, TREE_BASED: TREE_LIMITS, ("sklearn.neighbors",): {"n_neighbors": 1}}
"""By module, the hyperparameters that limit complexity, each with the value above which it does."""
BLACK_BOXES = (
    *("sklearn.ensemble", "sklearn.svm", "sklearn.neural_network", "sklearn.gaussian_process"),
    *("sklearn.neighbors._classification", "sklearn.neighbors._regression", "xgboost", "lightgbm", "catboost"),
)
KEEP_THEIR_INPUTS = (
    *(
        "Pipeline",
        "ColumnTransformer",
        "FeatureUnion",
        "StandardScaler",
        "MinMaxScaler",
        "MaxAbsScaler",
        "RobustScaler",
    ),
    *("OneHotEncoder", "OrdinalEncoder", "SimpleImputer", "KNNImputer"),
)
"""After these steps, a selector or a sampler, each input of the estimator is still one feature or category."""


def summarise(
    name: str, kind: ModelKind, learner: Learner, fitted: FittedLearner, steps: list[str], step_names: list[str]
) -> ModelSummary:
    """What cannot be read off the estimator is left empty, for the authors to answer."""
    *leading, final = unwrapped(fitted.estimator)
    everything, is_readable = parts(learner.template), all(map(_keeps_inputs, leading))
    is_tuned = learner.has_search or learner.chooses_penalty or any(map(_tunes, everything))
    is_black_box, interpretability = _interpretability(final, is_readable)
    return ModelSummary(
        name=name,
        is_own=kind != "stand-in",
        kind=kind,
        steps=[shorten(step, LONGEST, placeholder=" …") for step in steps],
        step_names=list(dict.fromkeys(step_names)),
        estimator=shorten(_estimator(learner), LONGEST, placeholder=" …"),
        decision=_decision(fitted),
        regularisation=_limits(final, is_tuned),
        interpretability=interpretability,
        parameters=_parameters(final) if is_readable else None,
        is_tuned=is_tuned,
        is_stacked=any(type(part).__name__.startswith(("Stacking", "Voting")) for part in everything),
        is_black_box=is_black_box,
    )


def _is_from(part: Any, modules: tuple[str, ...]) -> bool:
    """A class of ours counts as the one that it extends. One of the user's might do anything."""
    is_ours = type(part).__module__.startswith("reportgen.")
    return any(kind.__module__.startswith(modules) for kind in (type(part).__mro__ if is_ours else [type(part)]))


def _tunes(part: Any) -> bool:
    return is_search(part) or (type(part).__name__.endswith("CV") and _is_from(part, ("sklearn.linear_model",)))


def _keeps_inputs(step: Any) -> bool:
    if hasattr(step, "get_support") or hasattr(step, "fit_resample"):
        return library_of(step) is not None
    return all(is_a(part, *KEEP_THEIR_INPUTS) for part in parts(step))


def _estimator(learner: Learner) -> str:
    *_, template = steps_of(learner.template)
    if not (search := learner.search):
        return printed(template) if hasattr(template, "get_params") else repr(template)
    values = {name: [candidate[name] for candidate in search.candidates] for name in search.candidates[0]}
    ranges = listed(f"{name} from {min(tried):g} to {max(tried):g}" for name, tried in values.items())
    name = getattr(template, "description", type(template).__name__.lstrip("_"))
    return f"{name}, with {ranges} ({search.method} search of {len(search.candidates)} candidates)"


def _decision(fitted: FittedLearner) -> str:
    sentences = []
    if getattr(fitted, "sigmoids", None) is not None:
        sentences.append("Scores are calibrated by Platt’s method on inner folds of the training rows.")
    if (threshold := fitted.learner.threshold) is not None:
        sentences.append(f"A row is called positive when its predicted risk is at least {threshold:g}.")
    elif fitted.learner.divide_by_share:
        sentences.append(
            "The predicted class is the one whose probability is highest relative to its share of the training rows, "
            "so that a rare class is not ignored."
        )
    return " ".join(sentences)


def _limits(final: Any, is_tuned: bool) -> str:
    """Of the fitted estimator that predicts in the end."""
    settings = settings_of(final)
    floors = next((floors for modules, floors in LIMITS.items() if _is_from(final, modules)), {})
    if settings.get("penalty", "") is None:
        floors = {}
    values = {name: value for name in floors if isinstance(value := settings.get(name), Real)}
    shown = [f"{name} = {printed(value)}" for name, value in values.items() if floors[name] < float(value) < np.inf]
    return listed(shown, len(floors)) + ", as fitted on one training fold" * is_tuned if shown else ""


def _interpretability(final: Any, is_readable: bool) -> tuple[bool | None, str]:
    """Whether it is a black box, and the sentence."""
    is_known = library_of(final) or _is_from(final, ("reportgen.",))
    if is_known and hasattr(final, "coef_"):
        said = "Interpretable: the model is linear, so each of its inputs has a weight that can be read."
    elif is_known and hasattr(final, "tree_"):
        depth = final.get_depth()
        said = f"Interpretable in principle: the model is a single decision tree, {depth} levels deep on one fold."
    elif _is_from(final, BLACK_BOXES) and not type(final).__name__.startswith(("Stacking", "Voting", "Bagging")):
        return True, "A black box: its predictions cannot be read off a list of weights or a single tree."
    else:
        return None, ""
    return (False, said) if is_readable else (None, "")


def _parameters(estimator: Any) -> int | None:
    if hasattr(estimator, "coef_"):
        return int(np.size(estimator.coef_) + np.size(getattr(estimator, "intercept_", ())))
    members = getattr(estimator, "estimators_", [estimator])
    trees = members.ravel() if isinstance(members, np.ndarray) else members
    return int(sum(tree.tree_.node_count for tree in trees)) if all(hasattr(tree, "tree_") for tree in trees) else None
