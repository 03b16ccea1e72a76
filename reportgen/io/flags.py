"""Annotation columns that mark some of a transposed file's features, such as contaminants and decoys."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from reportgen.arrays import Labels
from reportgen.io.cells import MISSING, as_text, label_text
from reportgen.io.column_names import words
from reportgen.results import counted, listed, quoted

UNMARKED = {*map(str.lower, MISSING), "na", "-", "0", "false", "f", "no", "n"}
MARKS = {"+", "x", "*", "1", "true", "t", "yes", "y"}
REJECTIONS = {"contaminant", "contaminants", "contamination", "decoy", "reverse", "reversed", "artefact", "artifact"}
REJECTIONS |= {"exclude", "excluded", "remove", "removed", "discard", "rejected", "spike", "only identified by site"}


def only_marks(column: pd.Series) -> bool:
    return all(label_text(cell).strip().lower() in UNMARKED | MARKS for cell in column.dropna().unique())


def rejected(flags: dict[str, pd.Series], features: list[str], named: Collection[str]) -> tuple[Labels, list[str]]:
    """The features to leave out, and notes. A mark may also single out the best of them, which only its name tells."""
    is_rejected, reasons, notes = np.zeros(len(features), dtype=bool), [], []
    for name, column in flags.items():
        is_marked = as_text(column).astype(str).str.strip().str.lower().isin(MARKS).to_numpy()
        if rejects(name) and (is_left_out := is_marked & ~pd.Index(features).isin(named)).any():
            is_rejected |= is_left_out
            reasons.append(quoted(name))
        # Beside a minus, a plus is a strand or a charge.
        elif not rejects(name) and 0 < is_marked.sum() <= len(features) / 2 and not column.isin(["-"]).any():
            marked = counted(int(is_marked.sum()), "feature")
            notes.append(f"The annotation {quoted(name)} marks {marked}. If the mark means unreliable, give --drop.")
    if reasons:
        notes.append(f"Left out as marked in {listed(reasons)}: {counted(int(is_rejected.sum()), 'feature')} (--keep).")
    return is_rejected, notes


def rejects(name: str) -> bool:
    parts = words(name)
    return not REJECTIONS.isdisjoint([*parts, " ".join(parts)]) and {"not", "non", "strand"}.isdisjoint(parts)
