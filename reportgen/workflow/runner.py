"""One run, from a table to a Result."""

import hashlib
import platform
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.audits import battery, claim
from reportgen.dataset.building import build_dataset
from reportgen.designs.planning import plan
from reportgen.engine.engine import Engine
from reportgen.engine.study import Study
from reportgen.errors import InputError, WorkerError, one_line
from reportgen.io.source import Source
from reportgen.predictors.choice import choose
from reportgen.render.progress import Progress
from reportgen.results.result import Result, Run
from reportgen.results.work import Work
from reportgen.scoring.metrics import metric_named
from reportgen.settings import Settings
from reportgen.workflow.assembly import assemble
from reportgen.workflow.prediction_table import prediction_table
from reportgen.workflow.specimen import inspect

LIBRARIES = ("reportgen", "scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas")


def run(source: Source, settings: Settings, model: Any, show_progress: bool) -> tuple[Result, pd.DataFrame]:
    """The result, and the content of predictions.csv. `model` is as the user gave it."""
    battery.chosen(settings)
    dataset = build_dataset(source, settings)
    metric = metric_named(settings.metric, dataset.target.task)
    if metric.name == "spearman":
        raise InputError("Spearman correlation is reported, but cannot be the headline: guessing has no value in it.")
    claim.read(settings.claimed, dataset.target.task)
    choice = choose(model, dataset, metric.name, settings)
    # From every column, so that the folds are the same whichever model is audited.
    design, design_notes = plan(dataset, settings)

    engine = Engine(choice.dataset, settings.jobs)
    study = Study(choice.dataset, design, choice.model, metric, settings, engine)
    stages = {"estimate": Work(design.fits, design.fits)} | {
        a.id: battery.foresee(a, study) for a in battery.BATTERY.values()
    }
    with Progress(stages, show_progress) as progress, engine:
        engine.on_fits = progress.fitted
        if settings.scheduler:
            engine.use_cluster(settings.scheduler, choice.model)
        with progress.stage("estimate"):
            _fit_headline(study)
            description, prediction_seconds = inspect(study)
        for audit in battery.BATTERY.values():
            with progress.stage(audit.id):
                study = replace(study, findings=(*study.findings, battery.run(audit, study)))
        files, hashes = source.names, source.hashes
        if choice.path:
            files, hashes = files | {"model": choice.path.name}, hashes | {"model": sha256(choice.path)}
        record = _record(files, choice.name, engine, progress.seconds | {"prediction": prediction_seconds})
        result = assemble(study, description, [*dataset.notes, *choice.notes, *design_notes], hashes, record)
        return result, prediction_table(study)


def _fit_headline(study: Study) -> None:
    try:
        first = study.predictions.pooled[0]
    except (WorkerError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"The model could not be fitted. {type(error).__name__}: {one_line(error)}") from error
    if not study.metric.applies_to(first):
        raise InputError(f"The metric {study.metric.name} needs {study.metric.needs}, which this model does not give.")
    if not all(np.isfinite(values).all() for values in (first.predicted, first.scores) if values is not None):
        raise InputError("The model’s predictions hold missing or infinite values.")
    if np.ptp(first.observed) == 0 or not np.isfinite(study.estimate.bounds).all():
        raise InputError(f"'{study.dataset.target.name}' does not vary among the rows tested, so there is no score.")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _record(files: dict[str, str], model_name: str, engine: Engine, seconds: dict[str, float]) -> Run:
    return Run(
        date=date.today(),
        versions={name: version(name) for name in LIBRARIES} | {"python": platform.python_version()},
        machine=f"{platform.system()}, {platform.machine()}",
        workers=engine.dispatcher.used,
        files=files,
        fits=engine.fits,
        seconds=seconds,
        model_name=model_name,
    )
