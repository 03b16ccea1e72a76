"""From the user's tables to a Dataset."""

from dataclasses import replace

import pandas as pd

from reportgen.dataset import missing_values
from reportgen.dataset.artefacts import note_replicate_classes
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.dates import read_times
from reportgen.dataset.features import as_features, note_many_categories
from reportgen.dataset.given_roles import (
    BATCH,
    check_columns,
    given_features,
    given_reasons,
    held_out_rows,
    orders,
    unchosen,
    with_chosen_features,
)
from reportgen.dataset.identifier_cells import filled_down, typed_once, without_placeholders
from reportgen.dataset.predictions.attaching import (
    predicted_rows,
    with_authors_columns,
    with_held_out_predictions,
    without_authors_columns,
)
from reportgen.dataset.predictions.table import locate
from reportgen.dataset.roles import IDENTIFIER, Roles, assign_roles
from reportgen.dataset.targets.choice import infer_target
from reportgen.dataset.targets.labels import missing_code
from reportgen.dataset.targets.reading import read_target
from reportgen.dataset.targets.survival_reading import note_survival
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io.cells import label_text, retyped
from reportgen.io.source import Source
from reportgen.io.table import RawTable
from reportgen.results import counted, quoted
from reportgen.settings import Settings

FEWEST_ROWS = 10  # Judgement: two for each fold.
FEWEST_HELD_OUT = 2  # Judgement: the least that gives an interval.


def build_dataset(source: Source, settings: Settings) -> Dataset:
    """Roles and coding are decided on the training rows alone, and then applied to any held-out ones."""
    settings = with_chosen_features(source.table.columns.tolist(), settings)
    check_columns(source.table.columns, settings)
    source, settings, given = locate(source, settings)
    raw, tests = _parted(source, settings)
    table = without_authors_columns(raw, given, settings)
    _check_rows(len(table.frame))
    name, notes = _choose_target(table, settings)
    filled = typed_once(table.frame, name, settings)
    table = filled_down(table, filled)
    if name not in settings.categorical and (code := missing_code(table.frame[name])) is not None:
        settings = replace(settings, missing=(*settings.missing, f"{name}={label_text(code)}"))
        notes.append(f"{label_text(code)} in {quoted(name)} is read as a missing outcome (--categorical).")
    cleaned, unlabelled = _cleaned(table, name, settings, like=None)
    frame = cleaned.frame
    _check_rows(len(frame), f" with a value of '{name}'")
    target, target_notes = read_target(frame, name, settings)
    roles = assign_roles(replace(cleaned, frame=frame.drop(columns=name)), target, settings, next(iter(filled), None))
    dataset = _assemble(frame, frame, target, roles, settings)
    notes += cleaned.notes + target_notes + roles.notes + dataset.notes
    dataset, given_notes = with_authors_columns(dataset, raw, given, settings)
    notes += given_notes + note_many_categories(dataset.levels, len(frame), settings) + note_replicate_classes(dataset)
    notes += note_survival(frame, target) if settings.duration is None else []
    cohorts = []
    for label, test in tests.items():
        which = f"Cohort {quoted(label)}" if len(tests) > 1 else "Held-out set"
        try:
            predicted = predicted_rows(filled_down(test, filled), given, label)
            cohort = replace(_held_out(predicted, frame, dataset, roles, settings), name=label)
            cohorts.append(with_held_out_predictions(cohort, test, given))
        except InputError as error:
            raise (InputError(f"{which}: {error}") if len(tests) > 1 else error) from None
        notes += [f"{which}: {note}" for note in cohorts[-1].notes if note not in notes]
    return replace(dataset, notes=notes, unlabelled=unlabelled, cohorts=tuple(cohorts))


def _parted(source: Source, settings: Settings) -> tuple[RawTable, dict[str, RawTable]]:
    if settings.split is None:
        return source.data, source.cohorts
    is_held_out, notes = held_out_rows(source.table[settings.split])
    whole, labels = source.table, settings.label_columns
    training, held = (retyped(whole[rows], whole, labels) for rows in (~is_held_out, is_held_out))
    table = source.data
    cohort = replace(table, frame=held, notes=[])
    return replace(table, frame=training, notes=table.notes + notes), {"held-out rows": cohort}


def _check_rows(rows: int, which: str = "") -> None:
    if rows < FEWEST_ROWS:
        raise InputError(f"Too few rows: the table has {rows}{which}, and an audit needs at least {FEWEST_ROWS}.")


def _choose_target(table: RawTable, settings: Settings) -> tuple[str, list[str]]:
    if settings.target is not None:
        name, notes = settings.target, []
    else:
        chosen = [name for name in settings.feature if not names.names_outcome(name)]
        free = table.frame.drop(
            columns=[*given_reasons(settings), *given_features(settings), *chosen, *settings.covariate]
        )
        is_binary = settings.threshold is not None and not settings.positive
        name, note = infer_target(free, [name for name in table.metadata if name in free.columns], is_binary)
        notes = [note]
    if any(name == repeated or name.rpartition(".")[0] == repeated for repeated in table.repeated):
        raise InputError(f"Two columns are named '{name}', so the target is unclear. Rename or remove one.")
    return name, notes


