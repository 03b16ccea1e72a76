"""What the cells of a prediction mean: a class, a probability, a score or a value."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen.arrays import Floats, Integers, Labels
from reportgen.dataset.predictions.columns import class_named_by, names_probability
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io.cells import as_text
from reportgen.io.column_names import words
from reportgen.results import listed, number, quoted
from reportgen.scoring import ROC_AUC, Predicted
from reportgen.scoring.survival_metrics import CONCORDANCE

ROUNDING = 0.02  # Judgement: probabilities that were saved with two decimals add up to one within this.
MOSTLY = 0.95  # Judgement: with this share of its values between 0 and 1, a column is meant as a probability.
REVERSED_AUC = 0.4  # Judgement: cross-validation on noise can fall a little below 0.5.
BY_CHANCE = 0.001  # Judgement: the p-value for that.


class Reading(NamedTuple):
    part: Predicted
    notes: list[str]
    has_decisions: bool = True  # Whether the authors gave them, and not only scores.
    cut_off: float | None = None  # Ours, for scores that are no probabilities.


def read_values(cells: pd.DataFrame, rows: Integers, target: Target, codes: Mapping[str, int]) -> Reading:
    name = _only(cells.columns.tolist())
    observed, predicted = target.values[rows], _numbers(cells[name])
    notes = []
    if not observed.min() <= np.median(predicted) <= observed.max():
        notes.append(f"Most of {quoted(name)} lies outside the range of the outcome, so it may be on another scale.")
    both_vary = np.ptp(predicted) and np.ptp(observed)
    if both_vary and np.corrcoef(observed, predicted)[0, 1] * np.sqrt(len(rows)) < ndtri(BY_CHANCE):
        notes.append(f"{quoted(name)} falls as the outcome rises, so it may be reversed.")
    return Reading(Predicted(rows, observed, predicted, None, False, None, 0), notes)


def read_risks(cells: pd.DataFrame, rows: Integers, target: Target, codes: Mapping[str, int]) -> Reading:
    """A score that rises with the hazard, a risk by the horizon, or one of each."""
    # Where the score is the risk itself, predictions.csv holds it twice.
    is_twice = cells.shape[1] == 2 and cells.iloc[:, 0].equals(cells.iloc[:, 1])
    values = {str(name): _numbers(cells[name]) for name in cells.columns[int(is_twice) :]}
    for name in filter(names_probability, values):
        # 'risk' is also what a Cox model's relative hazard is called.
        if "risk" not in name.lower() or np.mean((values[name] >= 0) & (values[name] <= 1)) >= MOSTLY:
            _check_range(values[name], name)
    chances = [name for name, own in values.items() if ((own >= 0) & (own <= 1)).all() and (own % 1).any()]
    name = _only([name for name in values if name not in chances] or chances)
    risks = values[_only(chances)] if chances and target.is_horizon_given else None
    part = Predicted(rows, target.values[rows], values[name], None, False, None, 0, risks, target.horizon)
    (concordance,), events = CONCORDANCE.values([part]).tolist() or [0.5], target.events(rows) or 1
    if concordance < min(REVERSED_AUC, 0.5 + ndtri(BY_CHANCE) / np.sqrt(12 * events)):
        raise InputError(
            f"'{name}' seems reversed: it is lower where the event comes sooner (concordance {concordance:.2f}). Give "
            "one minus a probability of survival, or minus a predicted time."
        )
    note = "The predictions are only ranked. If they are risks by some time, give that time as --horizon."
    return Reading(part, [note] if risks is None else [])


def read_classes(cells: pd.DataFrame, rows: Integers, target: Target, codes: Mapping[str, int]) -> Reading:
    """`codes` gives the class of each label as the predictions spell it."""
    observed, count = target.values[rows], len(target.classes)
    named = {name: codes[label] for name in cells if (label := class_named_by(str(name), codes)) is not None}
    as_classes = {name: _decisions(cells[name], codes, count) for name in cells if name not in named}
    decisions = {name: found for name, found in as_classes.items() if found is not None}
    others = [str(name) for name in as_classes if name not in decisions]
    margins = _numbers(cells[others.pop()]) if named and others == ["margin"] else None
    decided = decisions[_only(list(map(str, decisions)))] if decisions else None
    if decided is not None and not (named or others):
        return Reading(Predicted(rows, observed, decided, None, False, None, count), [])

    if others and (named or count > 2):
        raise InputError(
            f"Cannot tell which class '{others[0]}' is for. Name one column for each class with --score, each called "
            f"after its class, as in 'score_{target.classes[0]}'."
        )
    classes = named or {_only(others): 1}
    scores, are_probabilities, notes = _scores(cells, {str(name): code for name, code in classes.items()}, target)
    part = Predicted(
        rows, observed, scores.argmax(axis=1) if decided is None else decided, scores, are_probabilities, margins, count
    )
    if others:
        _check_direction(part, others[0], target)
    elif list(named.values()) == [0] and target.classes[0] == "1" and _is_reversed(part):
        raise InputError(
            f"'{next(iter(named))}' is lower for class '1' than for '{target.classes[1]}'. If it is named for its "
            f"place among the classes, call it 'score_{target.classes[1]}'."
        )
    if decided is None and count == 2 and not are_probabilities:
        cut_off = float(np.quantile(scores[:, 1], 1 - observed.mean(), method="higher"))
        return Reading(part.cut_at(cut_off), notes, False, cut_off)
    return Reading(part.cut_at(target.threshold), notes, decided is not None)


def _only(columns: list[str]) -> str:
    if len(columns) > 1:
        options = listed(f"'{name}'" for name in columns)
        raise InputError(f"Several columns could be the prediction: {options}. Name one with --score.")
    return columns[0]


def _numbers(column: pd.Series) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
    if not (invalid := column[~np.isfinite(values)]).empty:
        raise InputError(
            f"The prediction '{column.name}' is '{invalid.iloc[0]}' for row {invalid.index[0]}, which is neither a "
            "finite number nor a class of the outcome."
        )
    return values


def _decisions(column: pd.Series, codes: Mapping[str, int], classes: int) -> Labels | None:
    text = as_text(column)
    for spelling in (codes, {"0": 0, "1": 1, "False": 0, "True": 1} if classes == 2 else {}):
        if (found := text.map(spelling)).notna().all():
            return found.to_numpy(dtype=np.intp)
    return None


def _scores(cells: pd.DataFrame, classes: dict[str, int], target: Target) -> tuple[Floats, bool, list[str]]:
    """A column for each class, whether they are probabilities, and a note if not."""
    values = np.column_stack([_numbers(cells[name]) for name in classes])
    is_inside = (values >= 0) & (values <= 1)
    _check_range(values, next(iter(classes)))
    # Classes that --positive merges add up their probabilities.
    scores = values @ np.eye(len(target.classes))[list(classes.values())]
    absent = [code for code in range(len(target.classes)) if code not in classes.values()]
    if absent and len(target.classes) > 2:
        raise InputError(f"The predictions have no column for class '{target.classes[absent[0]]}'.")
    if absent:
        scores[:, absent[0]] = float(is_inside.all()) - scores[:, 1 - absent[0]]
    if is_inside.all() and np.allclose(scores.sum(axis=1), 1, rtol=0, atol=ROUNDING * len(classes) / 2):
        return scores, True, []
    why = "do not add up to one" if is_inside.all() else "do not lie between 0 and 1"
    return scores, False, [f"The predictions {why}, so they are read as scores and not as probabilities."]


def _check_range(values: Floats, name: str) -> None:
    is_inside = (values >= 0) & (values <= 1)
    # A score may stray past 0 or 1, but not by whole numbers alone: those are codes such as -99.
    is_score = "score" in words(name) and (values[~is_inside] % 1).any()
    looks_like_one = is_inside.mean() >= MOSTLY and (values % 1).any() and not is_score
    if not is_inside.all() and (names_probability(name) or looks_like_one):
        raise InputError(
            f"The prediction '{name}' runs from {number(values.min())} to {number(values.max())}, but a probability "
            "lies between 0 and 1. Divide percentages by 100, and leave missing predictions empty. If it is a number "
            "of points, call it 'score'."
        )


def _is_reversed(part: Predicted) -> bool:
    counts = np.bincount(part.observed, minlength=2)
    if len(counts) > 2 or not counts.all():
        return False
    null_error = np.sqrt((counts.sum() + 1) / (12 * counts.prod()))
    return bool(ROC_AUC.values([part])[0] < min(REVERSED_AUC, 0.5 + ndtri(BY_CHANCE) * null_error))


def _check_direction(part: Predicted, name: str, target: Target) -> None:
    if _is_reversed(part):
        (negative, positive), (auc,) = target.classes, ROC_AUC.values([part])
        raise InputError(
            f"'{name}' seems reversed: it is lower for the positive class '{positive}' (ROC AUC {auc:.2f}). If it is "
            f"the score of '{negative}', call it 'score_{negative}' or give --positive '{negative}'. If it really is "
            f"worse than guessing, call it 'score_{positive}'."
        )


READERS = {
    "classification": read_classes,
    "regression": read_values,
    "survival": read_risks,
}  # By the Target's problem.
