"""The results section: every metric of the headline run, and its figures."""

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from reportgen.arrays import Floats
from reportgen.engine.study import Study
from reportgen.results.binning import round_edges
from reportgen.results.exhibits import Chart, Density, Figure, Histogram, Line, Lines, Matrix, Table
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, number, quoted
from reportgen.scoring import intervals
from reportgen.scoring.metrics import F1, PRECISION, ROC_AUC, SENSITIVITY, SPECIFICITY, Metric, metrics_for
from reportgen.scoring.predictions import Predicted, Predictions

GRID = np.linspace(0, 1, 101)


def _applicable(study: Study) -> list[Metric]:
    pooled = study.predictions.pooled[0]
    return [metric for metric in metrics_for(study.dataset.target.task) if metric.applies_to(pooled)]


def measures(study: Study) -> dict[str, Measure]:
    return {m.name: intervals.estimate(m, study.predictions, study.design) for m in _applicable(study)}


def tables(study: Study, measured: dict[str, Measure]) -> list[Table]:
    target = study.dataset.target
    rows = []
    for metric in _applicable(study):
        measure, folds = measured[metric.name], metric.values(study.predictions.folds)
        spread = [folds.mean(), folds.std(ddof=1)] if len(folds) > 1 else []
        by_fold = " ± ".join(number(float(value), measure.digits) for value in spread) or "–"
        rows.append([capitalised(metric.label), measure.text(), measure.interval(), by_fold])
    caption = "Predictions are pooled within each repeat, and the repeats averaged"
    if "roc_auc" in measured:
        caption += "; ROC AUC and average precision are averaged over folds"
    caption += ". The SD over folds is not an error bar."
    if target.task == "binary":
        caption += f" The positive class is {quoted(target.positive)}."
    elif target.task == "multiclass":
        caption += " Metrics that belong to a class are averaged over the classes, with equal weight."
    overall = Table(f"Cross-validated performance. {caption}", ["Metric", "Estimate", "95% CI", "Fold mean ± SD"], rows)
    return [overall, _by_class(study)] if target.task == "multiclass" else [overall]


def _by_class(study: Study) -> Table:
    applicable = _applicable(study)
    others = [metric for metric in (SPECIFICITY, PRECISION, F1, ROC_AUC) if metric in applicable]
    rows = []
    for code, (label, count) in enumerate(study.dataset.target.counts.items()):
        alone = study.predictions.against_the_rest(code)
        sensitivity = intervals.estimate(SENSITIVITY, alone, study.design.against_the_rest(code))
        scores = [number(metric.value(alone), sensitivity.digits) for metric in others]
        rows.append([label, f"{count:,}", sensitivity.in_brief(), *scores])
    header = ["Class", "Rows", "Sensitivity (95% CI)", *(capitalised(metric.label) for metric in others)]
    return Table("Each class against the rest.", header, rows)


def figures(study: Study) -> list[Figure]:
    predictions, target = study.predictions, study.dataset.target
    everything = Predicted.joined(predictions.pooled)
    repeats = len(predictions.repeats)
    averaged = f", averaged over {counted(repeats, 'repeat')}" if repeats > 1 else ""
    if not target.classes:
        caption = (
            f"(a) Out-of-fold predictions of {quoted(target.name)} against its observed values; darker cells hold more "
            f"rows, and the line marks a perfect prediction. (b) The errors{averaged}."
        )
        return [Figure("predictions", caption, _errors(everything, repeats))]
    classes = len(target.classes)
    counts = np.bincount(everything.observed * classes + everything.predicted, minlength=classes**2) / repeats
    matrix = Matrix("Predicted", "Observed", list(target.classes), counts.reshape(classes, classes).tolist())
    caption = f"Rows by observed and predicted class{averaged}. Shading is the share of the observed class."
    confusion = Figure("confusion", caption, [matrix])
    if everything.scores is None:
        return [confusion]
    caption = "(a) ROC and (b) precision–recall curves, averaged over folds" + (" and classes" if classes > 2 else "")
    return [confusion, Figure("curves", f"{caption}. Bands hold the middle 80% of folds.", _curves(predictions))]


def _errors(everything: Predicted, repeats: int) -> list[Chart]:
    bins = int(np.clip(1.5 * np.sqrt(len(everything.rows) / repeats), 12, 36))
    edges = round_edges(np.append(everything.observed, everything.predicted), bins)
    grid = np.histogram2d(everything.observed, everything.predicted, [edges, edges])[0] / repeats
    errors = everything.observed - everything.predicted
    counts, error_edges = np.histogram(errors, round_edges(errors, bins))
    return [
        Density("Predicted", "Observed", edges.tolist(), grid.tolist()),
        Histogram("Observed − predicted", "Rows", error_edges.tolist(), (counts / repeats).tolist()),
    ]


def _curves(predictions: Predictions) -> list[Chart]:
    classes = predictions.folds[0].classes
    labels = [1] if classes == 2 else range(classes)
    by_fold = [[fold.against_the_rest(label) for label in labels] for fold in predictions.folds]
    curves = np.array(
        [np.mean([_on_grid(part) for part in parts if 0 < part.observed.mean() < 1], axis=0) for parts in by_fold]
    )
    prevalence = float(predictions.pooled[0].observed.mean()) if classes == 2 else 1 / classes

    def lines(values: Floats, guessing: list[float]) -> list[Line]:
        low, high = np.quantile(values, [0.1, 0.9], axis=0).round(4).tolist()
        model = Line("The model", GRID.round(2).tolist(), values.mean(axis=0).round(4).tolist(), "main", (low, high))
        return [model, Line("Guessing", [0, 1], guessing, "muted")]

    return [
        Lines("1 − specificity", "Sensitivity", lines(curves[:, 0], [0, 1])),
        Lines("Sensitivity", "Precision", lines(curves[:, 1], [prevalence] * 2)),
    ]


def _on_grid(part: Predicted) -> Floats:
    assert part.scores is not None
    false_positives, true_positives, _ = roc_curve(part.observed, part.scores[:, 1])
    precision, recall, _ = (values[::-1] for values in precision_recall_curve(part.observed, part.scores[:, 1]))
    # Precision is not linear in recall, so each grid point takes that of the first cut to reach it.
    reached = np.searchsorted(recall, np.maximum(GRID - 1e-9, 1e-9))
    return np.array([np.interp(GRID, false_positives, true_positives), precision[reached]])
