"""Stopping before a model is fitted to another model's predictions."""

import shlex

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.predictions.columns import names_output, recognise
from reportgen.errors import InputError
from reportgen.results import listed
from reportgen.settings import Settings

FEW_FEATURES = 8  # Judgement: among more, an earlier model's output may well be meant as one more feature.
CLOSE = 0.25  # Judgement: a prediction averages the outcome to within this many of its SDs.
CLEAR = 3  # Judgement: standard errors of its correlation with the outcome.


def refuse_named_predictions(frame: pd.DataFrame, settings: Settings) -> None:
    """A table with an 'observed' and a 'predicted' is plain, before any target is known."""
    if frame.shape[1] > 2 * FEW_FEATURES or _is_asked_for(settings):
        return
    columns = recognise(frame.drop(columns=[*settings.keep, *settings.drop]), (), (), None)
    if columns.observed and columns.others and columns.outputs:
        raise InputError(
            f"The table holds predictions, in '{columns.outputs[0]}'. To audit them as they stand, give the file as "
            "--predictions. To fit a model to them all the same, give --keep."
        )


def refuse_predictions_as_features(dataset: Dataset, settings: Settings) -> None:
    if dataset.features.shape[1] > FEW_FEATURES + len(dataset.target.classes) or _is_asked_for(settings):
        return
    features = dataset.features.drop(columns=list(settings.keep), errors="ignore")
    columns = recognise(features, dataset.target.codes, (), None)
    is_alone = dataset.features.shape[1] == 1 and bool(dataset.target.classes)
    named = [name for name in features.columns.tolist() if name in columns.outputs or names_output(name) or is_alone]
    if found := [name for name in named if _predicts(features[name], dataset, name in columns.others)]:
        found = [name for name in named if name in found or name in columns.others]
        options = shlex.join(word for name in found for word in ("--score", name))
        raise InputError(
            f"The table seems to hold predictions, in {listed(map(repr, found))}. To audit them as they stand, give "
            f"{options}. To fit a model to them all the same, give --keep."
        )


def _is_asked_for(settings: Settings) -> bool:
    return bool(settings.model or settings.feature)


def _predicts(column: pd.Series, dataset: Dataset, is_plainly_named: bool) -> bool:
    """Whether it is on the outcome's own scale and, unless its name leaves no doubt, follows it."""
    target = dataset.target
    if column.dtype.kind not in "fiub":
        return is_plainly_named and bool(column.isin(target.codes).any())
    values, outcomes = column.dropna().to_numpy(dtype=float), target.columns[column.notna()]
    if target.classes and not (values.min() >= 0 and values.max() <= 1):
        return is_plainly_named and bool(column.isin(range(len(target.classes) + 1)).all())
    if is_plainly_named or (target.classes and not (values % 1).any()):
        return is_plainly_named
    follows = np.corrcoef(values, outcomes, rowvar=False)[0, 1:] * np.sqrt(len(values)) > CLEAR
    is_close = np.abs(values.mean() - outcomes.mean(axis=0)) < CLOSE * outcomes.std(axis=0)
    return bool((follows & (is_close | (bool(target.classes) and names_output(str(column.name))))).any())
