"""The columns that the options name."""

from collections.abc import Collection

from reportgen.errors import InputError, unknown
from reportgen.settings import Settings

GROUP, BATCH, TIME, SPLIT, DROPPED = "group", "batch", "time", "train or test marker", "dropped on request"


def given_reasons(settings: Settings) -> dict[str, str]:
    """The columns that an option takes out of the features, and why."""
    single = {GROUP: None if settings.group == "none" else settings.group, TIME: settings.time, SPLIT: settings.split}
    reasons = dict.fromkeys(settings.drop, DROPPED) | dict.fromkeys(settings.batch, BATCH)
    return reasons | {name: reason for reason, name in single.items() if name}


def given_features(settings: Settings) -> list[str]:
    """The columns that an option makes features of, whatever they look like."""
    sequence = [settings.sequence] if settings.sequence else []
    return [*settings.keep, *settings.pair, *sequence, *orders(settings)]


def label_columns(settings: Settings) -> set[str]:
    """The columns whose cells are names, even when they are digits."""
    named = {settings.target, settings.group, settings.id, *settings.batch, *settings.pair, *settings.categorical}
    return {name for name in named if name}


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
    alone = None if settings.metadata is not None else settings.id
    for name in [settings.target, alone, *out, *features, *settings.categorical, *settings.subgroup]:
        if name is not None and name not in columns:
            raise unknown("column", name, list(columns))
    if settings.target in [*out, *features]:
        raise InputError(f"'{settings.target}' is the target, so it cannot also have another role.")
    for name in features:
        # A pair's member may be the group too: the estimate is then for unseen members.
        if name in out and not (name in settings.pair and name not in settings.keep):
            raise InputError(f"'{name}' cannot be a feature and also be left out ({out[name]}).")
