"""The outcome: what task it sets, and which class is positive."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.errors import InputError, unknown
from reportgen.io.cells import as_text, label_text, number, plainly_spelled, typed
from reportgen.results.phrases import counted, quoted
from reportgen.results.result import Task
from reportgen.settings import Settings

FEW_CLASSES = 10
MOST_CLASSES = 200
POSITIVE_LABELS = {"1", "true", "yes", "y", "positive", "pos", "+", "ja", "oui", "wahr", "vrai", "sí", "sim"}


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    values: Labels
    classes: tuple[str, ...] = ()
    """Labels by code. Of two classes, the second is the positive one."""
    codes: dict[str, int] = field(default_factory=dict)
    """The code of each label as the file spells it, where several may share one."""

    @property
    def counts(self) -> dict[str, int]:
        sizes = np.bincount(self.values, minlength=len(self.classes)).tolist() if self.classes else []
        return dict(zip(self.classes, sizes, strict=True))

    @property
    def columns(self) -> Floats:
        """An indicator for each class, or the quantity itself."""
        column = self.values[:, None]
        return np.asarray(column == np.arange(len(self.classes)) if self.classes else column, dtype=float)

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    def applied_to(self, column: pd.Series) -> "Target":
        """The same outcome in held-out rows."""
        values = as_text(column).map(self.codes) if self.classes else pd.to_numeric(as_text(column), errors="coerce")
        if not (unknown := column[~np.isfinite(values.astype(float))]).empty:
            raise InputError(
                f"Held-out row {unknown.index[0]} has '{unknown.iloc[0]}' as '{self.name}', which is not "
                f"{'a class of the training rows' if self.classes else 'a finite number'}."
            )
        return replace(self, values=values.to_numpy(dtype=np.intp) if self.classes else column.to_numpy(dtype=float))


def read_target(column: pd.Series, settings: Settings) -> tuple[Target, list[str]]:
    """A column with no missing values as a Target, with notes on what was inferred."""
    name = str(column.name)
    if isinstance(column.dtype, pd.CategoricalDtype) or name in settings.categorical:
        # Its classes are then in the order that they would have in a file.
        column = typed(as_text(column).to_frame(), ".", [name])[name]
        settings = replace(settings, task=settings.task or "classification")
    if column.dtype.kind == "M":
        raise InputError(f"The target '{name}' holds dates. Give it as a number, such as days.")
    if column.nunique() < 2:
        raise InputError(f"The target '{name}' has only one class or value, so there is nothing to predict.")
    if _is_regression(column, settings):
        values = column.to_numpy(dtype=float)
        if not np.isfinite(values).all():
            raise InputError(f"The target '{name}' is infinite in row {column.index[~np.isfinite(values)][0]}.")
        note = f"The target holds {counted(column.nunique(), 'distinct number')}, so the task is regression (--task)."
        return Target(name, "regression", values), [] if settings.task else [note]

    respelled = _respellings(column)
    target, notes = _classes(column.replace(respelled) if respelled else column, settings)
    return replace(
        target, codes=target.codes | {label: target.codes[usual] for label, usual in respelled.items()}
    ), notes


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
        is_guess = pd.api.types.is_numeric_dtype(column) and not settings.task
        spelled = {label: code for code, label in enumerate(classes)}
        return Target(name, "multiclass", codes, classes, spelled), [note] if is_guess else []
    usual = [code for code, label in enumerate(classes) if label.lower() in POSITIVE_LABELS]
    positive = usual[0] if usual else int(np.count_nonzero(codes) <= len(codes) / 2)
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
    return Target(name, "binary", np.isin(codes, positive).astype(np.intp), merged, spelled)
