"""A finished study and its findings, put together as a Result and as predictions.csv."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.dataset.dataset import Dataset
from reportgen.engine.holdout import holdouts_of
from reportgen.engine.sites import sites_of
from reportgen.engine.study import Study
from reportgen.io.source import Source
from reportgen.results import Dot, Dots, Figure, Finding, Measure, Table, capitalised, counted, listed, number
from reportgen.results.cohort_tables import says_nothing
from reportgen.results.result import DataSummary, Estimate, Result
from reportgen.scoring import Predicted
from reportgen.settings import Settings, flag
from reportgen.workflow import cohort_exhibits, withholding
from reportgen.workflow.ladder import ladder
from reportgen.workflow.participants import participants
from reportgen.workflow.salvage import Salvage

SETS = pd.CategoricalDtype(["cv", "test"])
DISCLOSED_OPTIONS = ("folds", "repeats", "seed", "effort", "keep", "missing")


def result_figures(study: Study, salvage: Salvage) -> list[Figure]:
    """They need only the estimate, so they can be drawn while the audits run."""
    predictions, attempt = study.predictions, salvage.attempt
    averaged = f", averaged over {len(predictions.repeats)} repeats" if len(predictions.repeats) > 1 else ""
    figures = [
        attempt("the figures of results", lambda: study.target.figures(predictions, averaged, study.cut_off)),
        *(attempt("a held-out figure", partial(cohort_exhibits.figures, study, each)) for each in holdouts_of(study)),
    ]
    return [figure for some in figures for figure in some or []]


def assemble(
    study: Study,
    findings: list[Finding],
    figures: list[Figure],
    notes: list[str],
    source: Source,
    salvage: Salvage,
    **provenance: Any,
) -> Result:
    """`provenance` holds the model's summary, the inputs and the run. Only the estimate and the findings are vital."""
    target, predictions, attempt = study.target, study.predictions, salvage.attempt
    measured = attempt("the other metrics", lambda: target.performance(predictions, study.design))
    measured = measured or {study.metric.name: study.estimate}
    offered = [finding.corrected for finding in findings if finding.corrected]
    holdouts = holdouts_of(study)
    cohorts = attempt("the held-out scores", lambda: [cohort_exhibits.summary(study, each) for each in holdouts]) or []
    own = attempt("the held-out scores", lambda: cohort_exhibits.own_rows(study, measured)) if cohorts else None

    tables = [
        attempt("the table of metrics", lambda: [_performance(study, measured)]),
        attempt("the tables of results", lambda: target.tables(predictions, study.design)),
        attempt("the held-out tables", lambda: cohort_exhibits.tables(study, own, cohorts)) if own else None,
    ]
    has_crashed = any(finding.id == "sites" and finding.status == "error" for finding in findings)
    has_sites = not has_crashed and "sites" not in study.settings.skip
    sites = attempt("the scores by site", lambda: sites_of(study)) if has_sites else None
    people = attempt("the table of participants", lambda: participants(study, findings))
    alone = Dots(capitalised(study.metric.label), [Dot("This report’s estimate", study.estimate)])
    overview = attempt("most of Figure 1", lambda: ladder(study, findings, cohorts, sites))
    settings = withholding.recorded(study.settings, source)
    return Result(
        data=_data(study),
        settings=settings,
        estimate=_estimate(study),
        corrected=min(offered, key=lambda score: study.metric.sign * score.value, default=None),
        metrics=measured,
        metric_labels={name: target.metric_labels[name] for name in measured},
        cohorts=cohorts if own else [],
        own_rows=own,
        sites=sites,
        participants=people,
        notes=[*salvage.notes, *notes, *_departures(settings), *_convergence(study)],
        lost=salvage.lost,
        ladder=overview or Figure("ladder", "The estimate.", [alone]),
        figures=figures,
        tables=[table for some in tables for table in some or []],
        audits=findings,
        **provenance,
    )


def _data(study: Study) -> DataSummary:
    dataset, target = study.dataset, study.target
    return DataSummary(
        rows=len(dataset.features),
        features=dataset.features.shape[1],
        target=target.name,
        task=target.task,
        classes=target.counts,
        positive=target.positive,
        groups=study.design.unit_count if study.design.unit != "row" else None,
        excluded=dataset.excluded,
        categorical_features=len(dataset.categorical),
        encoded_features=dataset.matrix.shape[1],
        missing_cells=int(dataset.features.isna().to_numpy().sum()),
        **target.facts,
    )


