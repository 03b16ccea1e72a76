"""A model in DOME's terms."""

from textwrap import shorten
from typing import Any

import numpy as np

from reportgen.predictors.introspection import is_pipeline, is_search
from reportgen.predictors.learner import FittedLearner
from reportgen.predictors.predictor import Model
from reportgen.predictors.printing import printed
from reportgen.results.phrases import listed
from reportgen.results.result import ModelSummary

LONGEST = 400
REGULARISERS = (
    *("C", "alpha", "l1_ratio", "l2_regularization", "reg_alpha", "reg_lambda", "ccp_alpha"),
    *("max_depth", "max_leaf_nodes", "min_samples_leaf", "max_features", "learning_rate", "n_neighbors"),
)


def describe(model: Model, fitted: FittedLearner, width: int, has_categories: bool) -> ModelSummary:
    """`fitted` is the model's learner after one training fold, and `width` that of the encoded table."""
    originals = [(getattr(step.template, "original", step.template), step.name) for step in model.steps]
    searched = model.learner.template.estimator if is_search(model.learner.template) else None
    if searched is not None and is_pipeline(searched):
        originals += [(part, name) for name, part in searched.steps[:-1] if hasattr(part, "fit")]
    steps = [printed(original) if hasattr(original, "get_params") else name for original, name in originals]
    if has_categories and not model.is_own:
        steps.insert(1, "one-hot encoding")
    final = _final(fitted.estimator)
    return ModelSummary(
        name=model.name,
        is_own=model.is_own,
        steps=[shorten(step, LONGEST, placeholder=" …") for step in steps],
        estimator=shorten(_estimator(model), LONGEST, placeholder=" …"),
        decision=_decision(fitted),
        regularisation=_regularisation(model),
        interpretability=_interpretability(final),
        parameters=_parameters(model, final, width),
    )


def _final(estimator: Any) -> Any:
    """The estimator that predicts in the end, inside any searches and pipelines."""
    if is_search(estimator):
        return _final(getattr(estimator, "best_estimator_", estimator.estimator))
    return _final(estimator.steps[-1][1]) if is_pipeline(estimator) else estimator


def _estimator(model: Model) -> str:
    template, search = model.learner.template, model.learner.search
    text = printed(template) if hasattr(template, "get_params") else repr(template)
    if not search:
        return text
    values = {name: [candidate[name] for candidate in search.candidates] for name in search.candidates[0]}
    ranges = listed(f"{name} from {min(tried):g} to {max(tried):g}" for name, tried in values.items())
    return f"{text.split('(')[0]}, with {ranges} ({search.method} search of {len(search.candidates)} candidates)"


def _decision(fitted: FittedLearner) -> str:
    sentences = []
    if fitted.sigmoids is not None:
        sentences.append("Scores are calibrated by Platt’s method on inner folds of the training rows.")
    if fitted.learner.divide_by_share:
        sentences.append(
            "The predicted class is the one whose probability is highest relative to its share of the training rows, "
            "so that a rare class is not ignored."
        )
    return " ".join(sentences)


def _regularisation(model: Model) -> str:
    kind = type(model.learner.template)
    if model.learner.is_tuned or (kind.__name__.endswith("CV") and kind.__module__.startswith("sklearn.linear_model")):
        return "hyperparameters chosen by a search inside each training fold"
    if model.is_linear:
        return "an L2 penalty of strength 1"
    settings = model.learner.template.get_params(deep=False)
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


def _parameters(model: Model, estimator: Any, width: int) -> int | None:
    if model.is_linear:
        # Counted before the rotation onto the row space, which is only a way to solve it.
        outputs = model.learner.classes if model.learner.classes > 2 else 1
        return int(outputs * (width + 1))
    if hasattr(estimator, "coef_"):
        return int(np.size(estimator.coef_) + np.size(getattr(estimator, "intercept_", ())))
    trees = np.ravel(np.array(list(getattr(estimator, "estimators_", [estimator])), dtype=object))
    return int(sum(tree.tree_.node_count for tree in trees)) if all(hasattr(tree, "tree_") for tree in trees) else None
