"""One run, from a table to a Result."""

import hashlib
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from timeit import timeit
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs
from threadpoolctl import threadpool_info

from reportgen.audits import battery, claim, script
from reportgen.dataset.building import build_dataset
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Design, Fold
from reportgen.designs.given import of_predictions
from reportgen.designs.planning import plan
from reportgen.engine.engine import Engine
from reportgen.engine.fitting import Fitted, take
from reportgen.engine.holdout import holdouts_of
from reportgen.engine.sites import site_key
from reportgen.engine.study import Study
from reportgen.errors import InputError, WorkerError, one_line
from reportgen.io.source import Source
from reportgen.predictors.choice import choose
from reportgen.predictors.introspection import parts
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.stored import Stored
from reportgen.render.build import build
from reportgen.render.progress import Progress
from reportgen.results import Figure, ModelSummary, Result, Run, Work
from reportgen.scoring.metrics import ROC_AUC, SPEARMAN, Metric
from reportgen.settings import Settings
from reportgen.workflow.assembly import assemble, prediction_table, result_figures
from reportgen.workflow.data_frames import column_types
from reportgen.workflow.salvage import Salvage

TIMED_PREDICTIONS = 5  # Budget.
LIBRARIES = ("reportgen", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")
NAMED_ALREADY = {"reportgen", "sklearn", "imblearn"}


class Outcome(NamedTuple):
    result: Result
    predictions: pd.DataFrame  # The content of predictions.csv.
    site_key: dict[str, str]


def run(
    source: Source,
    settings: Settings,
    model: Any,
    show_progress: bool,
    on_figures: Callable[[list[Figure]], None] = lambda figures: None,
) -> Outcome:
    """`model` is as the user gave it."""
    battery.chosen(settings)
    command = script.command_of(source, settings)
    dataset = build_dataset(source, settings)
    metric = headline_metric(dataset, settings)
    if metric == SPEARMAN:
        raise InputError("Spearman correlation is reported, but cannot be the headline: guessing has no value in it.")
    claimed = None if settings.claimed is None else claim.read(settings.claimed, dataset.target).metric
    usual = metric
    if claimed and claimed != SPEARMAN and settings.metric is None:
        metric = claimed
    choice = choose(model, dataset, metric, settings)
    # From every column, so that the folds are the same whichever model is audited.
    design, design_notes = plan(dataset, settings)
    if dataset.predictions:
        design = of_predictions(dataset, design)
        design_notes = [f"For intervals and the stand-in: {note}" for note in design_notes]

    # Before the fits, as a file may be changed or moved while they run.
    files, hashes = source.names, source.hashes
    if choice.path:
        files, hashes = files | {"model": choice.path.name}, hashes | {"model": sha256(choice.path)}
    if command:
        files |= {"script": command.scripts[0].name} if command.scripts else {}
        hashes = hashes | {"script": command.digest}

    engine, salvage = Engine(choice.dataset, settings.jobs), Salvage()
    study = Study(choice.dataset, design, choice.model.literal, metric, settings, engine, source)
    # Two more fits describe the model and check its faster form.
    stages = {"estimate": Work(design.fits + 2, (design.fits + 2) * study.model.learner.fits_per_search)}
    stages |= battery.forecasts(study)
    with Progress(stages, show_progress) as progress, engine:
        engine.on_fits = progress.fitted
        if settings.scheduler:
            engine.use_cluster(settings.scheduler, choice.model)
        with progress.stage("estimate"):
            study = _fit_headline(study, usual)
            # A cohort that the model rejects is to stop the run before the audits, and not after.
            holdouts_of(study)
            bare = ModelSummary(study.model.name, study.model.kind != "stand-in", [], "", kind=study.model.kind)
            description, timing = salvage.attempt("the model’s description", lambda: inspect(study)) or (bare, {})
            model_notes = study.model.notes(design.rows_are_independent, _fewest_in_training(design))
            study = study.sped_up(choice.model)
            # How much the permutation test has to do depends on the estimate.
            progress.expect(battery.forecasts(study))
        on_figures(figures := result_figures(study, salvage))
        findings = []
        for audit in battery.AUDITS:
            with progress.stage(audit.id):
                findings.append(battery.run(audit, study))
            on_figures(findings[-1].figures)
        record = _record(study.model.literal, files, choice.name, engine, progress.seconds | timing)
        record = structs.replace(record, column_types=column_types(source))
        notes = [*dataset.notes, *choice.notes, *model_notes, *design_notes]
        table = salvage.attempt("the rows of predictions.csv", lambda: prediction_table(study))
        result = assemble(
            study, findings, figures, notes, source, salvage, model=description, inputs=hashes, run=record
        )
        return Outcome(result, pd.DataFrame() if table is None else table, site_key(study) if result.sites else {})


def headline_metric(dataset: Dataset, settings: Settings) -> Metric:
    """Scores that come without decisions are judged free of any cut-off of ours."""
    is_uncut = dataset.predictions is not None and not dataset.predictions.has_decisions
    return dataset.target.metric_named(settings.metric or (ROC_AUC.name if is_uncut else None))


def _fit_headline(study: Study, usual: Metric) -> Study:
    """`usual` takes the place of a claim's metric that this model cannot be scored in."""
    try:
        first = study.predictions.pooled[0]
    except (WorkerError, MemoryError):
        raise
    except Exception as error:
        message = f"The model could not be fitted. {type(error).__name__}: {one_line(error)}"
        for name in [name for name in study.dataset.excluded if repr(name) in message][:1]:
            message += f". That column is not a feature ({study.dataset.excluded[name]}); to hand it over, give --keep."
        raise InputError(message) from error
    study = study if study.metric.applies_to(first) else replace(study, metric=usual)
    if not study.metric.applies_to(first):
        raise InputError(f"The metric {study.metric.name} needs {study.metric.needs}, which this model does not give.")
    if study.target.threshold is not None and not first.are_probabilities and first.risks is None:
        raise InputError("--threshold is a risk, and this model gives no probabilities.")
    if not all(part.is_finite for part in study.predictions.pooled):
        raise InputError("The model’s predictions hold missing or infinite values.")
    if first.are_probabilities and first.scores is not None and np.abs(first.scores - 0.5).max() > 0.5 + 1e-6:
        raise InputError(
            "The model’s predict_proba gives values outside 0 to 1. If they are percentages, divide by 100."
        )
    if np.ptp(first.observed) == 0 or not np.isfinite(study.estimate.bounds).all():
        raise InputError(f"'{study.target.name}' does not vary among the rows tested, so there is no score.")
    return study


def _fewest_in_training(design: Design) -> int:
    return min(int(np.unique(design.classes[f.train], return_counts=True)[1].min()) for f in design.splits[0])


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _libraries_of(model: Predictor) -> dict[str, str]:
    """Those of the authors' estimator, as they call themselves. A module of the authors' own has no version."""
    kinds = [kind for part in parts(model.learner.template, through_functions=True) for kind in type(part).__mro__]
    modules = {kind.__module__.partition(".")[0] for kind in kinds}
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(modules - NAMED_ALREADY)}
    return {name: str(found) for name, found in versions.items() if found}


