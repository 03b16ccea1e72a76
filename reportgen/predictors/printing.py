"""An estimator as text that is safe to publish.

Its own repr may hold paths, memory addresses, and lists of categories or rows, so only what is known to be a
hyperparameter is shown.
"""

import re
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np

WITHHELD = "…"
MOST_ITEMS = 8  # Layout.
NO_BEARING = ("n_jobs", "verbose", "verbosity", "memory", "verbose_feature_names_out", "missing")
WORDS = (
    *("activation", "algorithm", "booster", "boosting_type", "class_weight", "criterion", "drop", "encode"),
    *("eval_metric", "gamma", "handle_unknown", "kernel", "learning_rate", "loss", "max_features", "method", "metric"),
    *("norm", "objective", "penalty", "refit", "remainder", "sampling_strategy", "scoring", "shrinkage", "solver"),
    *("stack_method", "strategy", "threshold", "tree_method", "voting", "weights"),
)
"""Hyperparameters whose text is a library's word."""
NUMERIC = frozenset(
    """alpha alphas bagging batch beta bin bins bootstrap border bylevel bynode bytree c ccp child class clusters coef0
    colsample components count cs cv data decay decrease degree delta depth dropout early epochs eps epsilon
    estimators eta eta0 factor feature features fraction freq frequency gain gamma hidden impurity in init intercept
    iter iterations k knots l1 l2 lambda layer leaf learning leaves loss lr m max min momentum n nearest neighbors no
    change nodes nu num p param percentile pos power quantile quantiles random range rate ratio ratios reg
    regularization resources rounds sampling samples scale scaling seed select shrinkage size sizes smooth smoothing
    split state step stopping strategy strength subsample t temperature threshold thresholds to tol validation var
    weight weights 1 2 categories candidates bandwidth base best binarize cat contamination covar df nonzero coefs
    norm order onehot parallel predict radius restarts optimizer ridge rtol score sparse tree trials""".split()  # noqa: SIM905
)
"""The words of which the names of numeric hyperparameters are made. Any other number may be a record's."""
LISTS = ("hidden_layer_sizes", "Cs", "alphas", "l1_ratios", "l1_ratio", "feature_range", "quantile_range", "weights")
"""Hyperparameters whose several numbers are not cells of the table."""
GRIDS = ("param_grid", "param_distributions")


def printed(value: Any, name: str = "") -> str:
    """`name` is the hyperparameter that has this value."""
    name = name.split("__")[-1]
    if value is None or isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, Real):
        return f"{float(value):.10g}" if not name or set(name.lower().split("_")) <= NUMERIC else WITHHELD
    if isinstance(value, str):
        word = "first|if_binary" if name == "drop" else r"(?!.*\d\d)[\w:-]+"
        return repr(str(value)) if name in WORDS and re.fullmatch(word, value) else WITHHELD
    if name == "class_weight" and isinstance(value, dict):
        return f"{{{', '.join(f'{label}: {printed(weight)}' for label, weight in value.items())}}}"
    if name in GRIDS:
        return " or ".join(_grid(grid) for grid in ([value] if isinstance(value, dict) else value[:MOST_ITEMS]))
    if isinstance(value, list | tuple | np.ndarray):
        return _several(value, name) if name in LISTS else _estimators(value)
    if hasattr(value, "dist"):
        return f"{value.dist.name}({', '.join(printed(v, name) for v in [*value.args, *value.kwds.values()])})"
    if hasattr(value, "get_params") and not isinstance(value, type):
        return f"{type(value).__name__.lstrip('_')}({', '.join(_changed(value))})"
    if hasattr(value, "get_n_splits"):
        return type(value).__name__
    return getattr(value, "__name__", WITHHELD) if callable(value) else WITHHELD


def _changed(estimator: Any) -> list[str]:
    declared = signature(type(estimator).__init__).parameters
    defaults = {name: repr(parameter.default) for name, parameter in declared.items()}
    return [
        f"{name}={printed(value, name)}"
        for name, value in estimator.get_params(deep=False).items()
        if repr(value) != defaults.get(name, "None") and name not in NO_BEARING
    ]


def _estimators(items: Any) -> str:
    """The estimators in a list of steps, without their names and columns."""
    entries = [item if isinstance(item, tuple) else (item,) for item in items]
    found = [printed(part) for entry in entries for part in entry if hasattr(part, "get_params")]
    return f"[{', '.join(found)}]" if found else WITHHELD


def _grid(grid: dict[str, Any]) -> str:
    axes = (f"{name}: {printed(v, name) if hasattr(v, 'rvs') else _several(v, name)}" for name, v in grid.items())
    return f"{{{', '.join(axes)}}}"


def _several(values: Any, name: str) -> str:
    texts = [printed(value, name) for value in values]
    return f"[{', '.join(texts if len(texts) <= MOST_ITEMS else [*texts[:3], WITHHELD, texts[-1]])}]"
