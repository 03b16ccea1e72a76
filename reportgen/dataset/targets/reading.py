"""A column as a Target: which kind it is, and which class is positive."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.arrays import Labels
from reportgen.dataset.targets.binary import Binary
from reportgen.dataset.targets.labels import CASES, case_among
from reportgen.dataset.targets.multiclass import Multiclass
from reportgen.dataset.targets.quantity import Quantity
from reportgen.dataset.targets.survival_reading import read_survival
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError, unknown
from reportgen.io.cells import as_text, label_text, number, plainly_spelled, typed
from reportgen.results import counted, quoted
from reportgen.settings import Settings

FEW_CLASSES = 10  # Judgement: more distinct numbers are a quantity.
MOST_CLASSES = 200  # Budget.


def read_target(frame: pd.DataFrame, name: str, settings: Settings) -> tuple[Target, list[str]]:
    """A column with no missing values as a Target, with notes on what was inferred."""
    if settings.horizon is not None and settings.duration is None:
        raise InputError("--horizon needs --duration, which names the column of follow-up times.")
    target, notes = _read(frame[name], settings)
    if settings.duration is not None:
        target, notes = read_survival(target, frame[settings.duration], settings)
    return target if settings.threshold is None else target.with_threshold(settings.threshold), notes


def _read(column: pd.Series, settings: Settings) -> tuple[Target, list[str]]:
    name = str(column.name)
    if isinstance(column.dtype, pd.CategoricalDtype) or name in settings.categorical:
        # Its classes are then in the order that they would have in a file.
        column = typed(as_text(column).to_frame(), ".", [name])[name]
        settings = replace(settings, task=settings.task or "classification")
    if column.dtype.kind == "M":
        raise InputError(f"The target '{name}' holds dates. Give it as a number, such as days.")
    if column.nunique() == 1 and settings.duration and _names_event(label := as_text(column).iloc[0], settings):
        return Binary(name, np.ones(len(column), dtype=np.intp), ("0", label), {label: 1}), []  # None is censored.
    if column.nunique() < 2:
        raise InputError(f"The target '{name}' has only one class or value, so there is nothing to predict (--target).")
    if _is_regression(column, settings):
        values = column.to_numpy(dtype=float)
        if not np.isfinite(values).all():
            raise InputError(f"The target '{name}' is infinite in row {column.index[~np.isfinite(values)][0]}.")
        note = f"The target holds {counted(column.nunique(), 'distinct number')}, so the task is regression (--task)."
        return Quantity(name, values), [] if settings.task else [note]

    respelled = _respellings(column)
    target, notes = _classes(column.replace(respelled) if respelled else column, settings)
    codes = {label: target.codes[usual] for label, usual in respelled.items()}
    return replace(target, codes=target.codes | codes), notes


def _names_event(label: str, settings: Settings) -> bool:
    return label in (*settings.positive, "1") or label.lower() in CASES


def _respellings(column: pd.Series) -> dict[str, str]:
    """Yes for yes and YES, where Yes is the commonest."""
    usual: dict[str, str] = {}
    counts = column.value_counts().to_dict() if column.dtype.kind == "O" else {}
    commonest_first = sorted(map(str, counts), key=lambda label: (-counts[label], label))
    respelled = {label: usual.setdefault(plainly_spelled(label), label) for label in commonest_first}
    return {label: other for label, other in respelled.items() if label != other} if len(usual) > 1 else {}


def _classes(column: pd.Series, settings: Settings) -> tuple[Target, list[str]]:
    name = str(column.name)
    codes, levels = pd.factorize(column, sort=True)
    classes = tuple(label_text(level) for level in levels)
    if len(classes) > MOST_CLASSES:
        raise InputError(f"The target '{name}' has {len(classes):,} classes; the limit is {MOST_CLASSES}.")
    if settings.positive:
        return _against_the_rest(name, codes, classes, _codes_of(settings.positive, classes, name)), []
    if len(classes) > 2:
        note = f"The target’s {len(classes)} numbers are read as classes (--task, or --positive to merge some)."
        is_inferred = pd.api.types.is_numeric_dtype(column) and not settings.task
        spelled = {label: code for code, label in enumerate(classes)}
        return Multiclass(name, codes, classes, spelled), [note] if is_inferred else []
    positive = case_among(classes, rarer=int(np.count_nonzero(codes) <= len(codes) / 2))
    note = f"The positive class is {quoted(classes[positive])} (--positive)."
    return _against_the_rest(name, codes, classes, [positive]), [note]


def _is_regression(column: pd.Series, settings: Settings) -> bool:
    is_numeric = pd.api.types.is_numeric_dtype(column)
    if settings.task == "regression":
        if settings.positive:
            raise InputError("--positive names a class, so it cannot go with --task regression.")
        if not is_numeric:
            raise InputError(f"Regression needs a numeric target, but '{column.name}' holds text.")
        return True
    if settings.task or settings.positive or not is_numeric or column.nunique() == 2:
        return False
    return column.nunique() > FEW_CLASSES or bool((column % 1 != 0).any())


def _codes_of(wanted: tuple[str, ...], classes: tuple[str, ...], name: str) -> list[int]:
    def plain(label: str) -> str:
        """TRUE is True, and 01 and 1.0 are 1."""
        value = number(label, ".")
        return plainly_spelled(label).lower() if np.isnan(value) else label_text(value)

    spellings = {plain(label): label for label in classes}
    labels = [label if label in classes else spellings.get(plain(label), label) for label in wanted]
    for label in labels:
        if label not in classes:
            raise unknown("class", label, classes)
    if set(labels) == set(classes):
        raise InputError(f"--positive names every class of '{name}', which leaves no negative class.")
    return sorted({classes.index(label) for label in labels})


def _against_the_rest(name: str, codes: Labels, classes: tuple[str, ...], positive: list[int]) -> Target:
    rest = [code for code in range(len(classes)) if code not in positive]
    merged = tuple(" or ".join(classes[code] for code in side) for side in (rest, positive))
    spelled = {label: int(code in positive) for code, label in enumerate(classes)}
    return Binary(name, np.isin(codes, positive).astype(np.intp), merged, spelled)
