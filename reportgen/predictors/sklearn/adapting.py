"""The user's own estimator as a Predictor."""

from collections import Counter
from copy import copy
from dataclasses import replace
from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError, one_line
from reportgen.predictors.introspection import (
    FORESTS,
    ignores_labels,
    is_a,
    is_pipeline,
    is_prefitted,
    is_search,
    library_of,
    parts,
    splits_rows,
    steps_of,
    unwrapped,
)
from reportgen.predictors.labels import coding_for
from reportgen.predictors.learner import Learner
from reportgen.predictors.predictor import LEARNERS
from reportgen.predictors.sklearn import columns
from reportgen.predictors.sklearn.default_encoding import is_bare, preparation, reads_names
from reportgen.predictors.sklearn.discriminant import Discriminant, IndicatorCoding
from reportgen.predictors.sklearn.fast_steps import fast_form_of
from reportgen.predictors.sklearn.predictor import OwnModel
from reportgen.predictors.steps import Columns, Step
from reportgen.predictors.survival import RecordCoding
from reportgen.settings import Settings

PROBLEMS: dict[str | None, str] = {"classifier": "classification", "regressor": "regression"}


def own_model(given: Any, dataset: Dataset, settings: Settings) -> tuple[OwnModel, Dataset, list[str]]:
    """The model, the table with just the features that it reads, and notes on whatever had to be added to it."""
    estimator, target = _fresh(given), dataset.target
    is_discriminant = bool(target.classes) and is_a(unwrapped(estimator)[-1], "PLSRegression")
    _check_task(estimator, target, is_discriminant)
    _settle(estimator, settings.seed)
    dataset, order, notes = columns.matched(given, estimator, dataset, settings)
    steps = [Step("the columns that it was saved with", Columns(order), uses_labels=False)] if order else []
    if is_bare(estimator) and (added := preparation(estimator, dataset, columns.saved_names(given))):
        steps.append(added)
        notes.append(f"The model came without a pipeline, so it gets {added.name} inside each fold, but no scaling.")

    count, splits = len(target.classes), _splits(estimator)
    if is_discriminant:
        learner: Learner = Discriminant(estimator, count, coding=IndicatorCoding(classes=count), splits_rows=splits)
        notes.append("The model is a regressor, so it is fitted to indicators of the classes, as in PLS-DA.")
    else:
        coding = coding_for(estimator, target.classes, are_merged=not target.codes.keys() >= set(target.classes))
        coding = RecordCoding() if target.problem == "survival" else coding
        learner = LEARNERS[target.problem](estimator, count, coding=coding, splits_rows=splits, ranks_by_margin=True)
    learner = replace(learner, threshold=target.threshold, horizon=target.horizon)
    whole = OwnModel(_name(estimator), tuple(steps), learner, get_config()["transform_output"])
    return whole if is_discriminant else _taken_apart(whole, bool(dataset.categorical)), dataset, notes


def _taken_apart(whole: OwnModel, has_categories: bool) -> OwnModel:
    """As steps that fits can share, and without checks and calls that should change nothing."""
    estimator, coding = whole.learner.template, whole.learner.coding
    *leading, final = steps_of(estimator)
    steps = [Step(type(p).__name__, fast_form_of(p), not ignores_labels(p), coding, _splits(p)) for p in leading]
    skips_predict = is_a(final, "LogisticRegression", *FORESTS)
    takes_arrays = is_bare(estimator) and not reads_names(estimator) and not has_categories
    if not (steps or skips_predict or takes_arrays):
        return whole
    parted = whole.with_learner(template=final, splits_rows=_splits(final), skips_predict=skips_predict)
    return replace(parted, steps=(*whole.steps, *steps), takes_arrays=takes_arrays, whole=whole)


def _fresh(given: Any) -> Any:
    """An unfitted copy."""
    if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "get_params")):
        kind = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        raise InputError(f"The model must be a scikit-learn estimator, with fit and get_params, not {kind}.")
    try:
        estimator = _cloned(given)
    except Exception as error:
        message = one_line(error)
        raise InputError(f"The model cannot be cloned, so it cannot be refitted in each fold. {message}") from error
    if kept := next(filter(is_prefitted, parts(estimator, through_functions=True)), None):
        raise InputError(
            f"The model holds a frozen or prefitted {type(kept).__name__}, which may have seen the test rows. Put its "
            "unfitted form in the pipeline, so that each fold fits its own."
        )
    return estimator


def _cloned(given: Any) -> Any:
    """CatBoost copies its list arguments, which `clone` refuses."""
    if is_pipeline(given):
        twin = copy(given)
        twin.steps = [(name, _cloned(step) if hasattr(step, "fit") else step) for name, step in given.steps]
        return twin
    return type(given)(**given.get_params()) if library_of(given) == "catboost" else clone(given)


def _check_task(estimator: Any, target: Target, is_discriminant: bool) -> None:
    *_, final = steps_of(estimator)
    if is_search(final) and not final.refit:
        raise InputError("The search has refit=False, so it cannot predict. Set refit=True, or to one of its scorers.")
    name = _name(final)
    if not hasattr(type(final), "predict"):
        raise InputError(f"The model ends in {name}, which cannot predict.")
    # A class of the user's own may inherit from one kind and act as the other.
    is_known = library_of(unwrapped(final)[-1]) and hasattr(final, "__sklearn_tags__") and not is_discriminant
    kind = get_tags(final).estimator_type if is_known else None
    if library_of(unwrapped(final)[-1]) == "sksurv":
        if target.problem != "survival":
            raise InputError(f"{name} is a survival model. Name the column of follow-up times with --duration.")
    elif kind and target.problem == "survival":
        raise InputError(f"{name} is a {kind}, which cannot allow for censoring. Give a scikit-survival estimator.")
    elif (problem := PROBLEMS.get(kind)) not in (None, target.problem):
        mismatch = f"{name} is a {kind}, but '{target.name}' is read as {target.noun}."
        raise InputError(f"{mismatch} If it is not, give --task {problem}.")


def _settle(estimator: Any, seed: int) -> None:
    """Make it repeatable and single-threaded, and keep it off the disk. The fits themselves are spread over workers."""
    seeded: Counter[type] = Counter()
    for part in parts(estimator):
        settings = getattr(part, "__dict__", {})
        if settings.get("random_state", seed) is None:
            # Parts of one kind, such as trees that vote, must still differ.
            part.random_state = (seed + seeded[type(part)]) % 2**32
            seeded[type(part)] += 1
        # The boosting libraries read None as every core.
        if "n_jobs" in settings and (part.n_jobs is not None or library_of(part) in ("xgboost", "lightgbm")):
            part.n_jobs = 1
        if library_of(part) == "catboost":
            part.set_params(thread_count=1, allow_writing_files=False)
        if isinstance(part, Pipeline):
            part.memory = None


def _splits(part: Any) -> bool:
    return any(map(splits_rows, parts(part)))


def _name(estimator: Any) -> str:
    *_, final = steps_of(estimator)
    if not is_search(final):
        return type(final).__name__
    searched = final.estimator.steps[-1][1] if isinstance(final.estimator, Pipeline) else final.estimator
    # A grid may swap the whole last step.
    return f"{type(searched).__name__} tuned by " * hasattr(searched, "fit") + type(final).__name__
