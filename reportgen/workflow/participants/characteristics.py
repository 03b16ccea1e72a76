"""The lines of the participants table: which columns it describes, and what it says of each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.dataset.covariates import column_of, covariate_names, read_like
from reportgen.dataset.dataset import Dataset
from reportgen.dataset.given_roles import orders
from reportgen.dataset.levels import may_be_described
from reportgen.io.cells import number
from reportgen.results import Finding
from reportgen.settings import Settings
from reportgen.workflow.participants import cells
from reportgen.workflow.participants.cells import NOT_RECORDED, WITHHELD, Stratum

MOST_FEATURES = 30  # Layout: of more, only the leading ones are described.
MOST_LEVELS = 6  # Layout: the rarer are taken together.
MANY_LEVELS = 20  # Judgement: a column with more is a list of codes, and none of them is named.


@dataclass(frozen=True, eq=False)
class Population:
    """The development rows or one cohort."""

    dataset: Dataset
    whole: Stratum
    by_outcome: list[Stratum]

    @property
    def strata(self) -> list[Stratum]:
        return [self.whole, *self.by_outcome]


class TableLine(NamedTuple):
    label: str
    cells: list[str]  # For the strata of each population in turn.


def described(dataset: Dataset, settings: Settings, findings: list[Finding]) -> list[str]:
    """Covariates and subgroups come first."""
    named = {finding.id: finding.columns for finding in findings}
    is_wide = dataset.features.shape[1] > MOST_FEATURES
    features = named.get("features", []) if is_wide else dataset.features.columns.tolist()
    sites = [*named.get("confounding", []), *named.get("sites", [])]
    wanted = dict.fromkeys([*covariate_names(dataset, settings), *settings.subgroup, *features])
    return [name for name in wanted if name not in sites and may_be_described(dataset, name)]


def lines_of(name: str, populations: list[Population], settings: Settings) -> list[TableLine]:
    first = column_of(populations[0].dataset, name, name in settings.categorical or name in orders(settings))
    columns = [read_like(first, each.dataset.table[name]) for each in populations]
    if first.dtype.kind == "f":
        lines = [measurement(name, [column.to_numpy() for column in columns], populations)]
    else:
        lines = _categories(name, columns, populations, orders(settings).get(name))
    missing = tally(f"{name}: missing", [column.isna().to_numpy() for column in columns], populations)
    is_recorded = [name not in each.dataset.absent for each in populations for _ in each.strata]
    gaps = [cell if known else NOT_RECORDED for cell, known in zip(missing.cells, is_recorded, strict=True)]
    return lines + [TableLine(missing.label, gaps)] * bool(set(gaps) - {"0", NOT_RECORDED})


def measurement(label: str, columns: list[Floats], populations: list[Population]) -> TableLine:
    digits, pairs = cells.digits_of(columns[0]), zip(columns, populations, strict=True)
    return TableLine(label, [cells.quartiles(values, own, digits) for values, each in pairs for own in each.strata])


def tally(label: str, marks: list[Labels], populations: list[Population]) -> TableLine:
    """Exact counts, for what tells nothing of anyone's characteristics."""
    marked = [mark[own.rows] for mark, each in zip(marks, populations, strict=True) for own in each.strata]
    return TableLine(label, [cells.share(int(own.sum()), len(own)) for own in marked])


def _categories(
    name: str, columns: list[pd.Series], populations: list[Population], order: list[str] | None
) -> list[TableLine]:
    sizes = pd.concat(columns).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(sizes) > MANY_LEVELS:
        pairs = zip(columns, populations, strict=True)
        found = [f"{column.iloc[own.rows].nunique():,}" for column, each in pairs for own in each.strata]
        return [TableLine(f"{name}: different values", found)]
    common = sizes.index[: MOST_LEVELS - (len(sizes) > MOST_LEVELS)]
    levels = sorted(common, key=order.index if order else _naturally)
    labels = [*levels, *["other"] * (len(sizes) > len(levels))]
    by_stratum = []
    for column, each in zip(columns, populations, strict=True):
        places = pd.Index(levels).get_indexer(pd.Index(column))
        codes = np.where((places < 0) & column.notna(), len(levels), places)
        whole, withheld = cells.counts(codes, len(labels), [each.whole], np.zeros(len(labels), dtype=bool))
        by_stratum += whole
        by_stratum += cells.counts(codes, len(labels), each.by_outcome, withheld)[0] if each.by_outcome else []
    by_level = zip(labels, zip(*by_stratum, strict=True), strict=True)
    lines = [TableLine(f"{name}: {label}", list(own)) for label, own in by_level]
    # A level is named only where some count of it is large enough to be given.
    shown = [line for line in lines if set(line.cells) - {WITHHELD, NOT_RECORDED, "0"}]
    if len(shown) == len(lines):
        return lines[-1:] if len(lines) == 2 else lines
    unnamed = zip(*(line.cells for line in lines if line not in shown), strict=True)
    rest = [WITHHELD if WITHHELD in own else own[0] for own in unnamed]
    return [*shown, TableLine(f"{name}: the rest" if shown else name, rest)]


def _naturally(level: str) -> tuple[float, str]:
    value = number(level, ".")
    return np.inf if np.isnan(value) else value, level
