"""Sentences that a run can state about itself. The checklists name the ones that answer each item."""

import shlex
from collections.abc import Callable

from reportgen.checklists import wording
from reportgen.results import Cohort, Measure, Result, capitalised, counted, listed, option_for, quoted
from reportgen.results.cohort_tables import NO_VALUE, cell, key_metrics, label_of


def only_held_out_score(result: Result) -> tuple[Measure, bool] | None:
    """The score in a single held-out set, and whether that overlaps training. Older reports have only the finding."""
    if len(result.cohorts) == 1 and (score := result.cohorts[0].metrics.get(result.estimate.metric)):
        return score, result.cohorts[0].overlaps
    if not result.cohorts and (finding := result.finding("holdout")) and "score" in finding.measures:
        return finding.measures["score"], finding.status == "fail"
    return None


def cohort_sentences(result: Result) -> list[str]:
    """For a methods paragraph."""
    if not result.cohorts and (older := only_held_out_score(result)):
        kind = "that overlaps the training rows" if older[1] else "used once"
        return [f"On a held-out set {kind}, the score was {older[0].with_interval()}."]
    sentences = []
    for cohort in result.cohorts:
        overlap = " That set overlaps the training rows, so its scores are too optimistic." * cohort.overlaps
        scores = scores_of(cohort, result) or "no score"
        sites = (
            f" The intervals allow for variation between its {counted(cohort.new_sites, 'new site')}."
            * cohort.allows_for_sites
        )
        name = "" if result.settings.get("split") else f"{quoted(cohort.name)}; "
        sentences.append(f"A held-out set ({name}{size_of(cohort)}) gave {scores}.{overlap}{sites}")
    return sentences


def size_of(cohort: Cohort) -> str:
    return counted(cohort.rows, "row") + ("" if cohort.events is None else f", {counted(cohort.events, 'event')}")


def scores_of(cohort: Cohort, result: Result) -> str:
    """The headline, discrimination and calibration."""
    cells = {name: cell(cohort, name) for name in key_metrics(result.estimate.metric, cohort.metrics)}
    return listed(f"{label_of(name, result.metric_labels)} {text}" for name, text in cells.items() if text != NO_VALUE)


def _splits(result: Result) -> str:
    estimate = result.estimate
    if result.model.kind == "predictions":
        return f"{capitalised(estimate.scheme)}. This audit did not see which rows trained the model."
    fewest, most = estimate.test_rows
    size = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    design = wording.of_design(result)
    balance = wording.of_task(result).stratified if design.is_stratified else ""
    held_out = "" if "test" in result.inputs or result.settings.get("split") else " There is no separate test set."
    return (
        f"There are {estimate.folds} test folds of {size} rows, each predicted from "
        f"{design.training}.{balance}{held_out}"
    )


def _independence(result: Result) -> str:
    if result.model.kind == "predictions":
        return finding.summary if (finding := result.finding("split")) else ""
    if result.settings.get("group") == "none" and not result.settings.get("time"):
        return "Rows are split at random; the search for dependence between them was turned off."
    return wording.of_design(result).independence


def _meta(result: Result) -> str:
    if result.model.is_stacked:
        return "The model combines other models, all of them refitted inside each training fold."
    return (
        "No stacking or voting was found in the audited model. The table does not show whether a column is itself "
        "another model’s prediction."
    )


def _encoding(result: Result) -> str:
    data, steps = result.data, result.model.steps
    kinds = f"{data.features - data.categorical_features:,} numeric and {data.categorical_features or 'no'} categorical"
    # A step may come with a list of its own columns.
    named = "; ".join(steps) if any(" for " in step for step in steps) else listed(steps, 12)
    fitted = f"Preprocessing is fitted inside each training fold: {named}."
    return f"There are {kinds} features. {fitted if steps else 'The model has no preprocessing step.'}"


def _missing(result: Result) -> str:
    data = result.data
    if not data.features:
        return ""
    if not data.missing_cells:
        return "No feature has a missing value."
    return f"Of {data.rows * data.features:,} feature values, {counted(data.missing_cells, 'is', 'are')} missing."


def _hyperparameters(result: Result) -> str:
    if result.model.is_tuned:
        return "Hyperparameters are tuned by cross-validation inside each training fold (nested cross-validation)."
    return wording.of_model(result).untuned


def _parameters(result: Result) -> str:
    count = result.model.parameters
    return (
        f"The model has {counted(count, 'fitted parameter')}."
        if count
        else "The number of fitted parameters is not known."
    )


def _feature_count(result: Result) -> str:
    return f"The model is given {counted(result.data.features, 'feature')}{wording.of_model(result).selection}"


def _exclusions(result: Result) -> str:
    reasons = listed(dict.fromkeys(result.data.excluded.values()))
    count = len(result.data.excluded)
    return f"The features leave out {counted(count, 'column')} ({reasons})." if count else "No column was left out."


def _regularisation(result: Result) -> str:
    setting = result.model.regularisation
    return f"Complexity is limited by {setting}." if setting else ""


def _output(result: Result) -> str:
    probabilities = ", with a probability for each class" if "log_loss" in result.metrics else ""
    return f"{wording.of_task(result).output}{probabilities}. {result.model.decision}".strip()


def _duration(result: Result) -> str:
    if "prediction" not in result.run.seconds:
        return ""
    milliseconds = 1000 * result.run.seconds["prediction"]
    time = "under 1 ms" if milliseconds < 1 else f"about {float(f'{milliseconds:.2g}'):,g} ms"
    return f"One prediction, preprocessing included, takes {time} on one core ({result.run.machine})."


def _confidence(result: Result) -> str:
    estimate = result.estimate
    return (
        f"{capitalised(estimate.label)} is {estimate.with_interval()}. Confidence intervals come from a jackknife over "
        f"{estimate.blocks}."
    )


def _measures(result: Result) -> str:
    others = [label for name, label in result.metric_labels.items() if name != result.estimate.metric]
    return f"The main metric is {result.estimate.label}. The run also computes {listed(others, 20)}."


def software(result: Result) -> str:
    return listed((f"{name} {version}" for name, version in result.run.versions.items()), 12)


def verify_command(result: Result) -> str:
    words = ["reportgen", "verify", "report.pdf", result.run.argument("data") or "DATA"]
    for role in result.other_inputs:
        # A script's command is not stored, since it may hold paths.
        words += [f"--{option_for(role)}", "COMMAND" if role == "script" else result.run.argument(role) or "FILE"]
    return shlex.join(words)


def _if_fitted_here(fact: Callable[[Result], str]) -> Callable[[Result], str]:
    """Ready-made predictions do not show how they were made."""
    return lambda result: "" if result.model.kind == "predictions" else fact(result)


FACTS: dict[str, Callable[[Result], str]] = {
    "size": lambda result: f"The table has {wording.origin(result)}{wording.of_task(result).sizes}.",
    "splits": _splits,
    "independence": _independence,
    "algorithm": lambda result: wording.of_model(result).algorithm,
    "meta": _meta,
    "encoding": _encoding,
    "missing": _missing,
    "parameters": _parameters,
    "hyperparameters": _hyperparameters,
    "feature_count": _feature_count,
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
OF_THE_FITTING = ("meta", "encoding", "parameters", "hyperparameters", "feature_count", "exclusions", "configuration")
FACTS |= {name: _if_fitted_here(FACTS[name]) for name in (*OF_THE_FITTING, "inside", "out_of_fold")}
