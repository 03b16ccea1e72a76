"""The user's own estimator as a Model."""

from typing import Any

from sklearn import get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from reportgen.dataset.dataset import Dataset
from reportgen.errors import InputError, one_line
from reportgen.predictors.introspection import (
    ignores_labels,
    is_prefitted,
    is_search,
    library_of,
    parts,
    splits_rows,
    steps_of,
)
from reportgen.predictors.labels import naming_for
from reportgen.predictors.learner import Learner
from reportgen.predictors.predictor import Model
from reportgen.predictors.sklearn import columns
from reportgen.predictors.sklearn import default_encoding as bare
from reportgen.predictors.sklearn.fast_steps import quickened
from reportgen.predictors.steps import Columns, Step


def own_model(given: Any, dataset: Dataset, seed: int) -> tuple[Model, Dataset, list[str]]:
    """The model, the table without the columns that it never reads, and notes on whatever had to be added to it."""
    estimator = _fresh(given)
    _check_task(estimator, dataset)
    for part in parts(estimator):
        _settle(part, seed)
    classes = dataset.target.classes
    naming = naming_for(estimator, classes, are_merged=not dataset.target.codes.keys() >= set(classes))

    known = columns.fitted_on(given, dataset)
    dataset = columns.narrowed(estimator, dataset, known)
    steps, notes, features = [], [], dataset.features
    if known := [name for name in known if name in features]:
        features = features[known]
        steps.append(Step("the columns that it was saved with", Columns(known), uses_labels=False))
    if bare.is_bare(estimator) and (added := bare.preparation(estimator, features, dataset)):
        steps.append(added)
        notes.append(f"The model came without a pipeline, so it gets {added.name} inside each fold, but no scaling.")

    *leading, final = steps_of(estimator)
    steps += [
        Step(type(part).__name__, quickened(part), not ignores_labels(part), naming, _splits(part)) for part in leading
    ]
    learner = Learner(final, len(classes), naming=naming, splits_rows=_splits(final))
    model = Model(
        _name(final),
        tuple(steps),
        learner,
        is_own=True,
        takes_arrays=bare.is_bare(estimator) and not bare.reads_names(estimator),
        transform_output=get_config()["transform_output"],
    )
    return model, dataset, notes


def _fresh(given: Any) -> Any:
    """An unfitted copy."""
    if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "get_params")):
        kind = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        raise InputError(f"The model must be a scikit-learn estimator, with fit and get_params, not {kind}.")
    try:
        estimator = clone(given)
    except Exception as error:
        message = one_line(error)
        raise InputError(f"The model cannot be cloned, so it cannot be refitted in each fold. {message}") from error
    if kept := next(filter(is_prefitted, parts(estimator, through_functions=True)), None):
        raise InputError(
            f"The model holds a frozen or prefitted {type(kept).__name__}, which may have seen the test rows. Put its "
            "unfitted form in the pipeline, so that each fold fits its own."
        )
    return estimator


def _check_task(estimator: Any, dataset: Dataset) -> None:
    *_, final = steps_of(estimator)
    if is_search(final) and not final.refit:
        raise InputError("The search has refit=False, so it cannot predict. Set refit=True, or to one of its scorers.")
    name, target = _name(final), dataset.target
    if not hasattr(type(final), "predict"):
        raise InputError(f"The model ends in {name}, which cannot predict.")
    if not hasattr(final, "__sklearn_tags__"):
        return
    if is_classifier(final) and not target.classes:
        raise InputError(
            f"{name} is a classifier, but '{target.name}' is read as a quantity. If it holds classes, give --task "
            "classification."
        )
    if is_regressor(final) and target.classes:
        raise InputError(
            f"{name} is a regressor, but '{target.name}' is read as classes. If it is a quantity, give --task "
            "regression."
        )


def _settle(part: Any, seed: int) -> None:
    """Make it repeatable and single-threaded, and keep it off the disk. The fits themselves are spread over workers."""
    settings = getattr(part, "__dict__", {})
    if settings.get("random_state", seed) is None:
        part.random_state = seed
    # The boosting libraries read None as every core.
    if "n_jobs" in settings and (part.n_jobs is not None or library_of(part) in ("xgboost", "lightgbm")):
        part.n_jobs = 1
    if isinstance(part, Pipeline):
        part.memory = None


def _splits(part: Any) -> bool:
    return any(map(splits_rows, parts(part)))


def _name(final: Any) -> str:
    if not is_search(final):
        return type(final).__name__
    searched = final.estimator.steps[-1][1] if isinstance(final.estimator, Pipeline) else final.estimator
    # A grid may swap the whole last step.
    return (
        f"{type(searched).__name__} tuned by {type(final).__name__}"
        if hasattr(searched, "fit")
        else type(final).__name__
    )
