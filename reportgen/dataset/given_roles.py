"""The roles that the options give to columns, the marker of held-out rows among them."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import filter as matching

import pandas as pd

from reportgen.errors import InputError, unknown
from reportgen.io.cells import as_text
from reportgen.io.column_names import words
from reportgen.results import counted
from reportgen.settings import Settings

TRAINING = {"train", "training", "discovery", "development", "derivation"}
VALIDATION = {"val", "valid", "validation", "dev"}
TESTING = {"test", "testing", "holdout", "heldout", "held-out", "hold-out", "external"}
TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
GROUP, BATCH, TIME, SPLIT, DROPPED = "group", "batch", "time", "train or test marker", "dropped on request"
DURATION = "follow-up time"
UNCHOSEN = "not named by --feature"


def given_reasons(settings: Settings) -> dict[str, str]:
    """The columns that an option takes out of the features, and why."""
    single = {GROUP: None if settings.group == "none" else settings.group, TIME: settings.time, SPLIT: settings.split}
    single[DURATION] = settings.duration
    reasons = dict.fromkeys(settings.drop, DROPPED) | dict.fromkeys(settings.batch, BATCH)
    return reasons | {name: reason for reason, name in single.items() if name}


def given_features(settings: Settings) -> list[str]:
    """The columns that an option makes features of, whatever they look like."""
    sequence = [settings.sequence] if settings.sequence else []
    return [*settings.keep, *settings.pair, *sequence, *orders(settings)]


def with_chosen_features(columns: list[str], settings: Settings) -> Settings:
    """With the patterns of --feature spelled out. A column that it names outright is kept, whatever it looks like."""
    known = set(columns)
    chosen: list[str] = []
    for given in settings.feature:
        found = [given] if given in known else matching(columns, given)
        if not found and set(given) & set("*?"):
            raise InputError(f"No column matches --feature '{given}'.")
        if not found:
            raise unknown("column", given, columns)
        chosen += found
    named = [name for name in settings.feature if name in known]
    return replace(settings, feature=tuple(chosen), keep=tuple(dict.fromkeys([*settings.keep, *named])))


def unchosen(columns: Collection[str], settings: Settings) -> set[str]:
    """The columns that --feature leaves out."""
    return set(columns) - {*settings.feature, *given_features(settings)} if settings.feature else set()


def orders(settings: Settings) -> dict[str, list[str]]:
    """The levels of each --ordinal column."""
    found = {}
    for given in settings.ordinal:
        name, _, text = given.partition("=")
        found[name] = [level.strip() for level in text.split(",")]
        if len(set(found[name])) < max(2, len(found[name])):
            raise InputError(f"--ordinal takes a column and its different levels, as in size=S,M,L, not '{given}'.")
    return found


def check_columns(columns: Collection[str], settings: Settings) -> None:
    out, features = given_reasons(settings), given_features(settings)
    alone = None if settings.metadata is not None or settings.predictions is not None else settings.id
    described = [*settings.categorical, *settings.subgroup, *settings.covariate]
    for name in [settings.target, alone, *out, *features, *described]:
        if name is not None and name not in columns:
            raise unknown("column", name, list(columns))
    if settings.target in [*out, *features, *settings.covariate]:
        raise InputError(f"'{settings.target}' is the target, so it cannot also have another role.")
    for name in features:
        # A pair's member may be the group too: the estimate is then for unseen members.
        if name in out and not (name in settings.pair and name not in settings.keep):
            raise InputError(f"'{name}' cannot be a feature and also be left out ({out[name]}).")


def marks_a_split(column: pd.Series) -> bool:
    found = {str(level).lower() for level in column.dropna().unique()[:10]}
    return found <= TRAINING | VALIDATION | TESTING and bool(found & {"train", "training"}) and len(found) > 1


def split_marker(frame: pd.DataFrame) -> str | None:
    return next((str(name) for name in frame.select_dtypes(exclude="number") if marks_a_split(frame[name])), None)


def held_out_rows(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Whether each row is held out. Beside a test set, validation rows train: they have already shaped the model."""
    marks = as_text(column).fillna("").astype(str).str.lower()
    said = set(words(str(column.name)))
    if marks.isin(TRUTHS).all() and bool(said & TESTING) != bool(said & TRAINING):
        marks = (marks.map(TRUTHS) == bool(said & TESTING)).map({True: "test", False: "train"})
    if (unknown := ~marks.isin(TRAINING | VALIDATION | TESTING)).any():
        row = marks.index[unknown][0]
        raise InputError(f"--split needs 'train' or 'test' in '{column.name}', but row {row} has '{marks[row]}'.")
    is_held_out = marks.isin(TESTING if marks.isin(TESTING).any() else VALIDATION)
    if is_held_out.all() or not is_held_out.any():
        raise InputError(f"--split needs both 'train' and 'test' rows in '{column.name}'.")
    merged = int((marks.isin(VALIDATION) & ~is_held_out).sum())
    return is_held_out, [f"Counted as training: {counted(merged, 'validation row')} (--split)."] if merged else []