def _cleaned(table: RawTable, target: str, settings: Settings, like: pd.DataFrame | None) -> tuple[RawTable, int]:
    """With every missing cell empty, and without the unlabelled rows, whose count is returned."""
    labels = {target, *settings.label_columns, *given_reasons(settings), *table.row_names} - {
        *settings.categorical,
        settings.duration,
    }
    frame = missing_values.without_declared(table.frame, settings.missing, labels)
    frame, notes = missing_values.without_nulls(frame, target, settings, like)
    unused = (set(table.metadata) - {*settings.keep, *settings.feature}) | unchosen(frame.columns, settings)
    spared = {*given_reasons(settings), *settings.label_columns, *orders(settings), *table.row_names, *unused}
    spared -= {settings.duration}
    spared -= {target} if settings.task != "classification" else set()
    columns = frame.columns if like is None else like.select_dtypes("number").columns
    measured = [name for name in columns.tolist() if name not in spared and not names.is_telling(name)]
    frame, stray_notes = missing_values.without_strays(frame, measured, are_numeric=like is not None)
    count, needed = (
        len(frame),
        {target: "a target value", settings.duration: f"a follow-up time in {quoted(settings.duration)}"},
    )
    for name, what in needed.items():
        if name is not None and (lacking := int(frame[name].isna().sum())):
            frame = frame[frame[name].notna()]
            notes.append(f"The audit leaves out {counted(lacking, 'row')} without {what}.")
    return replace(table, frame=frame, notes=table.notes + stray_notes + notes), count - len(frame)


def _assemble(frame: pd.DataFrame, like: pd.DataFrame, target: Target, roles: Roles, settings: Settings) -> Dataset:
    used = like.drop(columns=[target.name, *roles.excluded])
    features, notes = as_features(used if frame is like else frame[used.columns], used, roles.sequences, settings)
    batches = list(dict.fromkeys([*settings.batch, *roles.having(BATCH), *filter(names.names_batch, settings.keep)]))
    group = [settings.group] if settings.group and settings.group != "none" else []
    named, blank_notes = without_placeholders(frame[[*group, *roles.having(IDENTIFIER)]])
    return Dataset(
        features=features,
        table=frame.drop(columns=target.name),
        target=target,
        positions=frame.index.to_numpy(),
        group=named[group[0]] if group else None,
        identifiers=named.drop(columns=group),
        batches=frame[batches],
        subgroups=frame[list(settings.subgroup)],
        time=read_times(frame[settings.time]) if settings.time else None,
        pairs=frame[list(settings.pair)],
        sequences=frame[roles.sequences],
        excluded=roles.excluded,
        notes=notes + blank_notes,
        subject_column=roles.subjects.found,
        possible_subjects=tuple(roles.subjects.doubtful),
    )


def _held_out(
    table: RawTable,
    like: pd.DataFrame,
    training: Dataset,
    roles: Roles,
    settings: Settings,
) -> Dataset:
    name = training.target.name
    absent = tuple(like.columns.difference(table.frame.columns, sort=False))
    if lacking := [column for column in (name, settings.duration) if column in absent]:
        raise InputError(f"The test table lacks a column of the outcome: '{lacking[0]}'.")
    if settings.time in absent:
        settings = replace(settings, time=None)
    own_batches = filter(names.names_batch, table.frame.columns.difference(like.columns, sort=False))
    batches = table.frame[[*(column for column in training.batches if column not in absent), *own_batches]]
    table = replace(table, frame=table.frame.reindex(columns=like.columns))
    cleaned, unlabelled = _cleaned(table, name, settings, like.drop(columns=list(roles.excluded)))
    if len(cleaned.frame) < FEWEST_HELD_OUT:
        raise InputError(f"Too few held-out rows: {len(cleaned.frame)} with a value of '{name}'.")
    held_out = _assemble(cleaned.frame, like, training.target.applied_to(cleaned.frame), roles, settings)
    if differing := sorted(set(held_out.categorical) - set(training.categorical)):
        raise InputError(f"'{differing[0]}' holds text in the held-out rows, but not in the training rows.")
    # A column that is empty throughout has no type of its own.
    features = held_out.features.astype(dict.fromkeys(set(training.categorical) - set(held_out.categorical), object))
    notes = cleaned.notes + held_out.notes
    held_out = replace(held_out, features=features, notes=notes, unlabelled=unlabelled, training_levels=training.levels)
    sites = None if batches.columns.empty else batches.iloc[:, 0].loc[cleaned.frame.index]
    return replace(held_out, absent=absent, sites=sites)