def _estimate(study: Study) -> Estimate:
    description, score, repeats = study.description, study.estimate, study.predictions.repeats
    sizes = [len(fold.rows) for fold in study.predictions.folds]
    return Estimate(
        *structs.astuple(score),
        metric=study.metric.name,
        design=description.kind,
        label=study.metric.label,
        unit=study.design.unit,
        blocks=description.jackknife,
        tested_rows=len(study.predictions.pooled[0].rows),
        scheme=description.scheme,
        unseen=description.unseen,
        folds=len(repeats[0]),
        repeats=len(repeats),
        test_rows=(min(sizes), max(sizes)),
        cut_off=study.cut_off,
        guess=study.guess,
    )


def _departures(settings: dict[str, Any]) -> list[str]:
    changed = [name for name in DISCLOSED_OPTIONS if settings[name] != getattr(Settings, name)]
    options = listed(f"{flag(name)} {value}" for name in changed for value in np.ravel(settings[name]))
    options = withholding.WITHHELD.sub("(value withheld)", options)
    return [f"Changed from the defaults: {options}."] if changed else []


def _convergence(study: Study) -> list[str]:
    folds = [fold for repeat in study.design.splits for fold in repeat]
    stalled = sum((study.model, fold.key) in study.engine.unconverged for fold in folds)
    note = f"The model did not converge in {stalled} of the {counted(len(folds), 'fit')} behind the estimate."
    return [f"{note} Scale the features or allow more iterations."] if stalled else []


def _performance(study: Study, measured: dict[str, Measure]) -> Table:
    metrics, rows = {metric.name: metric for metric in study.target.reported if metric.name in measured}, []
    for name, measure in measured.items():
        if says_nothing(name, measure, bool(study.target.classes)):
            continue
        folds = metrics[name].values(study.predictions.folds) if name in metrics else np.empty(0)
        spread = [folds.mean(), folds.std(ddof=1)] if len(folds) > 1 else []
        by_fold = " ± ".join(number(float(value), measure.digits) for value in spread) or "–"
        rows.append([capitalised(study.target.metric_labels[name]), measure.text(), measure.interval(), by_fold])
    header, notes = (
        ["Metric", "Estimate", "95% CI", "Fold mean ± SD"],
        f"{study.target.metrics_note} {study.cut_off}".rstrip(),
    )
    caption = "Cross-validated performance." if study.model.can_refit else "The authors’ predictions, as they stand."
    if len(study.predictions.folds) == 1:
        return Table(caption + notes, header[:-1], [row[:-1] for row in rows])
    caption += " Predictions are pooled within each repeat, and the repeats averaged"
    if ranking := [metric.label for metric in metrics.values() if metric.is_ranking]:
        caption += f"; {listed(ranking)} are averaged over folds"
    return Table(f"{caption}. The SD over folds is not an error bar.{notes}", header, rows)


def prediction_table(study: Study) -> pd.DataFrame:
    dataset, predictions = study.dataset, study.predictions
    parts = []
    for repeat, (folds, pooled) in enumerate(zip(predictions.repeats, predictions.pooled, strict=True), start=1):
        fold = np.repeat(np.arange(len(folds)) + 1, [len(fold.rows) for fold in folds])
        parts.append(_lines(dataset, pooled, {"set": "cv", "repeat": repeat, "fold": fold}))
    for holdout in holdouts_of(study):
        lines = _lines(holdout.dataset, holdout.predictions.folds[0], {"set": "test", "repeat": 1, "fold": 0})
        parts.append(lines.assign(cohort=holdout.dataset.name) if len(dataset.cohorts) > 1 else lines)
    table = pd.concat(parts, ignore_index=True)
    return table.astype({"cohort": "category"}) if "cohort" in table else table


def _lines(dataset: Dataset, part: Predicted, place: dict[str, Any]) -> pd.DataFrame:

    columns = {"row": dataset.positions[part.rows]} | place | dataset.target.as_written(part)
    return pd.DataFrame(columns).astype({"set": SETS}).sort_values("row")
