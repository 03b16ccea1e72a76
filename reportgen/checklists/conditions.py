"""What must be true of a run for its own sentences to answer a checklist's item in full."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.results import Result


class Condition(NamedTuple):
    holds: Callable[[Result], bool]
    option: str = ""  # That would make it hold.


def _has_predictors(result: Result) -> bool:
    """Beside ready-made predictions, a table need not hold the model's rows or its features."""
    return result.participants is not None and result.model.kind != "predictions"


def _compares_cohorts(result: Result) -> bool:
    return bool(result.cohorts and result.participants and result.participants.characteristics)


def _shows_steps(result: Result) -> bool:
    """Not where one is cut short, or is a function that only the authors can describe."""
    return not any("…" in step or "FunctionTransformer" in step for step in result.model.steps)


CONDITIONS = {
    "steps": Condition(_shows_steps),
    "own_model": Condition(lambda result: result.model.kind == "own", "--model"),
    "own_scores": Condition(lambda result: result.model.kind != "stand-in", "--model or --score"),
    "predictors": Condition(_has_predictors),
    "cohorts": Condition(_compares_cohorts, "--test"),
    "subgroups": Condition(lambda result: result.finding("subgroups") is not None, "--subgroup"),
    "sites": Condition(lambda result: bool(result.sites and result.sites.pooled), "--batch"),
    "gaps": Condition(lambda result: bool(result.participants and result.participants.lists_every_gap)),
}
