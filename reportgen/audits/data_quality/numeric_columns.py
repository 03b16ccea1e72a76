"""Numeric columns that are not what they seem."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Labels
from reportgen.audits.data_quality import column_profiles as oddities
from reportgen.audits.data_quality.defect import Issue
from reportgen.dataset.dataset import Dataset
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, counted, listed, number, quoted

GROSS = 25
"""An outlier warns from this many ranges away: it then sets its column's scale alone."""
WIDE, GROSS_IF_WIDE = 100, 200
FEW_CODES, MOST_CODED_COLUMNS = range(3, 7), 20
"""More columns than this on a few whole numbers are the items of a scale, or genotypes."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """The numeric features that the file itself holds."""

    values: Floats
    places: Labels
    """Each one's column in the dataset's matrix."""
    profile: pd.DataFrame

    def names(self, chosen: Labels | pd.Series) -> list[str]:
        return self.profile.index[np.asarray(chosen)].tolist()


def numbers_of(dataset: Dataset) -> Numbers:
    names, places = dataset.origins[: dataset.numeric.shape[1]], dataset.given_numbers
    values = dataset.numeric if len(places) == len(names) else dataset.numeric[:, places]
    return Numbers(values, places, oddities.profile(values).set_axis(names[places].tolist()))


def disguised_cells(study: Study, numbers: Numbers) -> tuple[Issue | None, Labels]:
    """Also returns which of the numbers they are."""
    codes, has_zeros = numbers.profile["code"].to_numpy(), oddities.disguised_zeros(numbers.profile)
    is_disguised = (numbers.values == codes) | ((numbers.values == 0) & has_zeros)
    if not is_disguised.any():
        return None, is_disguised
    spelled = [number(code, 0).replace(",", "") for code in np.unique(codes[~np.isnan(codes)])]
    what = listed((["zeros"] if has_zeros.any() else []) + spelled, 4)
    columns, cells = numbers.names(is_disguised.any(axis=0)), int(is_disguised.sum())

    # The user's own model may not take missing values.
    small, model = study.for_comparisons(), study.built_in_model
    blanked = study.dataset.matrix.copy()
    rows, places = np.nonzero(is_disguised)
    blanked[rows, numbers.places[places]] = np.nan
    before, after = map(small.score, small.predict(model, Trial(model, small.design.splits, blanked)))
    first = int(is_disguised.any(axis=0).argmax())
    example = f"{columns[0]}={0 if has_zeros[first] else int(codes[first])}"
    issue = Issue(
        "possible missing values in disguise",
        f"{capitalised(counted(cells, 'cell'))} may stand for missing "
        f"values{' or a cap' if (codes > 0).any() else ''}: {what}, far from the other values of "
        f"{listed(map(quoted, columns), 5)}.",
        columns,
        cells,
        warns=True,
        advice=f"If they mean “not measured”, declare them for each column (--missing '{example}') and say so in the "
        "paper.",
        detail=f"Read as missing, they give {model.name} {study.metric.label} {after.text()}, against {before.text()} "
        f"as they stand.{small.reduction(study)}",
        measures={"as_missing": after},
    )
    return issue, is_disguised


def outliers(dataset: Dataset, numbers: Numbers, is_disguised: Labels) -> Issue | None:
    # Among thousands of columns some have a long tail by chance.
    is_wide = len(numbers.profile) > WIDE
    chosen = np.flatnonzero(numbers.profile["reach"] > (GROSS_IF_WIDE if is_wide else oddities.OUTLYING))
    profile, values = numbers.profile.iloc[chosen], numbers.values[:, chosen]
    is_outlier = (values < profile["floor"].to_numpy()) | (values > profile["ceiling"].to_numpy())
    is_outlier &= ~is_disguised[:, chosen]
    if not is_outlier.any():
        return None
    reach = profile["reach"].iloc[np.flatnonzero(is_outlier.any(axis=0))].sort_values(ascending=False, kind="stable")
    rows, cells = dataset.positions[is_outlier.any(axis=1)], int(is_outlier.sum())
    return Issue(
        "gross outliers",
        f"{capitalised(counted(cells, 'value'))} in row{'s' if len(rows) > 1 else ''} {listed(map(str, rows), 5)} "
        f"{'lies' if cells == 1 else 'lie'} far outside the rest of {listed(map(quoted, reach.index), 3)}, by up to "
        f"{reach.iloc[0]:,.0f} times their range.",
        reach.index.tolist(),
        cells,
        warns=bool(reach.iloc[0] >= GROSS),
        advice="Check the outlying values against their source: one such value can set a column’s whole scale.",
    )


def redundant_columns(dataset: Dataset, numbers: Numbers) -> Issue | None:
    idle = [name for name, reason in dataset.excluded.items() if reason in ("constant", "empty")]
    copies = numbers.names(numbers.profile["fingerprint"].duplicated())
    parts = {
        f"{counted(len(copies), 'column')} {'repeats' if len(copies) == 1 else 'repeat'} another": copies,
        f"{counted(len(idle), 'constant or empty column')} {'is' if len(idle) == 1 else 'are'} left out": idle,
    }
    kind = listed((["repeated"] if copies else []) + (["constant"] if idle else [])) + " columns"
    sentence = listed(part for part, columns in parts.items() if columns) + "."
    measures = {"repeated_columns": Measure(len(copies)), "constant_columns": Measure(len(idle))}
    return Issue(kind, sentence, copies + idle, measures=measures) if copies or idle else None


def coded_columns(study: Study, numbers: Numbers) -> Issue | None:
    ordered = {given.partition("=")[0] for given in study.settings.ordinal}
    is_coded = numbers.profile["is_whole"] & numbers.profile["distinct"].isin(FEW_CODES)
    columns = [name for name in numbers.names(is_coded) if name not in ordered]
    if not 0 < len(columns) <= MOST_CODED_COLUMNS:
        return None
    return Issue(
        "a few whole numbers, which may be categories",
        f"A few whole numbers are read as quantities in {listed(map(quoted, columns), 4)}.",
        columns,
        advice="If a column’s numbers are codes with no order, name it with --categorical.",
    )
