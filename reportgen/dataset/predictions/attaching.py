"""Taking the authors' predictions and folds out of a table, and putting them beside its Dataset."""

from dataclasses import replace

import numpy as np

from reportgen.dataset.dataset import Dataset
from reportgen.dataset.given_folds import fold_codes
from reportgen.dataset.given_roles import given_features, given_reasons
from reportgen.dataset.predictions.columns import TRAINS
from reportgen.dataset.predictions.stored import stored
from reportgen.dataset.predictions.table import PredictionTable
from reportgen.dataset.predictions.unasked import refuse_named_predictions, refuse_predictions_as_features
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.table import RawTable
from reportgen.results import counted
from reportgen.settings import Settings


def without_authors_columns(table: RawTable, given: PredictionTable | None, settings: Settings) -> RawTable:
    """A fold column that is also a site or a subject stays, in that role."""
    columns = table.frame.columns.tolist()
    if given is None:
        refuse_named_predictions(table.frame, settings)
    own = given.columns.all if given and given.is_in_data else []
    if fold := settings.fold_column:
        if fold not in columns and not (given and given.columns.fold):
            raise unknown("column", fold, columns)
        own += [fold, *filter(TRAINS.fullmatch, columns)]
    spared = {*settings.label_columns, *settings.subgroup, *given_reasons(settings), *given_features(settings)}
    taken = [name for name in own if name not in spared and not (name == fold and names.is_telling(name))]
    return replace(table, frame=table.frame.drop(columns=taken, errors="ignore")) if taken else table


def with_authors_columns(
    dataset: Dataset, table: RawTable, given: PredictionTable | None, settings: Settings
) -> tuple[Dataset, list[str]]:
    fold = table.frame.get(settings.fold_column)
    if given is None:
        refuse_predictions_as_features(dataset, settings)
        if fold is None:
            return dataset, []
        codes = fold_codes(fold[dataset.positions])
        if codes.max() < 0 or not np.ptp(codes):
            raise InputError(f"--fold-column needs rows to test and rows to train on, but '{fold.name}' has one value.")
        return replace(dataset, folds=codes[None]), []
    lines, notes = given.lines_for(table)
    columns = given.columns
    if fold is not None and columns.fold is None:
        # A row of the data without a prediction may still be known to have trained.
        lines = lines.reindex(dataset.positions) if lines.index.is_unique else lines
        lines, columns = lines.assign(**{str(fold.name): fold[lines.index]}), replace(columns, fold=str(fold.name))
    predictions, folds, more = stored(lines, columns, dataset.positions, dataset.target)
    return replace(dataset, predictions=predictions, folds=folds), notes + more


def predicted_rows(held_out: RawTable, given: PredictionTable | None, name: str) -> RawTable:
    if given is None:
        return held_out
    lines, _ = given.lines_for(held_out, cohort=name)
    has_one = held_out.frame.index.isin(lines.dropna(subset=given.columns.outputs).index)
    if not has_one.any():
        raise InputError("No held-out row has a prediction. In --predictions, mark theirs as 'test' in a column 'set'.")
    note = f"The score leaves out {counted(int((~has_one).sum()), 'row')} without a prediction."
    return replace(held_out, frame=held_out.frame[has_one], notes=held_out.notes + [note] * (not has_one.all()))


def with_held_out_predictions(held_out: Dataset, table: RawTable, given: PredictionTable | None) -> Dataset:
    if given is None:
        return held_out
    lines, _ = given.lines_for(table, cohort=held_out.name)
    columns = replace(given.columns, fold=None, repeat=None)
    return replace(held_out, predictions=stored(lines, columns, held_out.positions, held_out.target)[0])
