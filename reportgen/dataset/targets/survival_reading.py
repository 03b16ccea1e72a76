"""An event flag and follow-up times as a Target, and tables that hold them without saying so."""

import shlex

import numpy as np
import pandas as pd

from reportgen.dataset.targets.survival import Survival, times_in
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.results import listed, quoted, time_text
from reportgen.scoring.follow_up import FollowUp
from reportgen.settings import Settings

FOLLOWED = 0.2  # Judgement: the share of the rows that the default horizon leaves under observation.
FEWEST_FOLLOWED = 10  # Judgement: and their least number.
FEWEST_EVENTS = 4  # Judgement: two to train on and two to test.
FEWEST_TIMES = 10  # Judgement: a column with fewer distinct values is no follow-up time.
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
    is_coded = all(
        label.lstrip("-").isdigit() or label.lower() in ("true", "false", "yes", "no") for label in flag.codes
    )
    if is_coded and not settings.positive and NO_EVENT.intersection(names.words(name)) and "status" not in name.lower():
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
            f"Risks are judged at {time_text(horizon)} in {quoted(duration)}, which most of the follow-up supports "
            "(--horizon)."
        )
    return Survival(
        name, follow_up.signed, (), flag.codes, horizon, settings.horizon is not None, duration=duration
    ), notes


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
    columns = frame.columns.tolist()
    spans = [name for name in columns if names.names_follow_up(name) and _holds_times(frame[name])]
    flags = [name for name in columns if names.names_event_flag(name) and frame[name].nunique() == 2]
    if target.positive is not None and spans and target.name in flags:
        return [_hint(target.name, spans[0])]
    return [_hint(flags[0], target.name)] if target.name in spans and flags else []


def _holds_times(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and column.min() >= 0 and column.nunique() >= FEWEST_TIMES


def _hint(event: str, duration: str) -> str:
    command = shlex.join(["--target", event, "--duration", duration])
    return f"This looks like survival data, and the score ignores censoring. To allow for it, give {command}."
