"""The best score that an analysis can expect on labels that have no link to the features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, entr

from reportgen.arrays import Floats, Labels, Random
from reportgen.audits.script.printed import Reader
from reportgen.audits.script.shuffling import Shuffler
from reportgen.designs.design import Design
from reportgen.engine.study import Study
from reportgen.scoring import Metric

SMALLEST_TEST = 0.1  # Judgement: the share of the units that a script tests at once, as in ten folds.
USUAL_TEST = 0.2  # Judgement: the same for a single split.
OVERFITTED = 1.5  # Judgement: an honest model's error on shuffled labels is at most so many times the guess's.
NEAR = 0.02  # Judgement: how far below chance an honest share or AUC may average.
DRAWS = 400  # Budget: of small test sets.


def _shares(labels: Labels) -> Floats:
    return np.bincount(labels, minlength=2) / len(labels)


def _of_positives(score: Callable[[float], float]) -> Callable[[Labels], float]:
    """From the share of the positive class. The mean over three classes or more is at best one over their number."""
    return lambda labels: score(shares[1]) if len(shares := _shares(labels)) == 2 else 1 / len(shares)


LEVELS: dict[str, Callable[[Labels], float]] = {
    "roc_auc": lambda _: 0.5,
    "matthews_corrcoef": lambda _: 0.0,
    "r2": lambda _: 0.0,
    "balanced_accuracy": lambda labels: 1 / len(_shares(labels)),
    "accuracy": lambda labels: _shares(labels).max(),
    "precision": _of_positives(lambda share: share),
    "average_precision": _of_positives(lambda share: share),
    "negative_predictive_value": _of_positives(lambda share: 1 - share),
    # These three are highest where every row, or none, is called positive.
    "f1": _of_positives(lambda share: 2 * share / (1 + share)),
    "sensitivity": _of_positives(lambda _: 1.0),
    "specificity": lambda labels: 1.0 if (count := len(_shares(labels))) == 2 else 1 - 1 / count,
    "brier_score": lambda labels: (1 - np.square(shares := _shares(labels)).sum()) / (2 if len(shares) == 2 else 1),
    "log_loss": lambda labels: entr(_shares(labels)).sum(),
    "root_mean_squared_error": lambda values: values.std(),
    "mean_squared_error": lambda values: values.var(),
    "mean_absolute_error": lambda values: np.abs(values - np.median(values)).mean(),
}


def level(metric: Metric, labels: Labels) -> float:
    return float(LEVELS[metric.name](labels))


@dataclass(frozen=True)
class Doubt:
    """Mean scores that have another explanation, and so can neither accuse a script nor clear it."""

    low: float
    high: float
    reason: str  # To follow 'That could come of'.
    remedy: str = "Have the script print ROC AUC or R², which have one level of chance."


def excuses(study: Study, reader: Reader, shuffler: Shuffler, design: Design, scores: Floats) -> Iterator[Doubt]:
    """Where an honest script may score better than `level`."""
    metric, settings, labels = reader.metric, study.settings, shuffler.labels
    chance = level(metric, labels)
    if share := shuffler.unshuffled_share:
        ends = sorted([chance, chance + share * ((metric.sign > 0) - chance)])
        reason = "the rows that have no match in the metadata, and so kept their true labels"
        yield Doubt(ends[0], ends[1], reason, "Take them out of the file, or add them to the metadata.")
    smallest = max(3, round(SMALLEST_TEST * design.unit_count))
    is_unstated = not (reader.first.metric or settings.metric or settings.claimed)
    rivals = ["accuracy", "roc_auc", "root_mean_squared_error", "mean_absolute_error"] * is_unstated
    for rival in (other for other in study.target.metrics if other.name in (*rivals, reader.first.metric)):
        if rival != metric:
            remedy = "Name the script’s metric with --metric."
            yield Doubt(*_honest(rival, labels), f"an honest script whose score is {rival.label}", remedy)
    if metric.scale == "error":
        yield from _of_errors(metric, labels, design, smallest)
    elif metric.name == "r2" and scores.min() >= 0:
        yield Doubt(
            0,
            1 / (smallest - 1),
            "a squared correlation, which is above zero by chance, in place of R²",
            "Have the script print 1 − SSE/SST.",
        )
    elif metric.name == "accuracy" and np.unique(scores, return_counts=True)[1].max() > len(scores) / 2:
        yield Doubt(chance, chance + 1 / (USUAL_TEST * design.unit_count), "a test set with few of the rarer class")
    elif metric.name == "average_precision":
        reason = "small test sets, in which average precision is above the prevalence by chance"
        yield Doubt(chance, _average_precision(chance, smallest), reason)
    if metric.name in ("accuracy", "balanced_accuracy") and len(shares := _shares(labels)) > 2:
        second, first = np.sort(shares)[-2:]
        pair = first / (first + second) if metric.name == "accuracy" else 0.5
        yield Doubt(
            0.5 - NEAR, pair, "a script that compares only two of the classes", "Merge or drop classes as it does."
        )
    if metric.name in ("f1", "precision", "average_precision", "negative_predictive_value"):
        yield from _of_other_classes(study, reader, labels)


def _honest(metric: Metric, labels: Labels) -> tuple[float, float]:
    """The range of an honest script's mean score."""
    chance = level(metric, labels)
    if metric.sign < 0:
        return (1 - SMALLEST_TEST) * chance, OVERFITTED * chance
    return (1 / len(_shares(labels)) if metric.name == "accuracy" else chance) - NEAR, chance + NEAR


