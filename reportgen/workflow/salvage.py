"""The parts of a report that a run can do without, so that a fault in one loses no finished work."""

import logging
from collections.abc import Callable
from typing import TypeVar

from reportgen.errors import one_line
from reportgen.results import listed

Part = TypeVar("Part")

log = logging.getLogger("reportgen")


class Salvage:
    def __init__(self) -> None:
        self.lost: list[str] = []

    def attempt(self, name: str, make: Callable[[], Part]) -> Part | None:
        try:
            return make()
        except Exception as error:
            # The message may quote the data, so it goes to the terminal and not into the report.
            log.error("The report lacks %s. %s: %s", name, type(error).__name__, one_line(error))
            log.debug("Traceback", exc_info=True)
            self.lost.append(name)
            return None

    @property
    def notes(self) -> list[str]:
        lost = listed(dict.fromkeys(self.lost), len(self.lost))
        return [f"This report is incomplete: an error left it without {lost}."] if lost else []
