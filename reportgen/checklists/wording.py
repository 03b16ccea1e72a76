"""What a report says differently for each kind of outcome, model and design, as templates."""

from typing import Any, NamedTuple, TypeVar

from reportgen.results import DesignKind, ModelKind, Result, Task, capitalised, counted, listed, quoted, time_text
from reportgen.results.result import DataSummary


class TaskWords(NamedTuple):
    outcome: str
    sizes: str
    output: str
    stratified: str = " Each class’s {unit}s are spread evenly over the folds."
    in_methods: str = "{target}"
    predicted: str = "{target}"


class ModelWords(NamedTuple):
    audited: str
    unseen: str  # What an all-clear could not see.
    no_skill: str
    in_methods: str
    algorithm: str
    untuned: str
    selection: str
    known_false: bool | None
    """The answer to whether it is new, or selects features: None where only the authors can tell."""


class DesignWords(NamedTuple):
    independence: str
    training: str = "the other folds"
    is_stratified: bool = False


BY_CLASS = ". The value of {target} is {counts}"
AGAINST = "positive {sized[1]} against {sized[0]}"
TASKS: dict[Task, TaskWords] = {
    "binary": TaskWords(AGAINST, BY_CLASS, "Binary classification", in_methods="{target} (positive class {positive})"),
    "multiclass": TaskWords("{classes} classes", BY_CLASS, "Classification into {classes} classes"),
    "survival": TaskWords(
        "{follow_up}",
        ", with {follow_up}",
        "A risk score for the time to {target}",
        " The {unit}s with an event are spread evenly over the folds.",
        "the time to {target} ({follow_up})",
        "the time to {target}",
    ),
    "regression": TaskWords("a number", ", each with a value of {target}", "Regression: a value of {target}", ""),
}
MODELS: dict[ModelKind, ModelWords] = {
    "stand-in": ModelWords(
        audited="This audit did not see the authors’ model: it uses a stand-in, {model}, to predict {target} from "
        "{features} in {rows}",
        unseen="it cannot vouch for the authors’ own model",
        no_skill="No model tried here is shown to do better than guessing",
        in_methods="{model}, as a stand-in for the study’s own model,",
        algorithm="This audit uses a standard method, {model}, as a stand-in for the authors’ model.",
        untuned="Hyperparameters are fixed defaults, not tuned on these rows.",
        selection="{encoded}, and does no feature selection.",
        known_false=False,
    ),
    "own": ModelWords(
        audited="This audit refitted the authors’ own model ({model}), which predicts {target} from {features} in "
        "{rows}",
        unseen="it cannot see whether the model’s {unchecked} were chosen on these rows",
        no_skill="The model is not shown to do better than guessing",
        in_methods="our model ({model})",
        algorithm="This audit uses the authors’ model, whose final estimator is {model}.",
        untuned="Hyperparameters are as the authors supplied them.",
        selection=". Any selection inside the model sees training rows only.",
        known_false=None,
    ),
    "predictions": ModelWords(
        audited="This audit scores the authors’ own predictions of {target} for {rows}, and did not see their model",
        unseen="it cannot see whether the model was trained on these rows",
        no_skill="The predictions are not shown to be better than guessing",
        in_methods="our model’s predictions",
        algorithm="",
        untuned="",
        selection="",
        known_false=None,
    ),
}
AT_RANDOM = "Rows are treated as independent, and are split at random."

LATER = "Every test row is later than the rows that its model was trained on."
DESIGNS: dict[DesignKind, DesignWords] = {
    "stratified": DesignWords(AT_RANDOM, is_stratified=True),
    "shuffled": DesignWords(AT_RANDOM),
    "grouped": DesignWords("No {unit} has rows on both sides of a cross-validation split.", is_stratified=True),
    "blocked": DesignWords("Neighbouring rows are alike, so each test fold is one block of consecutive rows."),
    "temporal": DesignWords(LATER, training="only earlier rows"),
    "given": DesignWords(""),
}
Words = TypeVar("Words", TaskWords, ModelWords, DesignWords)


def origin(result: Result) -> str:
    data = result.data
    source = f" from {counted(data.groups, result.estimate.unit)}" if data.groups else ""
    if result.estimate.unit == "distinct row":
        source = f", {data.groups:,} of them distinct"
    return f"{counted(data.rows, 'row')}{source}"


def of_task(result: Result) -> TaskWords:
    data = result.data
    counts = listed((f"{quoted(label)} in {counted(count, 'row')}" for label, count in data.classes.items()), at_most=8)
    sized = [f"{quoted(label)} ({count:,})" for label, count in data.classes.items()]
    names = {"target": quoted(data.target), "positive": quoted(data.positive), "unit": result.estimate.unit}
    return _filled(
        TASKS[data.task], **names, classes=len(sized), counts=counts, sized=sized, follow_up=_follow_up(data)
    )


def _follow_up(data: DataSummary) -> str:
    if data.events is None:
        return ""
    median = f", with a median follow-up of {time_text(data.median_follow_up)}" if data.median_follow_up else ""
    counts = f"{counted(data.events, 'event')} and {data.rows - data.events:,} censored"
    return f"{counts}, timed by {quoted(data.duration)}{median}"


def of_model(result: Result) -> ModelWords:
    data, model = result.data, result.model
    unchecked = "features" if model.is_tuned else "settings or features"
    encoded = f" ({data.encoded_features:,} after one-hot encoding)" if data.categorical_features else ""
    names = {"model": model.name, "Model": capitalised(model.name), "rows": origin(result)}
    names |= {"features": counted(data.features, "feature"), "target": of_task(result).predicted}
    return _filled(MODELS[model.kind], **names, unchecked=unchecked, encoded=encoded)


def of_design(result: Result) -> DesignWords:
    return _filled(DESIGNS[result.estimate.design], unit=result.estimate.unit)


def _filled(templates: Words, **facts: object) -> Words:
    filled: list[Any] = [text.format(**facts) if isinstance(text, str) else text for text in templates]
    return type(templates)(*filled)
