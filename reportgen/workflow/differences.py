"""What differs between a stored report and its rerun, and by how much."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from reportgen.results import Measure, Result, number

NOT_COMPARED = ("run", "inputs", "settings", "authors", "layout")
TOLERANCE = 1e-3  # Layout: for the points of a chart, which are not printed.


class Change(NamedTuple):
    place: str
    old: Any
    new: Any
    digits: int | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self._shown(self.old)}, now {self._shown(self.new)}"

    def _shown(self, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.4g}" if self.digits is None else number(value, self.digits)
        return "absent" if value is None else f"{value!r:.160}"


class Differences(NamedTuple):
    numbers: list[Change]
    statuses: list[Change]
    words: list[Change]  # And anything that only one of the two has.

    @classmethod
    def between(cls, stored: Result, fresh: Result) -> "Differences":
        found = cls([], [], [])
        for change in _changes(_comparable(stored), _comparable(fresh), ""):
            if change.place.endswith(".status"):
                found.statuses.append(change)
            elif {type(change.old), type(change.new)} <= {int, float}:
                found.numbers.append(change)
            else:
                found.words.append(change)
        return found


def size(stored: Result, fresh: Result) -> str:
    """The estimate then and now, against its own uncertainty, and the score that moved most."""
    then, now = stored.estimate, fresh.estimate
    low, high = now.bounds
    place = "inside" if low <= then.value <= high else "outside"
    said = f"The estimate is {then.text()} in the report and {now.with_interval()} in the rerun, "
    said += f"a difference of {abs(then.value - now.value):.2g}. The report’s is {place} that interval."
    shared = [name for name in stored.metrics if name in fresh.metrics and name != now.metric]
    moves = {name: abs(stored.metrics[name].value - fresh.metrics[name].value) for name in shared}
    if moves and moves[most := max(moves, key=moves.__getitem__)]:
        said += f" Of the other scores, {fresh.metric_labels[most]} differs most, by {moves[most]:.2g}."
    return said


def _comparable(result: Result) -> dict[str, Any]:
    content = msgspec.json.decode(result.to_json(), type=dict[str, Any])
    # By name, a finding that is given twice would hide behind its double.
    content["order of audits"] = " ".join(finding.id for finding in result.audits)
    content["audits"] = {finding["id"]: finding for finding in content["audits"]}
    return {key: value for key, value in content.items() if key not in NOT_COMPARED}


def _changes(old: Any, new: Any, place: str, digits: int | None = None) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        if isinstance(new.get("value"), float):
            has_interval = new.get("low") is not None
            digits = Measure(new["value"], new.get("low"), new.get("high")).digits if has_interval else 3
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), f"{place}.{key}".lstrip("."), digits)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, f"{place}[{position}]")
    elif isinstance(old, float) and isinstance(new, float):
        if digits is None and not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            yield Change(place, old, new)
        elif digits is not None and not math.isclose(old, new) and number(old, digits) != number(new, digits):
            yield Change(place, old, new, digits)
    elif old != new:
        yield Change(place, old, new)
