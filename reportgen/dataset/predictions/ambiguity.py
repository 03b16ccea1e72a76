"""Stopping where lines of predictions can be read in two ways, each of which gives another score."""

import pandas as pd

from reportgen.dataset.predictions.columns import MODELS, PredictionColumns
from reportgen.errors import InputError
from reportgen.io import column_names as names

ROWS_OF_R = {"rowIndex", ".row", "row_ids"}  # As caret, tidymodels and mlr3 write them, always from 1.
ADD_OUTCOME = "add each line’s outcome as a column 'observed', against which the join is checked"


def refuse_several_models(lines: pd.DataFrame) -> None:
    for name in lines.select_dtypes(exclude="number").columns.tolist():
        if " ".join(names.words(name)) in MODELS and len(sizes := lines[name].value_counts()) > 1 == sizes.nunique():
            raise InputError(f"The predictions are of {len(sizes)} models, by '{name}'. Keep the lines of one.")


def refuse_unnumbered_repeats(lines: pd.DataFrame, identifier: str, fold: str) -> None:
    """scikit-learn numbers the folds of repeated cross-validation straight through."""
    sizes, visit = lines.groupby(identifier).size(), lines.groupby(identifier)[fold].rank(method="first")
    by_fold = visit.groupby(lines[fold]).agg(["min", "max"])
    is_in_blocks = (by_fold["min"] == by_fold["max"]).all() and by_fold["min"].is_monotonic_increasing
    if is_in_blocks and sizes.nunique() == 1 < sizes.max() < len(by_fold):
        raise InputError(
            f"Each '{identifier}' has {sizes.max()} lines, in successive blocks of folds. If these are repeats of "
            "cross-validation, number them in a column 'repeat'. If they are different samples, give --group."
        )


def refuse_unknown_base(rows: pd.Series, last: int) -> None:
    if rows.name not in ROWS_OF_R and rows.min() > 0 and rows.max() < last:
        raise InputError(
            f"Cannot tell whether '{rows.name}' counts the data’s rows from 0 or from 1, as it holds neither the first "
            f"nor the last. Join on an identifier with --id, or {ADD_OUTCOME}."
        )


def refuse_index_as_key(column: pd.Series, own: str) -> None:
    """pandas' index counts from 0, and so nearly matches identifiers that count from 1."""
    name = str(column.name)
    if column.dtype.kind in "iuf" and name != own and (names.is_unnamed(name) or names.names_counter(name)):
        raise InputError(
            f"The numbers in '{name}' of the predictions may be row numbers, or values of '{own}'. Call that column "
            f"'row' or '{own}', or {ADD_OUTCOME}."
        )


def refuse_many_to_many(lines: pd.DataFrame, columns: PredictionColumns, key: str) -> None:
    """Where several rows of the data share a value of `key`, they can only share one prediction in each repeat."""
    within = [name for name in (key, columns.repeat) if name]
    said = [name for name in (*columns.outputs, columns.fold) if name in lines]
    if lines.dropna(subset=key).drop_duplicates([*within, *said]).duplicated(within).any():
        raise InputError(
            f"One '{key}' has several rows in the data and several predictions, so they cannot be paired. Add a column "
            "'row' that counts the data’s rows from 1, or number any repeats in a column 'repeat'."
        )
