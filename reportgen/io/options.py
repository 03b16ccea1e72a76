"""What the options say about reading one file."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.errors import InputError, unknown
from reportgen.results import quoted


@dataclass(frozen=True)
class ReadOptions:
    named: set[str]  # The columns that the options name.
    is_transposed: bool = False
    sheet: str | None = None
    sheet_flag: str = "--sheet"
    taken: str | None = None  # The sheet that holds the other table, where data and metadata share a file.

    def choose(self, sizes: Mapping[str, int], kind: str) -> tuple[str, list[str]]:
        """Which of a file's tables to read, given the cells in each, and a note if there was a choice."""
        if self.sheet is not None:
            if self.sheet not in sizes:
                raise unknown(kind, self.sheet, sizes)
            return self.sheet, []
        filled = [name for name, size in sizes.items() if size]
        if not filled:
            raise InputError("it is empty")
        free = [name for name in filled if name != self.taken] or filled
        name = max(free, key=sizes.__getitem__)
        which = "the largest" if free == filled else "the largest that is left"
        return name, [f"The {kind} read is {quoted(name)}, {which} ({self.sheet_flag})."] if len(filled) > 1 else []
