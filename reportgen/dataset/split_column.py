"""A column that marks each row as training or held-out."""

import pandas as pd

from reportgen.errors import InputError
from reportgen.io.cells import as_text
from reportgen.io.column_names import words
from reportgen.results.phrases import counted

TRAINING = {"train", "training", "discovery", "development", "derivation"}
VALIDATION = {"val", "valid", "validation", "dev"}
TESTING = {"test", "testing", "holdout", "heldout", "held-out", "hold-out", "external"}
TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def marks_a_split(column: pd.Series) -> bool:
    found = {str(level).lower() for level in column.dropna().unique()[:10]}
    return found <= TRAINING | VALIDATION | TESTING and bool(found & {"train", "training"}) and len(found) > 1


def held_out_rows(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Whether each row is held out. Beside a test set, validation rows train: they have already shaped the model."""
    marks = as_text(column).fillna("").astype(str).str.lower()
    said = set(words(str(column.name)))
    if marks.isin(TRUTHS).all() and bool(said & TESTING) != bool(said & TRAINING):
        marks = (marks.map(TRUTHS) == bool(said & TESTING)).map({True: "test", False: "train"})
    if (unknown := ~marks.isin(TRAINING | VALIDATION | TESTING)).any():
        row = marks.index[unknown][0]
        raise InputError(
            f"--split needs 'train' or 'test' in each row of '{column.name}', but row {row} has '{marks[row]}'."
        )
    is_held_out = marks.isin(TESTING if marks.isin(TESTING).any() else VALIDATION)
    if is_held_out.all() or not is_held_out.any():
        raise InputError(f"--split needs both 'train' and 'test' rows in '{column.name}'.")
    merged = int((marks.isin(VALIDATION) & ~is_held_out).sum())
    return is_held_out, [f"Counted as training: {counted(merged, 'validation row')} (--split)."] if merged else []
