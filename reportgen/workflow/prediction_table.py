"""The content of predictions.csv."""

from typing import Any

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.engine.holdout import held_out
from reportgen.engine.study import Study
from reportgen.scoring.predictions import Predicted

SETS = pd.CategoricalDtype(["cv", "test"])


def prediction_table(study: Study) -> pd.DataFrame:
    dataset, predictions = study.dataset, study.predictions
    parts = []
    for repeat, (folds, pooled) in enumerate(zip(predictions.repeats, predictions.pooled, strict=True), start=1):
        fold = np.repeat(np.arange(len(folds)) + 1, [len(fold.rows) for fold in folds])
        parts.append(_lines(dataset, pooled, {"set": "cv", "repeat": repeat, "fold": fold}))
    if dataset.held_out and (held := held_out(study)):
        parts.append(_lines(dataset.held_out, held.folds[0], {"set": "test", "repeat": 1, "fold": 0}))
    return pd.concat(parts, ignore_index=True)


def _lines(dataset: Dataset, part: Predicted, place: dict[str, Any]) -> pd.DataFrame:
    classes = dataset.target.classes
    columns = {"row": dataset.positions[part.rows]} | place
    for name, values in (("observed", part.observed), ("predicted", part.predicted)):
        columns[name] = pd.Categorical.from_codes(values, pd.Index(classes)) if classes else values
    if part.scores is not None:
        columns |= {f"score_{label}": part.scores[:, code] for code, label in enumerate(classes)}
    return pd.DataFrame(columns).astype({"set": SETS}).sort_values("row")
