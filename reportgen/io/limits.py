"""Sizes past which a table is refused before it can exhaust the memory."""

from reportgen.errors import InputError

MOST_BYTES = 2_000_000_000  # Budget: of one file, decompressed.
MOST_CELLS = 250_000_000  # Budget.


def check_bytes(size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{what} holds more than the limit of {MOST_BYTES / 1e9:g} GB. Audit a sample of it.")


def check_cells(rows: int, columns: int, what: str, remedy: str = "Audit a sample of it.") -> None:
    if rows * columns > MOST_CELLS:
        limit = f"the limit is {MOST_CELLS:,} cells"
        raise InputError(f"{what} has {rows:,} rows and {columns:,} columns; {limit}. {remedy}")
