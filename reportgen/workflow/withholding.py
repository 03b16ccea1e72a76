"""Options that quote a cell or a worksheet are stored as its place, which means nothing without the data."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from reportgen.dataset.given_roles import orders
from reportgen.io.cells import as_text, number
from reportgen.io.source import Source
from reportgen.settings import Settings

CODE = re.compile(r"(-?(\d\d?|9+\d|(\d)\3+)(\.9+)?)?")
"""Numbers such as 3, -99 and 9998, which identify no one."""
PLACE = re.compile(r"\(value (\d+) of column (\d+)\)")
WITHHELD = re.compile(rf"{PLACE.pattern}|\(unused value \d+\)")


class _Values:
    """The distinct cells of each column, in alphabetical order."""

    def __init__(self, source: Source) -> None:
        self.frames = [table.frame for table in (source.data, *source.cohorts.values(), source.predictions) if table]
        self.columns = list(dict.fromkeys(name for frame in self.frames for name in frame.columns.tolist()))

    def of(self, name: str) -> list[str]:
        return sorted({cell for frame in self.frames if name in frame for cell in as_text(frame[name]).dropna()})

    def withheld(self, text: str, column: str | None, position: int) -> str:
        """`position` keeps apart the values that no cell holds."""
        if CODE.fullmatch(text := text.strip()):
            return text
        for wanted in (text, number(text, ".")):
            for frame in self.frames if pd.notna(wanted) else []:
                part = frame if column is None else frame.filter([column])
                for name in part.columns[part.isin([wanted]).any()][:1]:
                    cell = as_text(part[name][part[name].isin([wanted])]).iloc[0]
                    return self._place(cell, name)
                if column in part and text in self.of(str(column)):
                    return self._place(text, str(column))
        return f"(unused value {position})"

    def _place(self, cell: str, name: str) -> str:
        return f"(value {self.of(name).index(cell) + 1} of column {self.columns.index(name) + 1})"

    def at(self, place: re.Match[str]) -> str:
        """Another table may have no such place, and then the rerun differs."""
        value, column = (int(digits) - 1 for digits in place.groups())
        values = self.of(self.columns[column]) if 0 <= column < len(self.columns) else []
        return values[value] if 0 <= value < len(values) else place[0]


def recorded(settings: Settings, source: Source) -> dict[str, Any]:
    """The settings as report.json holds them."""
    values, missing, ordinal = _Values(source), [], []
    for position, token in enumerate(settings.missing, start=1):
        name, _, own = token.rpartition("=")
        if name in values.columns:
            missing.append(f"{name}={values.withheld(own, name, position)}")
        else:
            missing.append(values.withheld(token, None, position))
    for name, levels in orders(settings).items():
        ordinal.append(f"{name}={','.join(values.withheld(text, name, n) for n, text in enumerate(levels, start=1))}")
    places = {role: table.sheet_place for role, table in source.files.items() if table.sheet_place}
    of_metadata = places.pop("metadata", None)
    return replace(
        settings,
        missing=tuple(missing),
        ordinal=tuple(ordinal),
        sheet=settings.sheet and next(iter(places.values()), None),
        metadata_sheet=settings.metadata_sheet and of_metadata,
    ).recorded()


def restored(settings: Settings, source: Source) -> Settings:
    """With the cells looked up again. A worksheet's place is understood as it stands."""
    values = _Values(source)
    missing, ordinal = (tuple(PLACE.sub(values.at, t) for t in texts) for texts in (settings.missing, settings.ordinal))
    return replace(settings, missing=missing, ordinal=ordinal)
