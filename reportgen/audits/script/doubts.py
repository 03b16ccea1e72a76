"""Mean scores that can neither accuse a script nor clear it, because they have another explanation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import digamma

from reportgen.arrays import Floats, Labels, Random
from reportgen.audits.script.chance import level, shares_of
from reportgen.audits.script.printed import Reader
from reportgen.audits.script.shuffling import Shuffler
from reportgen.designs.design import Design
from reportgen.engine.study import Study
from reportgen.scoring import Metric

Probe: TypeAlias = Literal["scale", "classes"]
SMALLEST_TEST = 0.1  # Judgement: the share of the units that a script tests at once, as in ten folds.
USUAL_TEST = 0.2  # Judgement: the same for a single split.
OVERFITTED = 1.5  # Judgement: an honest model's error on shuffled labels is at most so many times the guess's.
NEAR = 0.02  # Judgement: how far below chance an honest share or AUC may average.
DRAWS = 400  # Budget: of small test sets.
OF_ONE_CLASS = ("f1", "precision", "average_precision", "negative_predictive_value")
POSITIVE = "taking the other class as positive", "Name the script’s positive class with --positive."


@dataclass(frozen=True)
class Explanation:
    low: float
    high: float
    reason: str  # To follow 'That could come of'.
    remedy: str = "Have the script print ROC AUC or R², whose chance level is fixed."
    probe: Probe | None = None  # What further runs can do to settle it.


def excuses(study: Study, reader: Reader, shuffler: Shuffler, design: Design, scores: Floats) -> Iterator[Explanation]:
    """Where an honest script may score better than `level`."""
    metric, settings, labels = reader.metric, study.settings, shuffler.labels
    chance = level(metric, labels)
    if share := shuffler.unshuffled_share:
        ends = sorted([chance, chance + share * ((metric.sign > 0) - chance)])
        reason = "the rows that have no match in the metadata, and so kept their true labels"
        yield Explanation(ends[0], ends[1], reason, "Take them out of the file, or add them to the metadata.")
    smallest = max(3, round(SMALLEST_TEST * design.unit_count))
    is_unstated = not (reader.first.metric or settings.metric or settings.claimed)
    rivals = ["accuracy", "roc_auc", "root_mean_squared_error", "mean_absolute_error"] * is_unstated
    for rival in (other for other in study.target.metrics if other.name in (*rivals, reader.first.metric)):
        if rival != metric:
            remedy = "Name the script’s metric with --metric."
            yield Explanation(*_honest(rival, labels), f"a sound script whose score is {rival.label}", remedy)
    if metric.scale == "error":
        yield from _of_errors(metric, labels, design, smallest)
    elif metric.name == "r2" and scores.min() >= 0:
        yield Explanation(
            0,
            1 / (smallest - 1),
            "a squared correlation, which is above zero by chance, in place of R²",
            "Have the script print 1 − SSE/SST.",
        )
    elif metric.name == "accuracy" and np.unique(scores, return_counts=True)[1].max() > len(scores) / 2:
        yield Explanation(
            chance, chance + 1 / (USUAL_TEST * design.unit_count), "a test set with few of the rarer class"
        )
    elif metric.name == "average_precision":
        reason = "small test sets, in which average precision is above the prevalence by chance"
        yield Explanation(chance, _average_precision(chance, smallest), reason)
    if len(study.target.classes) > 2 and metric.name not in ("roc_auc", "matthews_corrcoef"):
        highest = {"accuracy": 1 - shares_of(labels).min(), "balanced_accuracy": 0.5}.get(metric.name)
        low, high = (0.5 - NEAR, highest) if highest else (0, np.inf)
        remedy = "Give the same classes with --positive, or take the others out of the file."
        yield Explanation(low, high, "a script that merges or drops classes", remedy, "classes")
    if metric.name in OF_ONE_CLASS:
        yield from _of_other_classes(study, reader, labels)


def _honest(metric: Metric, labels: Labels) -> tuple[float, float]:
    """The range of an honest script's mean score."""
    chance = level(metric, labels)
    if metric.sign < 0:
        return (1 - SMALLEST_TEST) * chance, OVERFITTED * chance
    return (1 / len(shares_of(labels)) if metric.name == "accuracy" else chance) - NEAR, chance + NEAR


