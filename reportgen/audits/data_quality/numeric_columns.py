"""Numeric columns that are not what they seem."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.audits.data_quality import column_profiles
from reportgen.audits.data_quality.defect import Defect
from reportgen.dataset.dataset import Dataset
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results import Measure, capitalised, counted, listed, number, quoted

FEW_ZEROS = 0.01  # Judgement: zeros in a smaller share of the rows may well be true, and cannot move a score.
GROSS = 25  # Judgement: an outlier this many ranges away sets its column's scale alone.
WIDE = 100  # Judgement: among more columns, some have a long tail by chance.
GROSS_IF_WIDE = 200  # Judgement: in place of GROSS, for such a table.
FEW_CODES = range(3, 7)  # Judgement: so few distinct whole numbers may be categories.
MOST_CODED_COLUMNS = 20  # Judgement: more such columns are the items of a scale, or genotypes.


@dataclass(frozen=True, eq=False)
class NumericColumns:
    """The numeric features that the file itself holds."""

    values: Floats
    places: Labels  # Each one's column in the dataset's matrix.
    profile: pd.DataFrame

    def names(self, chosen: Labels | pd.Series) -> list[str]:
        return self.profile.index[np.asarray(chosen)].tolist()


def numbers_of(dataset: Dataset) -> NumericColumns:
    names, places = dataset.origins[: dataset.numeric.shape[1]], dataset.given_numbers
    values = dataset.numeric if len(places) == len(names) else dataset.numeric[:, places]
    return NumericColumns(values, places, column_profiles.profile(values).set_axis(names[places].tolist()))


def disguised_cells(study: Study, numbers: NumericColumns) -> tuple[Defect | None, Labels]:
    """Also returns which of the numbers they are."""
    codes, has_zeros = numbers.profile["code"].to_numpy(), column_profiles.disguised_zeros(numbers.profile)
    is_disguised = (numbers.values == codes) | ((numbers.values == 0) & has_zeros)
    if not is_disguised.any():
        return None, is_disguised
    spelled = [number(code, 0).replace(",", "") for code in np.unique(codes[~np.isnan(codes)])]
    what = listed((["0"] if has_zeros.any() else []) + spelled, 4)
    columns, cells = numbers.names(is_disguised.any(axis=0)), int(is_disguised.sum())

    # The user's own model may not take missing values.
    small, model = study.for_comparisons(), study.editable_model
    blanked = study.dataset.matrix.copy()
    rows, places = np.nonzero(is_disguised)
    blanked[rows, numbers.places[places]] = np.nan
    before, after = map(small.score, small.predict(model, Trial(model, small.design.splits, blanked)))
    first = int(is_disguised.any(axis=0).argmax())
    example = f"{columns[0]}={0 if has_zeros[first] else int(codes[first])}"
    defect = Defect(
        "numbers that may stand for missing values",
        f"{capitalised(counted(cells, 'cell'))} may stand for missing "
        f"values{' or an upper limit' if (codes > 0).any() else ''}: entries of {what} lie far from the other values "
        f"of {listed(map(quoted, columns), 5)}.",
        columns,
        cells,
        warns=bool(spelled or is_disguised.any(axis=1).mean() >= FEW_ZEROS),
        cause="disguised",
        advice=f"If these numbers mean “not measured”, declare them for each column (--missing '{example}') and say so "
        "in the paper.",
        detail=f"With those cells read as missing, {study.metric.label} for {model.name} is {after.text()}, against "
        f"{before.text()} as they stand.{small.reduction(study)}",
        measures={"as_missing": after},
    )
    return defect, is_disguised


def outliers(dataset: Dataset, numbers: NumericColumns, is_disguised: Labels) -> Defect | None:
    # Among thousands of columns some have a long tail by chance.
    is_wide = len(numbers.profile) > WIDE
    chosen = np.flatnonzero(numbers.profile["reach"] > (GROSS_IF_WIDE if is_wide else column_profiles.OUTLYING))
    profile, values = numbers.profile.iloc[chosen], numbers.values[:, chosen]
    is_outlier = (values < profile["floor"].to_numpy()) | (values > profile["ceiling"].to_numpy())
    is_outlier &= ~is_disguised[:, chosen]
    if not is_outlier.any():
        return None
    reach = profile["reach"].iloc[np.flatnonzero(is_outlier.any(axis=0))].sort_values(ascending=False, kind="stable")
    rows, cells = dataset.positions[is_outlier.any(axis=1)], int(is_outlier.sum())
    return Defect(
        "extreme outliers",
        f"{capitalised(counted(cells, 'value'))} in row{'s' if len(rows) > 1 else ''} {listed(map(str, rows), 5)} "
        f"{'lies' if cells == 1 else 'lie'} far outside the rest of {listed(map(quoted, reach.index), 3)}, by up to "
        f"{reach.iloc[0]:,.0f} times the usual range.",
        reach.index.tolist(),
        cells,
        warns=bool(reach.iloc[0] >= GROSS),
        cause="outliers",
        advice="Check the outlying values against their source: one such value can set a column’s whole scale.",
    )


def redundant_columns(dataset: Dataset, numbers: NumericColumns) -> Defect | None:
    idle = [name for name, reason in dataset.excluded.items() if reason in ("constant", "empty")]
    copies = numbers.names(numbers.profile["fingerprint"].duplicated())
    parts = {
        f"{counted(len(copies), 'column')} {'repeats' if len(copies) == 1 else 'repeat'} another": copies,
        f"{counted(len(idle), 'constant or empty column')} {'is' if len(idle) == 1 else 'are'} left out": idle,
    }
    kind = listed((["repeated"] if copies else []) + (["constant"] if idle else [])) + " columns"
    sentence = listed(part for part, columns in parts.items() if columns) + "."
    measures = {"repeated_columns": Measure(len(copies)), "constant_columns": Measure(len(idle))}
    return Defect(kind, sentence, copies + idle, measures=measures) if copies or idle else None


def coded_columns(study: Study, numbers: NumericColumns) -> Defect | None:
    ordered = {given.partition("=")[0] for given in study.settings.ordinal}
    is_coded = numbers.profile["is_whole"] & numbers.profile["distinct"].isin(FEW_CODES)
    columns = [name for name in numbers.names(is_coded) if name not in ordered]
    if not 0 < len(columns) <= MOST_CODED_COLUMNS:
        return None
    return Defect(
        "whole numbers that may be categories",
        f"The values of {listed(map(quoted, columns), 4)} are read as quantities, but are a few whole numbers that may "
        "be category codes.",
        columns,
        advice="If a column’s numbers are codes with no order, name it with --categorical.",
    )
