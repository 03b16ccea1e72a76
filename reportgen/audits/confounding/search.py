"""Finding sites and periods that no one named, by their values."""

from collections import Counter

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.audits.confounding.batch_effect import Batching
from reportgen.audits.confounding.signs import LEVEL, Sampled, Signs
from reportgen.dataset.dates import DATE as DATE_PATTERN
from reportgen.dataset.dates import as_dates, holds_dates
from reportgen.dataset.given_roles import DROPPED, GROUP, SPLIT, TIME
from reportgen.dataset.levels import Levels
from reportgen.dataset.roles import DATE
from reportgen.engine.study import Study
from reportgen.errors import InputError

MOST_SCANNED = 40  # Budget.
MOST_PRICED = 3  # Budget.
MOST_LEVELS = 100  # Budget.
MOST_CODES = 12  # Judgement: whole numbers with more values than this are usually a measurement.
ROWS_PER_LEVEL = 8  # Judgement: a site has at least so many units on average.
MOSTLY = 0.9  # Judgement: a site or date is known for this share of rows, and no one site holds more.
PERIODS = (3, 10)  # Judgement: the fewest and the most.
UNITS_PER_PERIOD = 20  # Judgement.


def unnamed(study: Study) -> list[Batching]:
    sample, dataset = Sampled(study), study.dataset
    left_out = [name for name, why in dataset.excluded.items() if why not in (GROUP, SPLIT, TIME)]
    left_out = [name for name in left_out if name not in dataset.batches]
    dates = [name for name in left_out if _is_date(study, name)]
    dated = [signs for name in dates[:MOST_SCANNED] if (signs := _by_period(sample, name)) and signs.link <= LEVEL]
    columns = _with_levels(sample, [name for name in left_out if name not in dates])
    sites = [signs for name in columns if _is_site(signs := Signs(sample, name, _codes(sample, name)))]
    found = []
    for signs in sorted([*sites, *dated], key=lambda signs: (not signs.is_in_blocks, signs.link))[:MOST_PRICED]:
        column, said = dataset.table[signs.name], tuple(signs.in_words())
        if signs in sites:
            levels = Levels.of(column, study.design.units)
            is_merged, is_likely = signs.is_in_blocks, signs.is_in_blocks or signs.has_gaps
            found.append(Batching(levels, "level", "levels", "a site or batch", said, is_merged, is_likely))
        elif (periods := _periods(column, len(sample.rows))) is not None:
            levels = Levels.of(periods, study.design.units)
            found.append(
                Batching(levels, "period", "periods", "the date on which samples were collected or measured", said)
            )
    return found


def _is_site(signs: Signs) -> bool:
    """Outside blocks, a numeric feature with many values, or one among many like it, is a measurement or a rating."""
    sample, levels = signs.sample, signs.codes.max() + 1
    is_number = signs.name in sample.study.dataset.features and signs.name not in sample.study.dataset.levels
    is_measured = is_number and (levels > MOST_CODES or (levels > 2 and sample.is_mostly_whole))
    return (signs.is_in_blocks or not is_measured) and signs.suggest_a_site


def _is_date(study: Study, name: str) -> bool:
    why = study.dataset.excluded[name]
    return why == DATE or (why == DROPPED and holds_dates(study.dataset.table[name]))


def _by_period(sample: Sampled, name: str) -> Signs | None:
    periods = _periods(sample.study.dataset.table[name].iloc[sample.rows], len(sample.rows))
    return None if periods is None else Signs(sample, name, pd.factorize(periods)[0])


def _periods(column: pd.Series, units: int) -> pd.Series | None:
    """Equal shares of the rows, in order of date. None if the dates cannot be read."""
    if not pd.api.types.is_numeric_dtype(column) and column.dtype.kind != "M":
        text = column.astype(str)
        try:
            column = as_dates(text.where(text.isin(list(filter(DATE_PATTERN.fullmatch, text.dropna().unique())))))
        except InputError:
            return None
    # A date that many rows lack is that of an event, such as death, and not of collection.
    if column.notna().mean() < MOSTLY or column.nunique() < 2:
        return None
    count = int(np.clip(units // UNITS_PER_PERIOD, *PERIODS))
    return (column.rank() - 1) * count // column.count()


def _codes(sample: Sampled, name: str) -> Integers:
    return pd.factorize(sample.study.dataset.table[name].iloc[sample.rows])[0]


def _with_levels(sample: Sampled, left_out: list[str]) -> list[str]:
    """The columns that could name sites: those with a few levels, in words or whole numbers."""
    dataset = sample.study.dataset
    most = min(MOST_LEVELS, len(sample.rows) // ROWS_PER_LEVEL)
    values = np.sort(dataset.numeric[sample.rows], axis=0)
    counts = 1 + np.count_nonzero(np.diff(values, axis=0) > 0, axis=0)
    coded = np.flatnonzero(counts <= most)
    coded = coded[~(np.floor(values[:, coded]) < values[:, coded]).any(axis=0)]
    sizes = dict(zip(dataset.origins[coded], counts[coded].tolist(), strict=True))
    sizes |= {name: -len(levels) for name, levels in dataset.levels.items()}
    # Among thousands of genotypes or counts, a site is the column unlike the others, and is filed at one end.
    alike, places = Counter(sizes.values()), {name: place for place, name in enumerate(dataset.table.columns.tolist())}
    features = [name for name in sizes if name in places and name not in dataset.batches]
    features.sort(key=lambda name: (alike[sizes[name]], min(places[name], len(places) - 1 - places[name])))
    varied = [name for name in left_out if dataset.excluded[name] not in ("constant", "empty")]

    def may_be_sites(codes: Integers) -> bool:
        shares = np.bincount(codes[codes >= 0]) / len(codes)
        return 1 < len(shares) <= most and shares.max() <= MOSTLY <= shares.sum()

    return [name for name in [*varied[:MOST_SCANNED], *features[:MOST_SCANNED]] if may_be_sites(_codes(sample, name))]
