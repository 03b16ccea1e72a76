"""The parts of a user's estimator, at any depth, and what is known about them.

Classes are recognised by name, so that neither this process nor a worker imports a module that the model does not use.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from inspect import getclosurevars, isfunction, ismethod
from itertools import takewhile
from typing import Any

from reportgen.errors import InputError

LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost", "sksurv")
FORESTS = ("RandomForestClassifier", "RandomForestRegressor", "ExtraTreesClassifier", "ExtraTreesRegressor")
PLAIN_WRAPPERS = (
    "RFE",
    "RFECV",
    "TransformedTargetRegressor",
    "TunedThresholdClassifierCV",
    "FixedThresholdClassifier",
)
LABEL_FREE_CLASSES = ("Pipeline", "ColumnTransformer", "FeatureUnion", "VarianceThreshold")
LABEL_FREE_MODULES = tuple(
    f"sklearn.{name}"
    for name in ("preprocessing", "impute", "decomposition", "random_projection", "kernel_approximation")
)
QUICK_MODULES = tuple(
    f"sklearn.{name}"
    for name in (
        *("linear_model", "discriminant_analysis", "cross_decomposition", "naive_bayes", "neighbors", "tree", "dummy"),
        *("pipeline", "compose", "preprocessing", "decomposition", "impute._base"),
        *("feature_selection._univariate", "feature_selection._variance", "feature_selection._from_model"),
    )
)


def lineages(whole: Any, through_functions: bool = False) -> list[tuple[Any, ...]]:
    """For every estimator and splitter in `whole`, itself first: the parts that hold it, outermost first, and then it.

    Those that a function refers to are not its own copies.
    """
    seen: dict[int, Any] = {}

    def visit(value: Any, holders: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
        if isinstance(value, str | int | float | type) or id(value) in seen:
            return
        seen[id(value)] = value
        if is_part := hasattr(value, "fit") or hasattr(value, "get_n_splits"):
            # A frozen SciPy distribution and a module may have a `fit` too.
            is_part = type(value).__module__.split(".")[0] not in ("scipy", "builtins")
        if is_part:
            yield (holders := (*holders, value))
        for inner in getattr(value, "__dict__", {}).values() if is_part else _contents(value, through_functions):
            yield from visit(inner, holders)

    return list(visit(whole, ()))


def parts(whole: Any, through_functions: bool = False) -> list[Any]:
    return [lineage[-1] for lineage in lineages(whole, through_functions)]


def settings_of(part: Any) -> dict[str, Any]:
    """CatBoost does not keep its hyperparameters as attributes."""
    return dict(part.get_params() if library_of(part) == "catboost" else getattr(part, "__dict__", {}))


def _contents(value: Any, through_functions: bool) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    if not through_functions:
        return []
    if ismethod(value):
        return [value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isfunction(value) and str(value.__module__).split(".")[0] not in (*LIBRARIES, "numpy", "scipy", "pandas"):
        names = getclosurevars(value)
        return [names.nonlocals, names.globals, value.__defaults__]
    return []


def library_of(part: Any) -> str | None:
    """None for a class of the user's own."""
    package = type(part).__module__.split(".")[0]
    return package if package in LIBRARIES else None


def is_a(part: Any, *names: str) -> bool:
    """Whether it is one of these library classes, and not a subclass, which might do anything."""
    return type(part).__name__ in names and library_of(part) is not None


def is_pipeline(part: Any) -> bool:
    return is_a(part, "Pipeline")


def steps_of(estimator: Any) -> Iterator[Any]:
    """The steps of a pipeline, and of one that ends it."""
    if not is_pipeline(estimator):
        yield estimator
        return
    steps = [step for _, step in estimator.steps if step is not None and not isinstance(step, str)]
    if not steps:
        raise InputError("The model holds a pipeline with no steps.")
    yield from steps[:-1]
    yield from steps_of(steps[-1])


def steps_before(pipeline: Any, step: Any) -> list[Any]:
    """There are none unless the first argument is a pipeline."""
    steps = [part for _, part in pipeline.steps if hasattr(part, "fit")] if is_pipeline(pipeline) else []
    return list(takewhile(lambda part: part is not step, steps))


def unwrapped(estimator: Any) -> list[Any]:
    """The steps that rows pass through, the predicting one last, from inside searches and plain wrappers."""
    *leading, final = steps_of(estimator)
    inside = "best_estimator_", "estimator_", "regressor_", "estimator", "regressor"
    inner = next((vars(final)[name] for name in inside if getattr(final, "__dict__", {}).get(name) is not None), None)
    is_wrapper = is_search(final) or is_a(final, *PLAIN_WRAPPERS)
    return [*leading, *unwrapped(inner)] if is_wrapper and inner is not None else [*leading, final]


def is_prefitted(part: Any) -> bool:
    """Whether a part of a clone would bring what it learned elsewhere into every fold."""
    settings = getattr(part, "__dict__", {})
    is_declared = settings.get("prefit") is True or str(settings.get("cv")) == "prefit"
    is_frozen = any(kind.__name__ == "FrozenEstimator" for kind in type(part).__mro__)
    return is_frozen or is_declared or settings.get("n_features_in_") is not None


def ignores_labels(step: Any) -> bool:
    """True only of the scikit-learn transformers that are known to."""
    return all(
        is_a(part, *LABEL_FREE_CLASSES)
        or (type(part).__module__.startswith(LABEL_FREE_MODULES) and not is_a(part, "TargetEncoder"))
        for part in parts(step)
    )


def is_quick(part: Any) -> bool:
    """True only of the classes that are known to fit an ordinary table in milliseconds, and of ours made from them."""
    kind = next(kind for kind in type(part).__mro__ if not kind.__module__.startswith("reportgen."))
    is_known = kind.__module__.startswith(QUICK_MODULES) or is_a(part, "LinearSVC", "LinearSVR")
    scoring = getattr(getattr(part, "score_func", None), "__name__", "")
    return is_known and not splits_rows(part) and not scoring.startswith("mutual_info")


def is_search(part: Any) -> bool:
    """Whether it is a grid, random or halving search."""
    settings = getattr(part, "__dict__", {}).keys()
    return {"estimator", "cv", "refit"} <= settings and bool({"param_grid", "param_distributions"} & settings)


def grids_of(part: Any) -> list[dict[str, Any]]:
    """What a search tries. Any other part has none."""
    settings = getattr(part, "__dict__", {})
    grids = settings.get("param_grid") or settings.get("param_distributions") or []
    return [grids] if isinstance(grids, dict) else list(grids)


def swaps_steps(part: Any) -> bool:
    """Whether it is a search that tries other estimators, or none, in place of some of its own."""
    tried = [values for grid in grids_of(part) for values in grid.values() if isinstance(values, list | tuple)]
    return bool(parts(tried)) or any(value in ("passthrough", "drop") for values in tried for value in map(str, values))


def splits_rows(part: Any) -> bool:
    """Whether it cross-validates by itself. In a class of the user's own, `cv` may mean anything."""
    return is_search(part) or bool(library_of(part) and "cv" in vars(part))
