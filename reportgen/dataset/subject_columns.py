"""Finding the column that names the subjects from its values, whatever it is called."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances

from reportgen.arrays import Integers
from reportgen.dataset.artefacts import holds_structures
from reportgen.dataset.identifier_cells import placeholders
from reportgen.dataset.likeness import MOST_COLUMNS, SURELY, Groups, ordered_codes
from reportgen.dataset.numbering import is_code, is_dense, is_long_code, is_whole
from reportgen.dataset.targets.target import Target
from reportgen.io import column_names as names

FEWEST_VALUES = 8  # Judgement: fewer are more likely sites or arms of the study.
MANY_VALUES = 20  # Judgement: more than a category usually has.
FEWEST_SMALL = 12  # Judgement: the fewest groups whose small size is evidence of subjects.
FEW_ROWS_EACH = 20  # Judgement: a site or a category usually holds more rows than this.
FEWEST_SHARING = 0.3  # Judgement: of the rows; a fine measurement repeats in a few by chance.
FEWEST_FILLED = 0.7  # Judgement: of the rows; a column with more blanks describes only some of them.
LARGEST_SHARE = 0.25  # Judgement: of the rows; no subject holds more, but a common category or a count of 0 does.
FEWEST_TRAITS = 2  # Judgement: a site may fix one other column, such as its region.
FAINTLY = 0.03  # Judgement: so small a gap leaks where there are many features and a subject keeps its outcome.
UNEVEN = 4  # Judgement: the commonest value of a measurement or a category has over this many times the mean rows.
MOST_SINGLE = 0.35  # Judgement: and more than this share of its values occur once.
LONGEST_PANEL = 3  # Judgement: in occasions for each subject that it has.
FEWEST_PER_BATCH = 5  # Judgement: numbers that restart in each batch run at least this far.
MOST_CANDIDATES = 60  # Budget.
ROWS_SCREENED = 1_000  # Budget.


@dataclass(frozen=True)
class SubjectSearch:
    found: str | None = None
    holders: list[str] = field(default_factory=list)  # Wider groups: a patient holds samples, and a family patients.
    doubtful: list[str] = field(default_factory=list)  # Their rows are alike, but they may be sites or categories.


def search(candidates: pd.DataFrame, features: pd.DataFrame, batches: pd.DataFrame, target: Target) -> SubjectSearch:
    outcome, classes = target.columns, target.strata
    some = features.iloc[:, :: 1 + features.shape[1] // MOST_COLUMNS]
    gaps: dict[str, float] = {}
    doubtful: list[str] = []
    for name in _screened(candidates, features):
        column = candidates[name]
        if not _may_be_codes(column):
            continue
        column = column.mask(column.isin(placeholders(column)))
        for is_by_batch, codes in enumerate(_readings(column, batches)):
            if not _may_be_subjects(codes):
                continue
            groups = Groups.of(codes, some.drop(columns=name, errors="ignore"), outcome, classes)
            # The treatments within a site differ in outcome, so there the features must be alike.
            if _are_subjects(groups, codes, column) and (groups.likeness.is_clear or not is_by_batch):
                gaps[name] = max(groups.likeness.gap, groups.likeness_in_panel.gap)
                break
            is_alike = groups.likeness.is_likely or groups.likeness_in_panel.is_clear
            if is_alike and not is_by_batch and (column.dtype.kind == "O" or _is_numbered(column) or _is_even(codes)):
                doubtful.append(name)
    if not gaps:
        return SubjectSearch(doubtful=doubtful)
    # A trait of the subjects, such as a baseline score, is alike too, but takes fewer values than there are subjects.
    best = candidates[max(gaps, key=gaps.__getitem__)]
    finer = [candidates[name] for name in gaps if _holds(best, candidates[name])]
    found = max(finer, key=lambda column: (column.nunique(), -_spread(column)))
    # A wider group, unlike a trait, still makes rows alike when each subject has only one.
    each = np.flatnonzero(~found.duplicated())
    holders = []
    for name in gaps:
        column, others = candidates[name].iloc[each], some.drop(columns=list(gaps), errors="ignore").iloc[each]
        if _holds(candidates[name], found) and _may_be_subjects(codes := ordered_codes(column)):
            groups = Groups.of(codes, others, outcome[each], classes[each])
            holders += [name] if groups.likeness.is_clear and _are_subjects(groups, codes, column) else []
    return SubjectSearch(str(found.name), holders)


def _holds(outer: pd.Series, inner: pd.Series) -> bool:
    return bool(outer.groupby(inner, observed=True).nunique().max() <= 1)


def are_many_and_small(count: int, rows: int) -> bool:
    """Sites and categories are fewer than the rows that each holds, or not many more."""
    return count >= FEWEST_SMALL and rows / count <= min(count / 2, FEW_ROWS_EACH)


def _are_subjects(groups: Groups, codes: Integers, column: pd.Series) -> bool:
    """Sites, categories and prices make rows alike too. Subjects also show it in their layout."""
    name, sizes, likeness = str(column.name), np.bincount(codes[codes >= 0]), groups.likeness
    are_words = _holds_words(column)
    if names.names_measure(name) or names.names_category(name) or (are_words and len(sizes) <= MANY_VALUES):
        return False
    are_small = are_many_and_small(len(sizes), int(sizes.sum()))
    is_regular = _is_numbered(column) or _is_even(codes)
    # A few sites that each number their patients from 1 are laid out as a panel is.
    if is_regular and groups.likeness_in_panel.is_likely and sizes.mean() <= LONGEST_PANEL * len(sizes):
        return True
    if groups.keeps_outcome:
        # No measurement fixes the outcome at each of its values and yet says nothing of it at the next.
        is_arbitrary = _is_numbered(column) and are_small and groups.likeness_in_outcome.is_clear
        return is_arbitrary or (likeness.gap >= FAINTLY and likeness.z >= SURELY)
    if groups.traits >= FEWEST_TRAITS:
        return is_regular and likeness.is_likely
    return is_regular and likeness.is_clear and not are_words and are_small


def _may_be_codes(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return is_whole(column) and is_code(column)
    return not holds_structures(column)


def _is_numbered(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and (is_dense(column) or is_long_code(column))


def _is_even(codes: Integers) -> bool:
    """Whether few values are rare and none is common, as they would be in a measurement or a category."""
    sizes = np.bincount(codes[codes >= 0])
    return bool(np.mean(sizes == 1) <= MOST_SINGLE and sizes.max() <= UNEVEN * sizes.mean())


def _readings(column: pd.Series, batches: pd.DataFrame) -> list[Integers]:
    """Its values as they are, and as numbered afresh in each batch."""
    codes = ordered_codes(column)
    if codes.max() + 1 < FEWEST_PER_BATCH:
        return []
    within = (np.where(codes < 0, np.nan, ordered_codes(batch) * len(codes) + codes) for _, batch in batches.items())
    return [codes, *(pd.factorize(both, sort=True)[0] for both in within)]


def _may_be_subjects(codes: Integers) -> bool:
    sizes = np.bincount(codes[codes >= 0])
    shared = sizes[sizes > 1]
    is_spread = len(shared) >= FEWEST_VALUES and shared.max() <= LARGEST_SHARE * sizes.sum()
    is_filled = sizes.sum() >= FEWEST_FILLED * len(codes)
    return bool(is_spread and is_filled and shared.sum() >= FEWEST_SHARING * len(codes))


def _holds_words(column: pd.Series) -> bool:
    """As a category does. A code has a digit in it."""
    values = pd.Series(column.dropna().unique()[:ROWS_SCREENED]).astype(str)
    return bool(values.str.contains(r"\d").mean() < 0.5)


def _spread(column: pd.Series) -> float:
    """Of two columns that match one to one, the identifier is the text, or else the one with fewer gaps."""
    return float(column.max()) - float(column.min()) if pd.api.types.is_numeric_dtype(column) else 0


def _screened(candidates: pd.DataFrame, features: pd.DataFrame) -> list[str]:
    """Of a wide table, the columns in which a row most often agrees with its most similar row, beyond chance."""
    if candidates.shape[1] <= MOST_CANDIDATES:
        return candidates.columns.tolist()
    random = np.random.default_rng(0)
    rows = np.sort(random.permutation(len(candidates))[:ROWS_SCREENED])
    part = features.iloc[:, random.permutation(features.shape[1])[: 3 * MOST_COLUMNS]].iloc[rows]
    ranks = part.apply(ordered_codes).rank(pct=True).assign(**{"": 0})
    nearest = (pairwise_distances(ranks.to_numpy()) + np.diag(np.full(len(rows), np.inf))).argmin(axis=1)
    numbers = candidates.select_dtypes("number")
    excess = []
    for columns, kind in ((numbers, float), (candidates.drop(columns=numbers.columns), object)):
        cells = columns.iloc[rows].to_numpy(dtype=kind, na_value=np.nan)
        agreed, chance = ((cells == cells[other]).mean(axis=0) for other in (nearest, random.permutation(nearest)))
        excess.append(pd.Series(np.where(chance < LARGEST_SHARE, agreed - chance, -1), columns.columns))
    return pd.concat(excess).nlargest(MOST_CANDIDATES).index.tolist()
