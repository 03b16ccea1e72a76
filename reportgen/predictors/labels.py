"""The class labels that the user's model is shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Labels
from reportgen.predictors.introspection import grids_of, library_of, parts, settings_of

NEED_LABEL_ONE = ("f1", "precision", "recall", "jaccard", "average_precision")
"""Scorers that take 1 for the positive class."""


@dataclass(frozen=True, eq=False)
class LabelCoding:
    """Turns our class codes into the labels that a model expects, and back."""

    names: Labels | None = None  # The label of each code, if not the code itself.
    is_consecutive: bool = False
    """XGBoost wants 0, 1, 2… with none left out, even where the training rows lack a class."""

    def among(self, labels: Labels) -> "LabelCoding":
        if not self.is_consecutive:
            return self
        is_present = np.bincount(labels) > 0
        return LabelCoding(np.where(is_present, np.cumsum(is_present) - 1, -1))

    def shown(self, labels: Labels, features: Any) -> Any:
        """Beside a table they are a column with its index, as they would be in the user's own script."""
        named = labels if self.names is None else self.names[labels]
        return pd.Series(named, index=features.index) if isinstance(features, pd.DataFrame) else named

    def codes(self, shown: Any) -> Labels:
        flat: Labels = np.ravel(shown)
        if self.names is None:
            return flat
        # CatBoost gives numbers and truth values back as text.
        matches = (flat[:, None] == self.names) | (flat.astype(str)[:, None] == self.names.astype(str))
        if not matches.any(axis=1).all():
            raise ValueError("It predicts values that are not classes of the target.")
        return np.asarray(matches.argmax(axis=1))

    def columns(self, present: Integers) -> Integers:
        """The codes in the order of an estimator's score columns, which is that of its sorted labels."""
        return present if self.names is None else present[np.argsort(self.names[present])]


CODES = LabelCoding()


def coding_for(estimator: Any, classes: tuple[str, ...], are_merged: bool) -> LabelCoding:
    """The table's own labels, unless the model was evidently written for 0, 1, 2… with the positive class at 1."""
    if not classes:
        return CODES
    labels = np.arange(len(classes)) if are_merged else _as_read(classes)
    everything = parts(estimator)
    needs_numbers = any(library_of(part) == "xgboost" for part in everything)
    known, codes = set(labels.tolist()), set(range(len(classes)))
    if needs_numbers and (known != codes or np.array_equal(labels, np.arange(len(classes)))):
        return LabelCoding(is_consecutive=True)
    named = {label for part in everything for label in _labels_named(part)}
    return LabelCoding(labels) if named <= known or not named <= codes else LabelCoding(np.arange(len(classes)))


def _as_read(classes: tuple[str, ...]) -> Labels:
    if set(classes) == {"False", "True"}:
        return np.array([label == "True" for label in classes])
    are_whole = all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes)
    return np.array([int(label) for label in classes] if are_whole else classes)


def _labels_named(part: Any) -> set[Any]:
    settings = settings_of(part)
    tried = [
        (key.split("__")[-1], value)
        for grid in grids_of(part)
        for key, values in grid.items()
        if isinstance(values, list | tuple)
        for value in values
    ]
    named: set[Any] = set()
    for key, value in [*settings.items(), *tried]:
        if key in ("class_weight", "class_weights", "sampling_strategy") and isinstance(value, dict):
            named |= value.keys()
        elif key in ("scoring", "refit") and isinstance(value, str) and value in NEED_LABEL_ONE:
            named.add(1)
    return named
