"""A model in DOME's terms."""

from textwrap import shorten
from typing import Any

import numpy as np

from reportgen.predictors.introspection import is_pipeline, is_search, parts
from reportgen.predictors.learner import FittedLearner, Learner
from reportgen.predictors.printing import printed
from reportgen.results import ModelKind, ModelSummary, listed

LONGEST = 400  # Layout.
REGULARISERS = (
    *("C", "alpha", "l1_ratio", "l2_regularization", "reg_alpha", "reg_lambda", "ccp_alpha"),
    *("max_depth", "max_leaf_nodes", "min_samples_leaf", "max_features", "learning_rate", "n_neighbors"),
)


def summarise(
    name: str, kind: ModelKind, learner: Learner, fitted: FittedLearner, steps: list[str], step_names: list[str]
) -> ModelSummary:
    final, is_tuned = _final(fitted.estimator), _is_tuned(learner)
    return ModelSummary(
        name=name,
        is_own=kind != "stand-in",
        kind=kind,
        steps=[shorten(step, LONGEST, placeholder=" …") for step in steps],
        step_names=list(dict.fromkeys(step_names)),
        estimator=shorten(_estimator(learner), LONGEST, placeholder=" …"),
        decision=_decision(fitted),
        regularisation="hyperparameters chosen by a search inside each training fold" if is_tuned else _limits(learner),
        interpretability=_interpretability(final),
        parameters=_parameters(final),
        is_tuned=is_tuned,
        is_stacked=any(type(part).__name__.startswith(("Stacking", "Voting")) for part in parts(learner.template)),
        is_black_box=not (hasattr(final, "coef_") or hasattr(final, "tree_")),
    )


def _is_tuned(learner: Learner) -> bool:
    kind = type(learner.template)
    return learner.has_search or (kind.__name__.endswith("CV") and kind.__module__.startswith("sklearn.linear_model"))


def _final(estimator: Any) -> Any:
    """The estimator that predicts in the end, inside any searches and pipelines."""
    if is_search(estimator):
        return _final(getattr(estimator, "best_estimator_", estimator.estimator))
    return _final(estimator.steps[-1][1]) if is_pipeline(estimator) else estimator


def _estimator(learner: Learner) -> str:
    template, search = learner.template, learner.search
    if not search:
        return printed(template) if hasattr(template, "get_params") else repr(template)
    values = {name: [candidate[name] for candidate in search.candidates] for name in search.candidates[0]}
    ranges = listed(f"{name} from {min(tried):g} to {max(tried):g}" for name, tried in values.items())
    name = getattr(template, "equivalent", type(template).__name__.lstrip("_"))
    return f"{name}, with {ranges} ({search.method} search of {len(search.candidates)} candidates)"


def _decision(fitted: FittedLearner) -> str:
    sentences = []
    if getattr(fitted, "sigmoids", None) is not None:
        sentences.append("Scores are calibrated by Platt’s method on inner folds of the training rows.")
    if fitted.learner.divide_by_share:
        sentences.append(
            "The predicted class is the one whose probability is highest relative to its share of the training rows, "
            "so that a rare class is not ignored."
        )
    return " ".join(sentences)


def _limits(learner: Learner) -> str:
    settings = learner.template.get_params(deep=False) if hasattr(learner.template, "get_params") else {}
    if settings.get("penalty", "") is None or settings.get("C") == np.inf:
        return ""
    shown = {name: printed(settings[name], name) for name in REGULARISERS if np.any(settings.get(name))}
    return ", ".join(f"{name} = {text}" for name, text in shown.items() if text != "-1")


def _interpretability(estimator: Any) -> str:
    if hasattr(estimator, "coef_"):
        return "Interpretable: the model is linear, so each of its inputs has a weight that can be read."
    if hasattr(estimator, "tree_"):
        depth = estimator.get_depth()
        return f"Interpretable in principle: the model is a single decision tree, {depth} levels deep on one fold."
    return "A black box: its predictions cannot be read off a list of weights or a single tree."


def _parameters(estimator: Any) -> int | None:
    if hasattr(estimator, "coef_"):
        return int(np.size(estimator.coef_) + np.size(getattr(estimator, "intercept_", ())))
    trees = np.ravel(np.array(list(getattr(estimator, "estimators_", [estimator])), dtype=object))
    return int(sum(tree.tree_.node_count for tree in trees)) if all(hasattr(tree, "tree_") for tree in trees) else None
