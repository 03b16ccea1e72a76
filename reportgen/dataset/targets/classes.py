"""What binary and multiclass outcomes share."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif
from sklearn.metrics import precision_recall_curve, roc_curve

from reportgen.arrays import Floats, Integers, Labels, one_hot
from reportgen.dataset.targets.panels import Panel
from reportgen.dataset.targets.target import Guess, Target
from reportgen.io.cells import as_text
from reportgen.results import Chart, Figure, Line, Lines, Matrix, percent, quoted
from reportgen.scoring import ACCURACY, Metric, Predicted, Predictions, association

GRID = np.linspace(0, 1, 101)  # Layout.
SCARCE = 0.25  # Judgement: where a block has less than this much of its share of a class, each class is cut apart.


class Classes(Target):
    """Its values are class codes from 0."""

    problem = "classification"
    noun = "classes"
    plain_metric = ACCURACY
    stand_in = "logistic"
    f_test = staticmethod(f_classif)
    encoder_type = "auto"

    def strata_of(self, values: Labels) -> Integers:
        return values

    @property
    def scale(self) -> float:
        return 1.0

    def as_columns(self, values: Labels) -> Floats:
        return one_hot(values, len(self.classes))

    def for_scans(self, rows: Integers) -> Floats:
        return association.centred(association.indicators(self.values[rows]))

    def as_written(self, part: Predicted) -> dict[str, Any]:
        labels = {"observed": part.observed, "predicted": part.predicted}
        columns: dict[str, Any] = {
            name: pd.Categorical.from_codes(codes, pd.Index(self.classes)) for name, codes in labels.items()
        }
        if part.scores is not None:
            columns |= {f"score_{label}": part.scores[:, code] for code, label in enumerate(self.classes)}
        return columns | ({} if part.margins is None else {"margin": part.margins})

    def applied_to(self, table: pd.DataFrame) -> Self:
        column = table[self.name]
        values = as_text(column).map(self.codes)
        self._require(values.notna(), column, "a class of the training rows")
        return replace(self, values=values.to_numpy(dtype=np.intp))

    def block_strata(self, rows: Integers, folds: int) -> Integers:
        held = pd.crosstab(np.arange(len(rows)) * folds // len(rows), self.values[rows]).to_numpy()
        return self.values[rows] if (held < SCARCE * held.mean(axis=0)).any() else np.zeros_like(rows)

    def guesses(self, metric: Metric) -> list[Guess]:
        if metric.needs == "probabilities":
            return [Guess("always the training class shares", "prior")]
        largest = int(np.bincount(self.values).argmax())
        labels = [largest, 1 - largest] if len(self.classes) == 2 else [largest]
        constant = [Guess(f"always {quoted(self.classes[label])}", "constant", label) for label in labels]
        return [*constant, Guess("a random guess", "stratified", is_random=True)]

    def shift_in_words(self, column: int, training: float, held_out: float) -> str:
        label = quoted(self.classes[column])
        return f"{label} makes up {percent(held_out)} of held-out rows and {percent(training)} of training rows"

    def figures(self, predictions: Predictions, averaged: str, cut_off: str) -> list[Figure]:
        part, classes = Predicted.joined(predictions.pooled), len(self.classes)
        counts = np.bincount(part.observed * classes + part.predicted, minlength=classes**2) / len(predictions.repeats)
        matrix = Matrix("Predicted", "Observed", list(self.classes), counts.reshape(classes, classes).tolist())
        caption = f"Rows by observed and predicted class{averaged}. Shading is the share of the observed class."
        confusion = Figure("confusion", f"{caption} {cut_off}".strip(), [matrix])
        if part.scores is None or not any(np.ptp(fold.observed) for fold in predictions.folds):
            return [confusion]
        over = "folds and classes" if classes > 2 else "folds"
        caption = f"(a) ROC and (b) precision–recall curves, averaged over {over}. Bands hold the middle 80% of folds."
        if len(predictions.folds) == 1:
            caption = f"(a) ROC and (b) precision–recall curves{', averaged over classes' * (classes > 2)}."
        return [confusion, Figure("curves", caption, _curves(predictions))]

    def panels(self, predictions: Predictions) -> list[Panel]:
        (part,) = predictions.folds
        if part.scores is None or not np.ptp(part.observed):
            return []
        return [Panel(_curves(predictions)[0], "ROC curve" + ", averaged over classes" * (part.classes > 2) + ".")]


def _curves(predictions: Predictions) -> list[Chart]:
    classes = predictions.folds[0].classes
    labels = [1] if classes == 2 else range(classes)
    # A fold of a few subjects may hold one class only, and so has no curve.
    folds = [fold for fold in predictions.folds if np.ptp(fold.observed)]
    by_fold = ([fold.against_the_rest(label) for label in labels] for fold in folds)
    curves = np.array([np.mean([_on_grid(p) for p in parts if np.ptp(p.observed)], axis=0) for parts in by_fold])
    prevalence = float(predictions.pooled[0].observed.mean()) if classes == 2 else 1 / classes

    def lines(values: Floats, guessing: list[float]) -> list[Line]:
        low, high = np.quantile(values, [0.1, 0.9], axis=0).round(4).tolist()
        band = (low, high) if len(values) > 1 else None
        model = Line("Model", GRID.round(2).tolist(), values.mean(axis=0).round(4).tolist(), "main", band)
        return [model, Line("Guessing", [0, 1], guessing, "muted")]

    return [
        Lines("1 − specificity", "Sensitivity", lines(curves[:, 0], [0, 1]), is_square=True),
        Lines("Sensitivity", "Precision", lines(curves[:, 1], [prevalence] * 2), is_square=True),
    ]


def _on_grid(part: Predicted) -> Floats:
    false_positives, true_positives, _ = roc_curve(part.observed, part.ranking(1))
    precision, recall, _ = (values[::-1] for values in precision_recall_curve(part.observed, part.ranking(1)))
    # Precision is not linear in recall, so each grid point takes that of the first cut to reach it.
    reached = np.searchsorted(recall, np.maximum(GRID - 1e-9, 1e-9))
    return np.array([np.interp(GRID, false_positives, true_positives), precision[reached]])