def _average_precision(share: float, rows: int) -> float:
    """Its mean under a random ranking (Bestgen 2015), with at least one positive row."""
    positives, harmonic = max(1.0, share * rows), digamma(rows + 1) + np.euler_gamma
    return float((positives - 1 + harmonic * (rows - positives) / rows) / (rows - 1))


def _of_other_classes(study: Study, reader: Reader, labels: Labels) -> Iterator[Doubt]:
    shares, line, metric = _shares(labels), reader.first.line.lower(), reader.metric
    is_macro, is_binary = "macro" in line, len(shares) == 2
    if "weighted" in line or "micro" in line or is_macro == is_binary:
        yield Doubt(0, 0.5 if is_macro else shares.max(), "another way of averaging over the classes")
    if is_binary and not study.settings.positive and (other := level(metric, 1 - labels)) > level(metric, labels):
        # F1 is lower for a script that calls fewer rows positive.
        low = 2 * shares[0] / (1 + 2 * shares[0]) if metric.name == "f1" else other
        yield Doubt(low - NEAR, other, "taking the other class as positive", "Name the script’s with --positive.")


def _of_errors(metric: Metric, values: Floats, design: Design, smallest: int) -> Iterator[Doubt]:
    chance = level(metric, values)
    if metric.name == "root_mean_squared_error":
        small = _on_small_tests(values, smallest, design.random("script's test sets"))
        yield Doubt(small, chance, "small test sets, in which RMSE is below the outcome’s SD by chance")
    if design.unit_count < len(values):
        means = np.bincount(design.members, values) / np.bincount(design.members)
        yield Doubt(level(metric, means), chance, f"scoring the mean outcome of each {design.unit}")
    rescaled = [values / values.std(), values / np.ptp(values)]
    if values.min() >= 0:
        logs = np.log(values if values.min() > 0 else values + 1)
        rescaled += [np.sqrt(values), np.log1p(values), logs, logs / np.log(2), logs / np.log(10)]
    reason = "an outcome that the script puts on another scale"
    yield Doubt(0, chance / 5**metric.power, reason)
    for other in rescaled:
        yield Doubt(*_honest(metric, other), reason)


def _on_small_tests(values: Floats, rows: int, random: Random) -> float:
    return float(np.sqrt(np.square(random.choice(values - values.mean(), (DRAWS, rows))).mean(axis=1)).mean())


def blind_spots(metric: Metric, labels: Labels, matters: float) -> Iterator[Doubt]:
    """Where a score no better than `level` may yet hide a leak."""
    chance = level(metric, labels)
    if metric.name == "accuracy":
        # Below this, the script does not guess by the classes' shares, and may have tested on balanced rows.
        shares = _shares(labels)
        reason = "a leak in a script that balances the classes, for which chance is lower"
        yield Doubt(1 / len(shares) + matters, np.square(shares).sum() - NEAR, reason)
    if metric.name in ("roc_auc", "balanced_accuracy", "accuracy"):
        floor = chance if metric.name == "roc_auc" else 1 / len(_shares(labels))
        yield Doubt(0, floor / 2, "reading some other number than the score", "Point to it with --script-score.")
