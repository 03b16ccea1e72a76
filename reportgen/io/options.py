"""What the options say about reading one file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from reportgen.errors import InputError, unknown


def place_of(name: str, names: Collection[str]) -> str:
    """How a report refers to one of a file's tables, whose name may be a site's or a person's."""
    return f"number {list(names).index(name) + 1}"


@dataclass(frozen=True)
class ReadOptions:
    named: set[str]  # The columns that the options name.
    is_transposed: bool = False
    sheet: str | None = None
    sheet_flag: str = "--sheet"
    taken: str | None = None  # The sheet that holds the other table, where data and metadata share a file.

    def asked_for(self, names: Collection[str], kind: str) -> str | None:
        """The table that the options give by its name, or by its place."""
        if self.sheet is None or self.sheet in names:
            return self.sheet
        for name in names:
            if place_of(name, names) == self.sheet:
                return name
        raise unknown(kind, self.sheet, names)

    def choose(self, names: Collection[str], sizes: Mapping[str, int], kind: str) -> tuple[str, list[str]]:
        """Which of a file's tables to read, given the cells in each candidate, and a note if there was a choice."""
        if (asked := self.asked_for(names, kind)) is not None:
            return asked, []
        filled = [name for name, size in sizes.items() if size]
        if not filled:
            raise InputError("it is empty")
        free = [name for name in filled if self.taken not in (name, place_of(name, names))] or filled
        name = max(free, key=sizes.__getitem__)
        which = "the largest" if free == filled else "the largest that is left"
        note = f"The {kind} read is {place_of(name, names)} in the file, {which} ({self.sheet_flag})."
        return name, [note] if len(filled) > 1 else []
