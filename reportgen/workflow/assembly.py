"""A finished study and its findings, put together as a Result."""

import numpy as np

from reportgen.designs.ordered import Ordered
from reportgen.engine.study import Study
from reportgen.results.exhibits import Dot, Dots, Figure
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, listed
from reportgen.results.result import DataSummary, Estimate, ModelSummary, Result, Run
from reportgen.settings import Settings, flag
from reportgen.workflow import performance

MOST_RUNGS = 5
DISCLOSED_OPTIONS = ("folds", "repeats", "seed", "effort", "keep", "missing")


def assemble(study: Study, model: ModelSummary, notes: list[str], inputs: dict[str, str], run: Run) -> Result:
    metrics = performance.measures(study)
    return Result(
        data=_data(study),
        inputs=inputs,
        settings=study.settings.recorded(),
        model=model,
        estimate=_estimate(study),
        metrics=metrics,
        notes=[*notes, *_departures(study.settings), *_convergence(study)],
        ladder=_ladder(study),
        figures=performance.figures(study),
        tables=performance.tables(study, metrics),
        audits=list(study.findings),
        run=run,
    )


def _data(study: Study) -> DataSummary:
    dataset, target = study.dataset, study.dataset.target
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
    )


def _estimate(study: Study) -> Estimate:
    design, score = study.design, study.estimate
    sizes = [len(fold.rows) for fold in study.predictions.folds]
    return Estimate(
        score.value,
        score.low,
        score.high,
        metric=study.metric.name,
        design=design.kind,
        label=study.metric.label,
        unit=design.unit,
        blocks="stretches of consecutive rows" if isinstance(design, Ordered) else f"{design.unit}s",
        tested_rows=len(study.predictions.pooled[0].rows),
        scheme=design.scheme,
        unseen=design.unseen,
        folds=design.fold_count,
        repeats=design.repeats,
        test_rows=(min(sizes), max(sizes)),
    )


def _departures(settings: Settings) -> list[str]:
    changed = [name for name in DISCLOSED_OPTIONS if getattr(settings, name) != getattr(Settings, name)]
    options = listed(f"{flag(name)} {value}" for name in changed for value in np.ravel(getattr(settings, name)))
    return [f"Changed from the defaults: {options}."] if changed else []


def _convergence(study: Study) -> list[str]:
    folds = [fold for repeat in study.design.splits for fold in repeat]
    stalled = sum((study.model, fold.key) in study.engine.unconverged for fold in folds)
    note = f"The model did not converge in {stalled} of the {counted(len(folds), 'fit')} behind the estimate."
    return [f"{note} Scale the features or allow more iterations."] if stalled else []


def _ladder(study: Study) -> Figure:
    guess = Dot("Guessing", Measure(study.guess), "muted")
    estimate = Dot(f"This report’s estimate, on {study.design.unseen}", study.estimate)
    offered = [rung for finding in study.findings for rung in finding.rungs]
    # Harmless shortcuts give way when the ladder is full.
    room = max(MOST_RUNGS, sum(rung.tone != "muted" for rung in offered))
    kept = sorted(offered, key=lambda rung: rung.tone == "muted")[:room]
    rungs = sorted(kept, key=lambda rung: study.metric.sign * rung.measure.value)
    caption = "The estimate beside guessing" + (", and what other ways of scoring would have reported" if rungs else "")
    caption += ". Whiskers are 95% intervals."
    if any(rung.tone == "alert" for rung in rungs):
        caption += " Diamonds mark those that change the picture on this table."
    chart = Dots(capitalised(study.metric.label), [guess, estimate, *rungs], reference=study.estimate.value)
    return Figure("ladder", caption, [chart])
