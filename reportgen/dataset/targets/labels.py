"""What an outcome's labels mean: which is the case, and which stands for no outcome at all."""

import re
from collections.abc import Sequence

import pandas as pd

from reportgen.io.cells import is_number, label_text
from reportgen.io.column_names import words

CASES = {"true", "yes", "y", "positive", "pos", "case", "cases", "ja", "oui", "wahr", "vrai", "sí", "sim", "present"}
CASES |= {"malignant", "dead", "died", "death", "event", "disease", "diseased", "patient", "affected", "abnormal"}
CONTROLS = {"control", "controls", "ctrl", "ctl", "hc", "healthy", "normal", "benign", "negative", "neg", "false", "n"}
CONTROLS |= {"censored", "alive", "living", "survived", "survivor", "absent", "free", "unaffected", "wildtype", "wt"}
NEGATIONS = {"no", "not", "non", "none", "without", "never", "nein", "não"}
ANSWERS = {"true", "false", "yes", "no", "y", "n", "ja", "nein", "oui", "non"}
MISSING_CODE = re.compile(r"-?9+")
FAR = 2  # Judgement: a code for a missing value lies this many times the range of the others beyond them.


def case_among(labels: Sequence[str], rarer: int) -> int:
    """The place of the case among two sorted labels: by their words, else the higher number, else the rarer."""
    if all(map(is_number, labels)):
        return 1
    first, second = _leaning(*labels), _leaning(*reversed(labels))
    return rarer if first == second else int(second > first)


def words_tell_the_case(first: str, second: str) -> bool:
    return _leaning(first, second) != _leaning(second, first)


def _leaning(label: str, other: str) -> int:
    """1 for a case and -1 for a control. A negation turns it round: 'non-survivor' is a case."""
    said = set(words(label))
    if label.endswith(("+", "-")):
        return 1 if label.endswith("+") else -1
    if label.lower().startswith("non") and label.lower().endswith(other.lower()):
        said = {"non", *words(other)}
    is_control = bool(said & CONTROLS) or (label, other) == ("B", "M")
    if said & NEGATIONS:
        return 1 if is_control else -1
    return -1 if is_control else int(bool(said & CASES) or label == "1")


def missing_code(column: pd.Series) -> float | None:
    """A run of nines that lies apart from the other outcomes, as −9 does from 1 and 2."""
    if column.dtype.kind not in "iuf":
        return None
    for code in (column.min(), column.max()):
        others = column[column != code]
        if MISSING_CODE.fullmatch(label_text(float(code))) and others.nunique() > 1:
            is_far = (others - code).abs().min() > FAR * (others.max() - others.min())
            if is_far or (code < 0 <= others.min() and (column == code).sum() > 1):
                return float(code)
    return None
