"""An event flag and follow-up times as a Target, and tables that hold them without saying so."""

import shlex

import numpy as np
import pandas as pd

from reportgen.dataset.targets.labels import ANSWERS, words_tell_the_case
from reportgen.dataset.targets.survival import Survival, times_in
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io.cells import is_number
from reportgen.results import listed, quoted, time_text
from reportgen.scoring.follow_up import FollowUp
from reportgen.settings import Settings

FOLLOWED = 0.2  # Judgement: the share of the rows that the default horizon leaves under observation.
FEWEST_FOLLOWED = 10  # Judgement: and their least number.
FEWEST_EVENTS = 4  # Judgement: two to train on and two to test.
FEWEST_TIMES = 10  # Judgement: a column with fewer distinct values is no follow-up time.
MOST_STATES = 4  # Judgement: censoring and a few kinds of event.
NO_EVENT = {"cens", "censor", "censored", "censoring", "cnsr", "alive", "survived", "survival", "living", "free"}


def read_survival(flag: Target, durations: pd.Series, settings: Settings) -> tuple[Survival, list[str]]:
    """`flag` is the target column, read as classes."""
    name, duration = flag.name, str(durations.name)
    if flag.positive is None:
        values = listed(f"'{label}'" for label in flag.classes) or "many"
        raise InputError(
            f"With --duration, '{name}' must say whether the event happened, but its values are {values}. Name the "
            "event with --positive; the other values then count as censored. Competing risks are not handled."
        )
    if not settings.positive and not _is_event_plain(flag):
        raise InputError(
            f"Cannot tell whether '{flag.positive}' in '{name}' marks the event or its absence. Name the value that "
            "marks the event with --positive."
        )
    follow_up = FollowUp(times_in(durations), flag.values.astype(bool))
    if follow_up.events.sum() < FEWEST_EVENTS or not np.ptp(follow_up.times):
        raise InputError(
            f"A time to an event needs at least {FEWEST_EVENTS} events in '{name}', and '{duration}' to vary."
        )
    horizon = settings.horizon or _default_horizon(follow_up)
    if not follow_up.reaches(horizon):
        raise InputError(
            f"The horizon {time_text(horizon)} is beyond the follow-up: no row is followed past it, and '{duration}' "
            f"ends at {time_text(follow_up.times.max())}. Give an earlier --horizon, in the units of that column."
        )
    if not follow_up.censored_at(horizon).events.any():
        raise InputError(
            f"No event comes by the horizon {time_text(horizon)}. Give a later --horizon, in the units of '{duration}'."
        )
    notes = [] if settings.positive else [f"An event is {quoted(flag.positive)} in {quoted(name)} (--positive)."]
    if settings.horizon is None:
        notes.append(
            f"Risks are judged at {time_text(horizon)} in {quoted(duration)}, when enough rows are still in follow-up "
            "(--horizon)."
        )
    return Survival(
        name, follow_up.signed, (), flag.codes, horizon, settings.horizon is not None, duration=duration
    ), notes


def _is_event_plain(flag: Target) -> bool:
    """An event may be the rarer outcome or the commoner, so only the labels or the column's name can tell it."""
    said = set(names.words(flag.name))
    if all(is_number(label) or label.lower() in ANSWERS for label in flag.classes):
        # A survival status of 1 is a death, by custom.
        return said.isdisjoint(NO_EVENT - ({"survival"} if "status" in said else set()))
    return words_tell_the_case(*flag.classes)


def _default_horizon(follow_up: FollowUp) -> float:
    """The median follow-up, or earlier if few are left by then, rounded down to two digits."""
    times = np.sort(follow_up.times)
    left = min(len(times) // 2, max(FEWEST_FOLLOWED, round(FOLLOWED * len(times))))
    latest = min(follow_up.median_follow_up or np.inf, float(times[-left]))
    latest = latest or float(follow_up.times.max()) / 2
    step = 10 ** (np.floor(np.log10(latest)) - 1)
    horizon = float(f"{np.floor(latest / step + 1e-9) * step:.2g}")
    return horizon if follow_up.reaches(horizon) else float(f"{horizon - step:.2g}")


def note_survival(frame: pd.DataFrame, target: Target) -> list[str]:
    """Where a column is named like a follow-up time, and the target or another column like its event."""
    if not (names.names_event_flag(target.name) or names.names_follow_up(target.name)):
        return []
    spans, columns = follow_up_columns(frame), frame.columns.tolist()
    flags = [name for name in columns if names.names_event_flag(name) and 2 <= frame[name].nunique() <= MOST_STATES]
    if spans and target.name in flags:
        options = survival_options([target.name], spans)
    elif flags and target.name in spans:
        options = survival_options(flags, [target.name])
    else:
        return []
    return [f"This looks like survival data, and the score ignores censoring. To allow for it, give {options}."]


def follow_up_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns.tolist() if names.names_follow_up(name) and _holds_times(frame[name])]


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and column.min() >= 0 and column.nunique() >= FEWEST_TIMES


def survival_options(events: list[str], durations: list[str]) -> str:
    """Among several endpoints, only the authors know which time goes with which event."""
    event, duration = (" or ".join(map(shlex.quote, columns)) for columns in (events, durations))
    return f"--target {event} --duration {duration}" + ", whichever go together" * (len(events) + len(durations) > 2)
