"""From what the user gave as the model to a Predictor."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sklearn import config_context

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.predictors.builtin.families import FAMILIES, builtin
from reportgen.predictors.builtin.predictor import BuiltIn
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.sklearn.adapting import own_model
from reportgen.predictors.sklearn.loading import load, names_code
from reportgen.predictors.stored import stored_model
from reportgen.results import counted, listed
from reportgen.scoring import ACCURACY, Metric
from reportgen.settings import Settings

OWN = "own"


@dataclass(frozen=True)
class ChosenModel:
    model: Predictor
    dataset: Dataset  # Without the columns that the model never reads, so that no audit counts or uses them.
    notes: list[str] = field(default_factory=list)
    path: Path | None = None  # The file that it came from, if any.
    name: str = ""  # What it is called there.


def model_name(given: Any) -> str | None:
    """What the report records for the model option: never a path, nor anything else that could be run."""
    return given if given is None or (isinstance(given, str) and given in FAMILIES) else OWN


def stand_in(name: str | None, target: Target, metric: Metric, seed: int) -> BuiltIn:
    return builtin(name, target, seed, divide_by_share=metric != ACCURACY)


def choose(given: Any, dataset: Dataset, metric: Metric, settings: Settings) -> ChosenModel:
    if dataset.predictions:
        if given is not None or settings.tune:
            raise InputError("Predictions are audited as they stand, so they cannot go with --model or --tune.")
        return ChosenModel(stored_model(dataset), dataset)
    chosen = _chosen(given, dataset, metric, settings)
    for cohort in chosen.dataset.cohorts:
        if lacking := [f"'{name}'" for name in cohort.lacking]:
            table = f"The test table '{cohort.name}'" if len(dataset.cohorts) > 1 else "The test table"
            raise InputError(
                f"{table} lacks {counted(len(lacking), 'column')} that the model reads: {listed(lacking)}."
            )
    return chosen


def _chosen(given: Any, dataset: Dataset, metric: Metric, settings: Settings) -> ChosenModel:
    if given is None or (isinstance(given, str) and (given in FAMILIES or not names_code(given))):
        model = stand_in(given, dataset.target, metric, settings.seed)
        if settings.tune is None:
            return ChosenModel(model, dataset)
        note = f"The model is tuned by {settings.tune} search inside each training fold (--tune)."
        return ChosenModel(model.tuned(settings.tune, metric, settings.seed), dataset, [note])
    if settings.tune:
        raise InputError("--tune is for the built-in models. To tune your own, give a search object as the model.")
    # The user's file may change scikit-learn's configuration, which is to hold for that model alone.
    with config_context():
        estimator, path, name = load(fspath(given)) if isinstance(given, str | PathLike) else (given, None, "")
        return ChosenModel(*own_model(estimator, dataset, settings), path, name)
