"""Columns as the model gets them: numbers, or text for categories."""

import numpy as np
import pandas as pd

from reportgen.dataset.dates import as_dates, holds_dates
from reportgen.dataset.given_roles import orders
from reportgen.dataset.sequences import kmer_features
from reportgen.errors import InputError
from reportgen.io import limits
from reportgen.io.cells import as_text, label_text, text_columns, typed
from reportgen.io.table import with_columns
from reportgen.results import counted, listed, quoted
from reportgen.settings import Settings

MANY_CATEGORIES = 50  # Judgement: more than this are worth a note.
LARGEST = 1e70  # Literature: its fourth power still fits in an IEEE 754 double.


def as_features(
    frame: pd.DataFrame, like: pd.DataFrame, sequences: list[str], settings: Settings
) -> tuple[pd.DataFrame, list[str]]:
    """The features, and notes. `like` is the training table, which alone decides how each column is coded."""
    if frame.columns.empty and not settings.has_predictions:
        raise InputError("No column is left to predict from. Use --keep to make a feature of one that was left out.")
    declared = {*settings.categorical, *settings.pair}
    categories = set(declared)
    if frame is not like:
        _check_labelled_alike(frame, like)
        categories |= set(like.select_dtypes(exclude=["number", "bool"]).columns) - set(text_columns(frame))
        categories |= set(like.select_dtypes("category").columns)
        truths = like.select_dtypes(bool).columns.intersection(text_columns(frame))
        frame = with_columns(frame, dict(typed(frame[truths].replace({"True": "1", "False": "0"})).items()))
    dates = [name for name in settings.keep if name not in declared and holds_dates(like[name])]
    coded = {name: _category(frame[name], like[name]) for name in frame.columns.intersection(list(categories))}
    coded |= {name: (as_dates(frame[name]) - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in dates}
    coded |= {name: _ranks(frame[name], levels) for name, levels in orders(settings).items()}
    features = with_columns(frame, coded)
    if spelled := [name for name in sequences if name not in settings.pair]:
        kmers = [kmer_features(frame[name], like[name]) for name in spelled]
        features = pd.concat([features.drop(columns=spelled), *kmers], axis=1)

    notes = [f"Read as days since 1970: {listed(map(quoted, dates))} (--categorical)."] if dates else []
    numbers = features.select_dtypes("number")
    values = numbers.to_numpy(dtype=float)
    infinite = (values > LARGEST).sum(axis=0) + (values < -LARGEST).sum(axis=0)
    for name in numbers.columns[infinite > 0]:
        if (np.isfinite(numbers[name]) & (numbers[name].abs() > LARGEST)).any():
            raise InputError(
                f"'{name}' has values beyond {LARGEST:g}, whose variance cannot be computed. Give their logarithms."
            )
    if infinite.any():
        features = with_columns(features, dict(numbers.loc[:, infinite > 0].replace([np.inf, -np.inf], np.nan).items()))
        notes.append(f"Read as missing: {counted(int(infinite.sum()), 'infinite value')}.")
    return features.reset_index(drop=True), notes


def note_many_categories(levels: dict[str, list[str | None]], rows: int, settings: Settings) -> list[str]:
    many = {name: len(found) for name, found in levels.items() if len(found) > MANY_CATEGORIES}
    if many:
        widest = max(many, key=many.__getitem__)
        limits.check_cells(rows, sum(many.values()), "One-hot encoded, the table", f"Leave out '{widest}' with --drop.")
    unasked = [f"{quoted(name)} ({count:,})" for name, count in many.items() if name not in settings.pair]
    note = f"Many distinct values are each read as a category in {listed(unasked, 4)} (--drop, or --group)."
    return [note] if unasked else []


def _check_labelled_alike(frame: pd.DataFrame, like: pd.DataFrame) -> None:
    """Value labels in one file and bare codes in the other would match in no row."""
    for labelled, coded in ((frame, like), (like, frame)):
        for name in labelled.select_dtypes("category").columns.intersection(coded.select_dtypes("number").columns):
            labels, codes = (set(as_text(table[name]).dropna()) for table in (labelled, coded))
            if labels and codes and labels.isdisjoint(codes):
                raise InputError(
                    f"'{name}' holds labels such as '{min(labels)}' in one table, and numbers in the other. Label "
                    "every value in both, or in neither."
                )


def _category(column: pd.Series, like: pd.Series) -> pd.Series:
    """Text, unless the training column has pandas' own type, by which the user's pipeline may select it."""
    text = as_text(column)
    if not isinstance(like.dtype, pd.CategoricalDtype):
        return text
    codes = text.map({label_text(level): code for code, level in enumerate(like.dtype.categories.tolist())})
    if codes.count() < text.count():
        return text
    return pd.Series(pd.Categorical.from_codes(codes.fillna(-1).astype(int), dtype=like.dtype), index=column.index)


def _ranks(column: pd.Series, levels: list[str]) -> pd.Series:
    text = as_text(column)
    ranks = text.map({level: float(rank) for rank, level in enumerate(levels)})
    if not (unlisted := text[ranks.isna() & text.notna()]).empty:
        level, row = unlisted.iloc[0], unlisted.index[0]
        raise InputError(f"--ordinal lacks '{level}', which is in row {row} of '{column.name}'.")
    return ranks.astype(float)
