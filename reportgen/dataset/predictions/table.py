"""Where the predictions are, and which row of the data each belongs to."""

from dataclasses import dataclass, replace

import pandas as pd

from reportgen.dataset.given_roles import TESTING, TRAINING, VALIDATION, given_features, split_marker
from reportgen.dataset.predictions import ambiguity
from reportgen.dataset.predictions.columns import PROBABILITY, TRAINS, PredictionColumns, recognise
from reportgen.dataset.targets.reading import MOST_CLASSES
from reportgen.errors import InputError, unknown
from reportgen.io import column_names as names
from reportgen.io.cells import as_text
from reportgen.io.joining import find_key, name_unmatched
from reportgen.io.source import Source
from reportgen.io.table import RawTable
from reportgen.results import counted, listed, quoted
from reportgen.settings import Settings

COHORT, DURATION = "cohort", "duration"  # As in predictions.csv.


@dataclass(frozen=True, eq=False)
class PredictionTable:
    columns: PredictionColumns
    file: RawTable | None  # None where they are columns of the data.
    key: str | None  # As in --id.
    is_in_data: bool = True
    has_outcome: bool = True  # Whether a wrong join would show, as outcomes that differ from the data's.

    def lines_for(self, table: RawTable, cohort: str | None = None) -> tuple[pd.DataFrame, list[str]]:
        """The predictions of the data's rows or a cohort's, indexed by each row's place in its file; and notes."""
        is_held_out = cohort is not None
        if self.file is None:
            if absent := [f"'{name}'" for name in self.columns.outputs if name not in table.frame]:
                raise InputError(f"The test table lacks the predictions: {listed(absent)}.")
            return self._of_part(table.frame.filter(self.columns.all), is_held_out)
        lines, notes = self._of_part(self.file.frame, is_held_out)
        if is_held_out and self.columns.row and not self.key and len(lines) == len(self.file.frame):
            # Row numbers are those of the data, unless some lines are marked as another table's.
            lines = lines[:0]
        if is_held_out and COHORT in lines and lines[COHORT].nunique() > 1:
            lines = lines[as_text(lines[COHORT]) == cohort]
        if self.columns.row and not self.key:
            matched, note = self._by_row(lines, self.columns.row, table.frame)
        else:
            matched, note = self._by_identifier(lines, table)
        unmatched = len(lines) - matched.pop("line").nunique()
        notes += [f"The score leaves out {counted(unmatched, 'prediction')} with no match in the data."] * bool(
            unmatched
        )
        return matched, [*self.file.notes, note, *notes]

    def _of_part(self, lines: pd.DataFrame, is_held_out: bool) -> tuple[pd.DataFrame, list[str]]:
        """A file may hold a model's fit to its training rows, its cross-validation and its held-out predictions."""
        if (column := self.columns.part) is None or column not in lines or column == self.columns.fold:
            return lines, []
        marks = as_text(lines[column]).str.lower()
        if not marks.isin({"cv", *TRAINING, *VALIDATION, *TESTING}).all():
            return lines, []
        kinds = (TESTING, VALIDATION) if is_held_out else ({"cv"}, TESTING, VALIDATION, TRAINING)
        is_kept = next((marks.isin(kind) for kind in kinds if marks.isin(kind).any()), marks.isna())
        note = f"The estimate uses the {is_kept.sum():,} of {len(lines):,} predictions that {quoted(column)} marks as"
        notes = [] if is_held_out or is_kept.all() else [f"{note} {quoted(marks[is_kept].iloc[0])}."]
        return lines[is_kept], notes

    def _by_identifier(self, lines: pd.DataFrame, table: RawTable) -> tuple[pd.DataFrame, str]:
        assert self.file is not None
        identifiers = lines.drop(columns=[name for name in self.columns.all if name != self.key])
        row_names = [name for name in self.file.row_names if name in identifiers and identifiers[name].is_unique]
        named = [
            name for name in identifiers.columns if name in (self.key, *row_names) or names.names_any_identifier(name)
        ]
        # Other columns, such as a hyperparameter, may differ between the lines of one row.
        candidates = identifiers[named or identifiers.columns[:1]].drop_duplicates()
        if candidates.empty:
            raise InputError("The predictions need a column of identifiers, or a column 'row' that counts from 1.")
        key = find_key(table, candidates, row_names, self.key, "table of predictions")
        found = pd.Series(candidates[key.other].to_numpy()[key.rows], table.frame.index, name=key.other)[key.rows >= 0]
        if not (self.key or self.has_outcome):
            ambiguity.refuse_index_as_key(lines[key.other], key.own)
        if not found.is_unique:
            ambiguity.refuse_many_to_many(lines, self.columns, key.other)
        name_unmatched(lines.loc[~lines[key.other].isin(found), key.other], "data")
        matched = found.rename_axis("position").reset_index().merge(lines.assign(line=lines.index), on=key.other)
        return matched.set_index("position"), f"The predictions are joined on {quoted(key.other)}{key.how} (--id)."

    def _by_row(self, lines: pd.DataFrame, column: str, frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        rows = pd.to_numeric(lines[column], errors="coerce")
        shared = lines.columns.intersection(frame.columns).difference(self.columns.all)
        identifiers = list(filter(names.names_any_identifier, shared))
        if not (self.has_outcome or identifiers or any(map(TRAINS.fullmatch, self.columns.others))):
            ambiguity.refuse_unknown_base(rows, frame.index.max())
        first = 0 if rows.min() == 0 else 1
        matched = lines.assign(line=lines.index).set_axis(rows + 1 - first)
        matched = matched[matched.index.isin(frame.index)]
        matched = matched.set_axis(matched.index.astype(int))
        for name in identifiers:
            if (as_text(matched[name]).fillna("") != as_text(frame[name]).fillna("")[matched.index]).any():
                raise InputError(
                    f"'{column}' and '{name}' point to different rows of the data. To join on that, give --id."
                )
        return matched, f"The predictions are joined by {quoted(column)}, which counts the data’s rows from {first}."


def locate(source: Source, settings: Settings) -> tuple[Source, Settings, PredictionTable | None]:
    """The source has one row for each case, even where the data is itself a file of repeated predictions."""
    if not settings.score and source.predictions is None:
        return source, settings, None
    is_in_data = source.predictions is None or source.hashes["predictions"] == source.hashes["data"]
    file = source.data if is_in_data or source.predictions is None else source.predictions
    for name in settings.score:
        if name not in file.frame:
            raise unknown("column", name, file.frame.columns.tolist())
    observed = recognise(file.frame, (), settings.score, None).observed
    if is_in_data and settings.target is None:
        duration = DURATION if {"set", "observed", DURATION} <= set(file.frame) else None
        settings = replace(settings, target=observed, duration=settings.duration or duration)
    if settings.target in settings.score:
        raise InputError(f"'{settings.target}' is the target, so it cannot also be the prediction.")
    columns = _columns(file.frame, source.table, observed, settings)
    ambiguity.refuse_several_models(file.frame)
    if (marker := settings.split or split_marker(source.table)) and not (columns.fold or settings.fold_column):
        # The training rows' own predictions would flatter, so only the test rows are scored.
        columns = replace(columns, fold=marker) if is_in_data else columns
        settings = replace(settings, split=None, fold_column=None if is_in_data else marker)
    if not is_in_data:
        has_outcome = observed is not None or settings.target in file.frame
        return source, settings, PredictionTable(columns, file, settings.id, is_in_data, has_outcome)

    key = settings.id or columns.row or next(filter(names.names_any_identifier, file.frame.columns.tolist()), None)
    is_long = columns.repeat and file.frame[columns.repeat].nunique() > 1
    if is_long and not key and (columns.fold or source.predictions is not None):
        raise InputError(
            f"'{columns.repeat}' marks several repeats, but nothing says which lines are of one sample. Add a column "
            "of identifiers, or a column 'row'."
        )
    if key and columns.fold not in (None, marker) and not (is_long or key == columns.row or settings.group):
        ambiguity.refuse_unnumbered_repeats(file.frame, key, str(columns.fold))
    if not (key and (is_long or (key == columns.row and not file.frame[key].is_unique))):
        return source, settings, PredictionTable(replace(columns, repeat=None), None, None)
    predictions = PredictionTable(columns, replace(file, notes=[]), None if key == columns.row else key)
    return replace(source, data=_one_line_each(predictions, file, key)), settings, predictions


def _columns(file: pd.DataFrame, data: pd.DataFrame, observed: str | None, settings: Settings) -> PredictionColumns:
    outcomes = [
        data[name]
        for name in data.columns.tolist()
        if name == settings.target or (not settings.target and names.names_outcome(name))
    ]
    outcomes += [file[name] for name in (observed, settings.target) if name in file]
    labels = {label for column in outcomes if column.nunique() <= MOST_CLASSES for label in as_text(column).dropna()}
    taken = [
        name for name in (settings.target, *given_features(settings)) if name != observed and name not in settings.score
    ]
    fold = settings.fold_column if settings.fold_column in file else None
    columns = recognise(file.drop(columns=taken, errors="ignore"), labels, settings.score, fold)
    if not settings.score:
        # In a file of predictions a probability is no feature, whatever else its name says.
        free = [name for name in file.columns.tolist() if name not in (*columns.all, *taken, *settings.drop)]
        more = [name for name in free if PROBABILITY.intersection(names.words(name))]
        columns = replace(columns, outputs=columns.outputs + more)
    if not columns.outputs:
        options = listed(f"'{name}'" for name in file.columns.tolist() if name not in (*columns.all, *taken))
        raise InputError(
            f"Cannot tell which of {options or 'its columns'} holds the predictions. Name it with --score."
        )
    return replace(columns, fold=fold) if settings.fold_column else columns


def _one_line_each(predictions: PredictionTable, file: RawTable, key: str) -> RawTable:
    lines = predictions._of_part(file.frame, is_held_out=False)[0].drop_duplicates(key)
    if key == predictions.columns.row:
        lines = lines.set_axis(lines[key] + (lines[key].min() == 0)).sort_index()
    return replace(file, frame=lines)
