"""The authors' predictions, lined up with a dataset's rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.dataset.given_folds import TRAINS, UNKNOWN, fold_codes
from reportgen.dataset.predictions.columns import PredictionColumns
from reportgen.dataset.predictions.outputs import READERS
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io.cells import as_text
from reportgen.results import counted, listed, quoted
from reportgen.scoring import Predicted
from reportgen.scoring.follow_up import FollowUp

FEW_REPEATED = 0.1  # Judgement: if more lines than this disagree with an earlier one, they are other models'.
SAME_VALUE = 1e-3  # Judgement: in SDs of the outcome, for values that were saved with fewer digits.


@dataclass(frozen=True, eq=False)
class StoredPredictions:
    repeats: list[Predicted]  # Each holds the same rows, in order.
    has_decisions: bool  # Whether the authors gave them, and not only scores.
    cut_off: float | None  # Ours, for scores that are no probabilities.

    @property
    def rows(self) -> Integers:
        return self.repeats[0].rows

    def followed_by(self, later: Self, offset: int) -> Self:
        moved = replace(later.repeats[0], rows=later.rows + offset).cut_at(self.cut_off)
        return replace(self, repeats=[Predicted.joined([self.repeats[0], moved])])


def stored(
    lines: pd.DataFrame, columns: PredictionColumns, positions: Integers, target: Target
) -> tuple[StoredPredictions, Integers | None, list[str]]:
    """The predictions, each row's fold in each repeat if that is given, and notes. `lines` is indexed by position."""
    lines = lines[lines.index.isin(positions)]
    has_folds = columns.fold is not None and columns.fold in lines
    folds = fold_codes(lines[columns.fold]) if has_folds else np.zeros(len(lines), dtype=np.intp)
    # Beside rows with a fold, one without was predicted in some other way.
    is_usable = ((folds >= 0) | (folds == UNKNOWN).all()) & lines[columns.outputs].notna().all(axis=1).to_numpy()
    if not is_usable.any():
        row = "test row" if (folds == TRAINS).any() else "row"
        raise InputError(f"No {row} of the data has both an outcome and a prediction in '{columns.outputs[0]}'.")
    places = pd.DataFrame(
        {"row": pd.Index(positions).get_indexer(lines.index), "line": range(len(lines)), "fold": folds}
    )
    places = places.assign(repeat=_repeats(lines, columns, places))
    kept, notes = _once_in_each_repeat(places[is_usable], lines[columns.outputs])

    chosen, rows = lines.iloc[kept["line"]], kept["row"].to_numpy()
    codes = _codes(chosen.get(columns.observed or target.name), rows, target)
    part, read_notes, has_decisions, cut_off = READERS[target.problem](chosen[columns.outputs], rows, target, codes)
    numbers = kept["repeat"].to_numpy()
    predictions = StoredPredictions(
        [part.at(numbers == number) for number in np.unique(numbers)], has_decisions, cut_off
    )

    trained = np.setdiff1d(places["row"][folds == TRAINS], rows)
    missing = len(positions) - len(predictions.rows) - len(trained)
    counts = {"marked for training": len(trained), "without a prediction": missing}
    notes += [f"The score leaves out {counted(count, 'row')} {why}." for why, count in counts.items() if count]
    source = f"The predictions are in {listed(map(quoted, columns.outputs), 4)} (--score)"
    source += f", and their folds in {quoted(columns.fold)} (--fold-column)." if has_folds else "."
    by_repeat = np.full((len(predictions.repeats), len(positions)), UNKNOWN)
    by_repeat[:, trained] = TRAINS
    by_repeat[np.unique(numbers, return_inverse=True)[1], rows] = kept["fold"]
    return predictions, by_repeat if has_folds and (by_repeat >= 0).any() else None, [source, *read_notes, *notes]


def _repeats(lines: pd.DataFrame, columns: PredictionColumns, places: pd.DataFrame) -> Integers:
    """As a column or caret's 'Fold1.Rep2' says. Failing that, a row's second fold is in the second repeat."""
    if columns.repeat is not None and columns.repeat in lines:
        return pd.factorize(lines[columns.repeat], sort=True)[0]
    if columns.fold is not None and columns.fold in lines:
        written = as_text(lines[columns.fold]).astype(str).str.extract(r"Rep(\d+)$")[0]
        if written.notna().all():
            return written.to_numpy(dtype=np.intp)
    return places.groupby("row")["fold"].rank(method="dense").to_numpy(dtype=np.intp)


def _once_in_each_repeat(places: pd.DataFrame, outputs: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The first line for each row, in the repeats that hold nearly as many rows as the fullest, sorted."""
    content = pd.util.hash_pandas_object(outputs.iloc[places["line"]], index=False).to_numpy()
    distinct, first = (
        places.assign(content=content).drop_duplicates(["repeat", "row", "content"]),
        places.drop_duplicates(["repeat", "row"]),
    )
    if len(distinct) - len(first) > FEW_REPEATED * len(first):
        raise InputError(
            f"There are {len(distinct):,} different predictions for {counted(first['row'].nunique(), 'row')}. Keep "
            "those of one model and one choice of hyperparameters, and number any repeats in a column 'repeat'."
        )
    sizes = first.groupby("repeat")["row"].transform("size")
    first = first[sizes >= (1 - FEW_REPEATED) * sizes.max()]
    is_whole = first.groupby("row")["repeat"].transform("size") == first["repeat"].nunique()
    if is_whole.mean() < 1 - 2 * FEW_REPEATED:
        # Each repeat tests other rows, so only one prediction of each can be pooled.
        first, is_whole = places.sort_values("repeat").drop_duplicates("row"), first["row"] >= 0
        return _sorted(first.assign(fold=first.groupby(["repeat", "fold"]).ngroup(), repeat=0), places)
    return _sorted(first[is_whole], places[places["row"].isin(first["row"][is_whole])])


def _sorted(kept: pd.DataFrame, given: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    note = f"Only a row’s first prediction is used, which leaves out {counted(len(given) - len(kept), 'prediction')}."
    return kept.sort_values(["repeat", "row"]), [note] if len(given) > len(kept) else []


def _codes(written: pd.Series | None, rows: Integers, target: Target) -> dict[str, int]:
    """The class of each label. A file's own copy of the outcome may spell them otherwise, and must agree."""
    codes = {label: code for code, label in enumerate(target.classes)} | target.codes
    # predictions.csv marks a label that a spreadsheet would take for a formula.
    codes = {f"'{label}": code for label, code in codes.items()} | codes
    if written is None:
        return codes
    is_given = written.notna().to_numpy()
    written, observed = written[is_given], target.values[rows][is_given]
    if target.codes:
        observed = observed if target.classes else 1 * FollowUp.of(observed).events
        text = as_text(written)
        if not target.classes and (text == observed.astype(str)).all():
            return codes  # An event flag, as in predictions.csv.
        if not text.isin(codes).all():
            codes = {label: int(np.bincount(observed[text == label]).argmax()) for label in text.unique()[: len(codes)]}
        agrees = text.map(codes).to_numpy() == observed
    else:
        agrees = np.isclose(
            pd.to_numeric(written, errors="coerce"), observed, rtol=SAME_VALUE, atol=SAME_VALUE * target.scale
        )
    if not agrees.all():
        raise InputError(
            f"'{written.name}' in the predictions differs from '{target.name}' in the data for "
            f"{counted(written.index[~agrees].nunique(), 'row')}, such as row {written.index[~agrees][0]}. They are of "
            "another outcome, or are joined to the wrong rows: 'row' counts the data’s rows from 1."
        )
    return codes
