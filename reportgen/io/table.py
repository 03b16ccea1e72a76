"""A table on its way from a file to a Dataset."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from reportgen.results import listed, quoted


@dataclass(frozen=True, eq=False)
class RawTable:
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    row_names: list[str] = field(default_factory=list)
    """Columns that label the rows: an index, or the header of a transposed file."""
    metadata: list[str] = field(default_factory=list)
    """Columns that describe the samples, and are features only on request."""
    repeated: list[str] = field(default_factory=list)  # Names that several columns had.
    decimal: str | None = None  # The file's decimal mark, where it shows one.
    has_types: bool = False  # Whether the format says which columns are text.
    sheet: str | None = None  # Which of the file's tables this is.
    sheet_place: str | None = None  # The same, as a report gives it.
    metadata_rows: pd.Series | None = None  # The row of the metadata that each row was joined to.
    is_upright: bool = False  # Whether the format has settled that these rows are the samples.


def with_distinct_names(table: RawTable) -> RawTable:
    """Nameless and repeated columns are named as pandas names them, which the user's pipeline may rely on."""
    given = [name or f"Unnamed: {place}" for place, name in enumerate(table.frame.columns.tolist())]
    taken = set(given)
    seen: Counter[str] = Counter()
    names = []
    for name in given:
        while seen[name] and f"{name}.{seen[name]}" in taken:
            seen[name] += 1
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    repeated = [name for name, count in seen.items() if count > 1]
    names_listed = listed(map(quoted, repeated), 3)
    note = f"Several columns share a name, so the later ones end in .1, .2 and so on: {names_listed}."
    frame = table.frame.set_axis(names, axis=1)
    return replace(table, frame=frame, repeated=repeated, notes=table.notes + ([note] if repeated else []))


def with_columns(frame: pd.DataFrame, columns: Mapping[Any, Any]) -> pd.DataFrame:
    """The frame with some columns replaced, all at once: one by one takes minutes on a wide table."""
    if not columns:
        return frame
    changed = pd.DataFrame(dict(columns), index=frame.index)
    return pd.concat([frame.drop(columns=list(columns)), changed], axis=1)[frame.columns]