def _average_precision(share: float, rows: int) -> float:
    """Its exact mean under a random ranking, with at least one positive row."""
    positives, harmonic = max(1.0, share * rows), digamma(rows + 1) + np.euler_gamma
    return float((positives - 1 + harmonic * (rows - positives) / rows) / (rows - 1))


def _of_other_classes(study: Study, reader: Reader, labels: Labels) -> Iterator[Explanation]:
    shares, line, metric = shares_of(labels), reader.first.line.lower(), reader.metric
    is_macro, is_binary = "macro" in line, len(shares) == 2
    if "weighted" in line or "micro" in line or is_macro == is_binary:
        yield Explanation(0, 0.5 if is_macro else shares.max(), "another way of averaging over the classes")
    if is_binary and not study.settings.positive and (other := level(metric, 1 - labels)) > level(metric, labels):
        yield Explanation(_least(metric, 1 - labels), other, *POSITIVE)


def _least(metric: Metric, labels: Labels) -> float:
    """An honest script's score for the commoner class. F1 is lowest where it calls only half the rows so."""
    share = shares_of(labels)[1]
    return float(2 * share / (1 + 2 * share) if metric.name == "f1" else level(metric, labels)) - NEAR


def _of_errors(metric: Metric, values: Floats, design: Design, smallest: int) -> Iterator[Explanation]:
    chance = level(metric, values)
    if metric.name == "root_mean_squared_error":
        small = _on_small_tests(values, smallest, design.random("script's test sets"))
        yield Explanation(small, chance, "small test sets, in which RMSE is below the outcome’s SD by chance")
    if design.unit_count < len(values):
        means = np.bincount(design.members, values) / np.bincount(design.members)
        yield Explanation(level(metric, means), chance, f"scoring the mean outcome of each {design.unit}")
    rescaled = [values / values.std(), values / np.ptp(values)]
    if values.min() >= 0:
        logs = np.log(values if values.min() > 0 else values + 1)
        rescaled += [np.sqrt(values), np.log1p(values), logs, logs / np.log(2), logs / np.log(10)]
    reason = "an outcome that the script puts on another scale"
    yield Explanation(0, chance / 5**metric.power, reason)
    for other in rescaled:
        yield Explanation(*_honest(metric, other), reason, probe="scale")


def _on_small_tests(values: Floats, rows: int, random: Random) -> float:
    return float(np.sqrt(np.square(random.choice(values - values.mean(), (DRAWS, rows))).mean(axis=1)).mean())


def blind_spots(study: Study, metric: Metric, labels: Labels, matters: float) -> Iterator[Explanation]:
    """Where a score no better than `level` may yet hide a leak."""
    chance = level(metric, labels)
    if metric.name == "accuracy":
        # Below this, the script does not guess by the classes' shares, and may have tested on balanced rows.
        shares = shares_of(labels)
        reason = "a leak in a script that balances the classes, for which chance is lower"
        yield Explanation(1 / len(shares) + matters, np.square(shares).sum() - NEAR, reason)
    if metric.name in OF_ONE_CLASS and study.target.positive and not study.settings.positive:
        yield Explanation(level(metric, 1 - labels) + matters, _least(metric, labels), *POSITIVE)
    if metric.is_pairwise or metric.name in ("balanced_accuracy", "accuracy"):
        floor = chance if metric.is_pairwise else 1 / len(shares_of(labels))
        yield Explanation(0, floor / 2, "reading some other number than the score", "Point to it with --script-score.")
