"""What is known of each participant before any model is asked: the --covariate columns, or else age and sex."""

import numpy as np
import pandas as pd

from reportgen.dataset.dataset import Dataset
from reportgen.io import column_names as names
from reportgen.io.cells import as_text
from reportgen.settings import Settings

FEW_VALUES = 6  # Judgement: numbers with more distinct values are a measurement.
MOSTLY = 0.9  # Judgement: with this share of numbers, the other cells ('>89', 'unknown') are gaps in a measurement.


def covariate_names(dataset: Dataset, settings: Settings) -> list[str]:
    return list(settings.covariate) or age_and_sex(dataset)


def age_and_sex(dataset: Dataset) -> list[str]:
    """At most one column for each, and none where the outcome itself is a matter of age or of sex."""
    outcome, found = set(names.words(dataset.target.name)), []
    for is_named, stems in ((names.names_age, {"age"}), (names.names_sex, names.SEXES)):
        columns = [column_of(dataset, name) for name in dataset.table.columns.tolist() if is_named(name)]
        usable = [column for column in columns if column.nunique() > 1 and 2 * column.count() >= len(column)]
        if usable and outcome.isdisjoint(stems):
            found.append(str(max(usable, key=lambda column: column.nunique()).name))
    return found


def column_of(dataset: Dataset, name: str, is_category: bool = False) -> pd.Series:
    """A column, feature or not: as floats if it is a measurement, and as text otherwise."""
    column = dataset.table[name].reset_index(drop=True)
    if is_category or isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bM":
        return as_text(column)
    numbers = _as_numbers(column)
    is_measurement = numbers.nunique() > FEW_VALUES and numbers.count() >= MOSTLY * column.count()
    return numbers if is_measurement else as_text(column)


def read_like(like: pd.Series, column: pd.Series) -> pd.Series:
    """A cohort's column, read as `column_of` read the training rows'."""
    return (_as_numbers(column) if like.dtype.kind == "f" else as_text(column)).reset_index(drop=True)


def _as_numbers(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    cells = pd.Series(distinct, dtype=None if column.dtype.kind in "iuf" else object)
    numbers = np.append(pd.to_numeric(cells, errors="coerce").astype(float), np.nan)
    return pd.Series(np.where(np.isinf(numbers), np.nan, numbers)[codes], column.index, name=column.name)