def _record(model: Predictor, files: dict[str, str], model_name: str, engine: Engine, seconds: dict[str, float]) -> Run:
    return Run(
        date=date.today(),
        versions={name: version(name) for name in LIBRARIES}
        | _libraries_of(model)
        | {"python": platform.python_version()},
        machine=f"{platform.system()}, {platform.machine()}",
        workers=engine.dispatcher.used,
        files=files,
        fits=engine.fits,
        seconds=seconds,
        model_name=model_name,
        build=build(),
        arithmetic=", ".join(sorted({str(lib["architecture"]) for lib in threadpool_info() if "architecture" in lib})),
    )


def inspect(study: Study) -> tuple[ModelSummary, dict[str, float]]:
    """The model's description, and the mean seconds that it takes to predict one row."""
    if isinstance(study.model, Stored):
        return study.model.summary(), {}
    dataset, fold = study.dataset, study.for_comparisons().design.splits[0][-1]
    width, has_categories, model = dataset.matrix.shape[1], bool(dataset.categorical), study.model

    def question(fitted: Fitted, fold: Fold, test: Any) -> tuple[ModelSummary, dict[str, float]]:
        timing = {}
        # Some pipelines cannot predict a single row.
        with suppress(Exception):
            seconds = timeit(lambda: fitted.predict(take(test, np.arange(1))), number=TIMED_PREDICTIONS)
            timing["prediction"] = seconds / TIMED_PREDICTIONS
        return model.summary(fitted.learner, width, has_categories), timing

    answer: tuple[ModelSummary, dict[str, float]] = study.engine.ask(model, [fold], question)[0]
    return answer
