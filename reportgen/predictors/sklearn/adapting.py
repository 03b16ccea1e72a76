"""The user's own estimator as a Predictor."""

from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from reportgen.dataset.dataset import Dataset
from reportgen.errors import InputError, one_line
from reportgen.predictors import introspection
from reportgen.predictors.introspection import is_search, library_of, parts, splits_rows, steps_of
from reportgen.predictors.labels import coding_for
from reportgen.predictors.predictor import LEARNERS, Predictor
from reportgen.predictors.sklearn import columns
from reportgen.predictors.sklearn.default_encoding import is_bare, preparation, reads_names
from reportgen.predictors.sklearn.fast_steps import fast_form_of
from reportgen.predictors.sklearn.predictor import OwnModel
from reportgen.predictors.steps import Columns, Step

PROBLEMS: dict[str | None, str] = {"classifier": "classification", "regressor": "regression"}


def own_model(given: Any, dataset: Dataset, seed: int) -> tuple[Predictor, Dataset, list[str]]:
    """The model, the table without the columns that it never reads, and notes on whatever had to be added to it."""
    estimator = _fresh(given)
    _check_task(estimator, dataset)
    for part in parts(estimator):
        _settle(part, seed)
    classes = dataset.target.classes
    coding = coding_for(estimator, classes, are_merged=not dataset.target.codes.keys() >= set(classes))

    known = columns.fitted_on(given, dataset)
    dataset = columns.narrowed(estimator, dataset, known)
    steps, notes, features = [], [], dataset.features
    if known := [name for name in known if name in features]:
        features = features[known]
        steps.append(Step("the columns that it was saved with", Columns(known), uses_labels=False))
    if is_bare(estimator) and (added := preparation(estimator, features, dataset)):
        steps.append(added)
        notes.append(f"The model came without a pipeline, so it gets {added.name} inside each fold, but no scaling.")

    *leading, final = steps_of(estimator)
    steps += [
        Step(type(part).__name__, fast_form_of(part), not introspection.ignores_labels(part), coding, _splits(part))
        for part in leading
    ]
    learner = LEARNERS[dataset.target.problem](final, len(classes), coding=coding, splits_rows=_splits(final))
    takes_arrays = is_bare(estimator) and not reads_names(estimator)
    model = OwnModel(_name(final), tuple(steps), learner, takes_arrays, get_config()["transform_output"])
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
    if kept := next(filter(introspection.is_prefitted, parts(estimator, through_functions=True)), None):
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
    kind = get_tags(final).estimator_type if hasattr(final, "__sklearn_tags__") else None
    if (problem := PROBLEMS.get(kind)) not in (None, target.problem):
        mismatch = f"{name} is a {kind}, but '{target.name}' is read as {target.noun}."
        raise InputError(f"{mismatch} If it is not, give --task {problem}.")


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
    return f"{type(searched).__name__} tuned by " * hasattr(searched, "fit") + type(final).__name__
