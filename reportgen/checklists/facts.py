"""Sentences that a run can state about itself. The checklists name the ones that answer each item."""

import re
import shlex
from collections.abc import Callable

from reportgen.results.phrases import capitalised, counted, listed, quoted
from reportgen.results.result import Result


def origin(result: Result) -> str:
    data = result.data
    source = f" from {counted(data.groups, result.estimate.unit)}" if data.groups else ""
    return f"{counted(data.rows, 'row')}{source}"


def _size(result: Result) -> str:
    data = result.data
    if not data.classes:
        return f"{origin(result)}, each with a value of {quoted(data.target)}."
    counts = listed((f"{count:,} of {quoted(label)}" for label, count in data.classes.items()), at_most=8)
    return f"{origin(result)}. By {quoted(data.target)}: {counts}."


def _splits(result: Result) -> str:
    estimate = result.estimate
    fewest, most = estimate.test_rows
    size = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    training = "only earlier rows" if estimate.design == "temporal" else "the other folds"
    is_stratified = bool(result.data.classes) and estimate.design in ("stratified", "grouped")
    spread = f" Each class’s {estimate.unit}s are spread evenly over the folds." if is_stratified else ""
    held_out = "" if "test" in result.inputs or result.settings.get("split") else " There is no separate test set."
    return f"{estimate.folds} test folds of {size} rows, each predicted from {training}.{spread}{held_out}"


def _independence(result: Result) -> str:
    match result.estimate.design:
        case "grouped":
            return f"No {result.estimate.unit} has rows on both sides of a cross-validation split."
        case "blocked":
            return "Neighbouring rows are alike, so each test fold is one block of consecutive rows."
        case "temporal":
            return "Every test row is later than the rows that its model was trained on."
    if result.settings.get("group") == "none":
        return "Rows are split at random; the search for dependence between them was turned off."
    return "Rows are split at random, because no repeated subjects, copies or dependent neighbours were found."


def _algorithm(result: Result) -> str:
    if result.model.is_own:
        return f"The authors’ model, whose final estimator is {result.model.name}."
    return f"{capitalised(result.model.name)}, a standard method that stands in for the authors’ model."


def is_stacked(result: Result) -> bool:
    return any(kind in result.model.estimator for kind in ("StackingC", "StackingR", "VotingC", "VotingR"))


def _meta(result: Result) -> str:
    if is_stacked(result):
        return "The model combines other models, all of them refitted inside each training fold."
    return "The audited model does not stack other models. Whether a column is itself a prediction cannot be seen."


def _encoding(result: Result) -> str:
    data, steps = result.data, result.model.steps
    kinds = f"{data.features - data.categorical_features:,} numeric and {data.categorical_features or 'no'} categorical"
    fitted = (
        f"Fitted inside each training fold: {listed(steps, 12)}." if steps else "No step comes before the estimator."
    )
    return f"{kinds} features. {fitted}"


def _missing(result: Result) -> str:
    data = result.data
    if not data.missing_cells:
        return "No cell of a feature is empty."
    return f"Of {data.rows * data.features:,} feature cells, {data.missing_cells:,} are empty."


def is_tuned(result: Result) -> bool:
    return bool(result.settings.get("tune")) or bool(
        re.match(r"(?!Calibrated|TunedThreshold)\w+CV\(", result.model.estimator)
    )


def _hyperparameters(result: Result) -> str:
    if is_tuned(result):
        return "Hyperparameters are tuned on inner folds of each training fold, so the estimate is nested."
    if result.model.is_own:
        return "Hyperparameters are as the authors supplied them."
    return "Hyperparameters are fixed defaults, not tuned on these rows."


def _parameters(result: Result) -> str:
    count = result.model.parameters
    return f"{counted(count, 'fitted parameter')}." if count else "The number of fitted parameters is not known."


def _features(result: Result) -> str:
    data = result.data
    is_own = result.model.is_own
    encoded = f" ({data.encoded_features:,} after one-hot encoding)" if data.categorical_features and not is_own else ""
    selection = (
        "Any selection inside the model sees training rows only." if is_own else "The model does no feature selection."
    )
    return f"{counted(data.features, 'feature')}{encoded}. {selection}"


def _exclusions(result: Result) -> str:
    reasons = listed(dict.fromkeys(result.data.excluded.values()))
    count = len(result.data.excluded)
    return f"Not used as features: {counted(count, 'column')} ({reasons})." if count else "No column was left out."


def _regularisation(result: Result) -> str:
    setting = result.model.regularisation
    return f"Complexity is limited by {setting}." if setting else "No penalty or other limit on complexity was found."


def _output(result: Result) -> str:
    data = result.data
    if data.task == "regression":
        return f"Regression: a value of {quoted(data.target)}."
    kind = "Binary classification" if data.task == "binary" else f"Classification into {len(data.classes)} classes"
    probabilities = ", with a probability for each class" if "log_loss" in result.metrics else ""
    return f"{kind}{probabilities}. {result.model.decision}".strip()


def _duration(result: Result) -> str:
    milliseconds = 1000 * result.run.seconds.get("prediction", 0)
    time = "under 1 ms" if milliseconds < 1 else f"about {float(f'{milliseconds:.2g}'):,g} ms"
    return f"One prediction, preprocessing included, takes {time} on one core ({result.run.machine})."


def _confidence(result: Result) -> str:
    estimate = result.estimate
    return (
        f"{capitalised(estimate.label)} {estimate.with_interval()}. Every metric has an interval from a jackknife over "
        f"{estimate.blocks}."
    )


def _measures(result: Result) -> str:
    others = [row[0] if row[0][:2].isupper() or "Brier" in row[0] or "Spearman" in row[0] else row[0].lower()
              for row in result.tables[0].rows if row[0] != capitalised(result.estimate.label)]  # fmt: skip
    return f"The headline is {result.estimate.label}. Also given: {listed(others, 12)}."


def software(result: Result) -> str:
    return listed((f"{name} {version}" for name, version in result.run.versions.items()), 12)


def verify_command(result: Result) -> str:
    words = ["reportgen", "verify", "report.pdf", result.run.argument("data") or "DATA"]
    for role in ("metadata", "test", "model"):
        if role in result.inputs or (role == "model" and result.model.is_own):
            words += [f"--{role}", result.run.argument(role) or "FILE"]
    return shlex.join(words)


FACTS: dict[str, Callable[[Result], str]] = {
    "size": _size,
    "splits": _splits,
    "independence": _independence,
    "algorithm": _algorithm,
    "meta": _meta,
    "encoding": _encoding,
    "missing": _missing,
    "parameters": _parameters,
    "hyperparameters": _hyperparameters,
    "feature_count": _features,
    "exclusions": _exclusions,
    "regularisation": _regularisation,
    "configuration": lambda result: f"The estimator is {result.model.estimator}. report.json holds every setting.",
    "interpretability": lambda result: result.model.interpretability,
    "output": _output,
    "duration": _duration,
    "scheme": lambda result: f"{capitalised(result.estimate.scheme)}.",
    "measures": _measures,
    "confidence": _confidence,
    "files": lambda _: "predictions.csv holds every fold and prediction, and report.json every number in this report.",
    "hash": lambda result: f"The audited table’s SHA-256 begins {result.inputs.get('data', '')[:12]}.",
    "software": lambda result: f"This audit ran on {result.run.machine}, with {software(result)}.",
    "rerun": lambda result: f"This audit can be rerun from its PDF with: {verify_command(result)}",
    "inside": lambda _: "Every step of the audited model is fitted on training rows only.",
    "out_of_fold": lambda _: "Every score here is on rows that its model was not trained on.",
}
