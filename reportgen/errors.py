"""Errors that the user can put right."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

DONE, FLAGGED, BAD_INPUT, INCOMPLETE, INTERRUPTED, TERMINATED = 0, 1, 2, 3, 130, 143  # The command's exit codes.
NAMES_LISTED = 12  # Layout.


class InputError(ValueError):
    """The data, model or options cannot be audited. The message is one line that says why."""


class WorkerError(RuntimeError):
    """A worker process died, so the run cannot go on."""


class Terminated(KeyboardInterrupt):
    """The process was asked to end, as a batch system does. Everything stops as it would for Ctrl-C."""


class FormatError(RuntimeError):
    """One format of the report could not be written; the others were."""

    def __init__(self, message: str, written: list[Path]) -> None:
        super().__init__(message)
        self.written = written


def one_line(message: object) -> str:
    return " ".join(str(message).split())


def unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    """The error for a mistyped name, with the nearest real one or else the first few."""
    by_folded = {other.casefold(): other for other in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return InputError(f"There is no {kind} '{name}'. Did you mean '{by_folded[nearest[0]]}'?")
    listed = ", ".join(f"'{other}'" for other in list(known)[:NAMES_LISTED])
    more = f" and {len(known) - NAMES_LISTED:,} more" if len(known) > NAMES_LISTED else ""
    return InputError(f"There is no {kind} '{name}'. Choose from {listed}{more}.")
