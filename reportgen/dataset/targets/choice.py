"""Which column is the outcome, where the user has not said. Where another is as likely, the run stops."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd
from scipy.stats.contingency import association

from reportgen.dataset.given_roles import marks_a_split
from reportgen.dataset.numbering import is_serial, is_whole
from reportgen.dataset.targets.reading import FEW_CLASSES
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.results import listed, quoted

COLUMNS_READ = 100  # Budget.
SHORTEST_SERIES = 3  # Judgement: so many names that differ only in a number are a set of features.
SAME_THING = 0.8  # Judgement: with this Cramér's V, two columns are forms of one outcome.


def infer_target(table: pd.DataFrame, metadata: Sequence[str] = (), is_binary: bool = False) -> tuple[str, str]:
    """The target's name, and a note that says why. `is_binary` if an option shows that it has two classes."""
    columns = table.columns.tolist()
    own = table.columns.drop(list(metadata)).tolist()
    candidates = _candidates(table, list(dict.fromkeys(own[:COLUMNS_READ] + own[-COLUMNS_READ:])))
    described = _candidates(table, [name for name in metadata if not names.is_unnamed(name)])
    # Age and sex describe the samples of nearly every study, so they are no rivals to a named disease or event.
    if any(names.names_event(word) for name in described if _holds_classes(table[name]) for word in names.words(name)):
        described = [name for name in described if not (names.names_trait(name) or names.words(name) == ["age"])]
    classes = [name for name in candidates + described if _holds_classes(table[name])]

    named = list(filter(names.names_outcome, columns))
    # A constant is no target. If nothing else is named or described, it is the one that the user has to hear about.
    varying = [name for name in named if table[name].nunique() > 1]
    named = varying if varying or described else named[:1]
    # Beside x, y is a coordinate, unless it ends the table and nothing else is named as the outcome.
    if {"x", "X"} & set(columns) and (len(named) > 1 or named != columns[-1:]):
        named = [name for name in named if name.lower() != "y"]
    if len(named) == 1 and varying and not names.declares_target(named[0]) and named != columns[-1:]:
        named += _rivals(table, named[0], classes, candidates[-1:] + described[-1:])
    if len(named) > 1:
        raise InputError(f"Several columns could be the outcome: {_options(named)}. Choose one with --target.")
    if named:
        return named[0], f"The target is {quoted(named[0])}, going by its name (--target)."

    plausible = _plausible([name for name in classes if name in candidates], own)
    last = [name for name in plausible[-1:] if name == candidates[-1]]
    # Where most columns have a few values, as genotypes do, the last is no rival to the metadata.
    if len(described) == 1 and (not last or len(plausible) > len(candidates) / 2):
        return described[0], f"The target is {quoted(described[0])}, the metadata’s only outcome (--target)."
    if last and not described and _stands_out(table, last[0], plausible, candidates[0]):
        return last[0], f"The target is {quoted(last[0])}, the last column (--target)."
    two_valued = [name for name in dict.fromkeys(plausible + described) if is_binary and table[name].nunique() == 2]
    if len(two_valued) == 1:
        return two_valued[0], f"The target is {quoted(two_valued[0])}, the only outcome with two classes (--target)."
    # A first column of classes may as well be the sex, unless the file is sorted by it or holds nothing else.
    is_headless = classes == ["1"] and columns[:2] == ["1", "2"] and not described
    if is_headless and (candidates == classes or pd.Index(pd.factorize(table["1"])[0]).is_monotonic_increasing):
        return "1", f"The target is {quoted(1)}, the only column with a few classes (--target)."

    options = ([name for name in described if name in classes] or described) + last
    options = options if described else (plausible or classes) + candidates[-1:]
    likeliest_first = sorted(dict.fromkeys(options), key=lambda name: (not names.names_event(name), name not in last))
    hint = f"; it may be {_options(likeliest_first)}" if options else ""
    elsewhere = " If the labels are in another file, give --metadata (and --transpose if samples are columns)."
    message = f"Cannot tell which column to predict. Name it with --target{hint}."
    raise InputError(message if classes or metadata else message + elsewhere)


def _candidates(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The columns that vary and have no other role."""

    def is_free(column: pd.Series) -> bool:
        if column.dtype.kind == "f" and not is_whole(column):
            return bool(column.min() < column.max())
        levels = column.nunique()
        if column.dtype.kind == "O":
            return 1 < levels <= max(FEW_CLASSES, len(column) / 2) and not marks_a_split(column)
        return levels > 1 and not (levels == len(column) and is_whole(column) and is_serial(column))

    return [name for name in columns if (names.is_unnamed(name) or not names.is_telling(name)) and is_free(table[name])]


def _holds_classes(column: pd.Series) -> bool:
    """A measurement that is nearly always 0 has few values too, but they are fractions."""
    return (column.dtype.kind != "f" or is_whole(column)) and column.nunique() <= FEW_CLASSES


def _plausible(classes: list[str], columns: list[str]) -> list[str]:
    """Without what describes a person, and without the members of a series such as snp1, snp2, snp3."""
    stems = {name: re.sub(r"\d+", "#", name) if not name.isdigit() else name for name in columns}
    sizes = Counter(stems.values())
    return [name for name in classes if sizes[stems[name]] < SHORTEST_SERIES and not names.names_trait(name)]


def _rivals(table: pd.DataFrame, named: str, classes: list[str], last: list[str]) -> list[str]:
    """A 'response' or a 'status' may be a feature, of an outcome that is an event or that ends the table."""

    def is_another_form(name: str) -> bool:
        counts = pd.crosstab(table[named], table[name]).to_numpy()
        return min(counts.shape) > 1 and association(counts) >= SAME_THING

    others = [name for name in classes if name != named]
    comparable = last if _holds_classes(table[named]) else []
    is_coarser = [name for name in others if comparable and _merges_classes(table[named], table[name])]
    return [
        name
        for name in others
        if names.names_event(name) or name in is_coarser or (name in comparable and is_another_form(name))
    ]


def _merges_classes(fine: pd.Series, coarse: pd.Series) -> bool:
    return coarse.nunique() < fine.nunique() and bool(coarse.groupby(fine, observed=True).nunique().max() == 1)


def _stands_out(table: pd.DataFrame, last: str, plausible: list[str], first: str) -> bool:
    """Whether the last column is likelier than any other that holds classes."""
    rivals = plausible[:-1]
    if names.names_event(last):
        return not any(map(names.names_event, rivals))
    # Without a header the outcome is by custom the last column, or else the first.
    if last.isdigit():
        return first not in rivals or table[first].nunique() > 2 * table[last].nunique()
    return not rivals


def _options(columns: list[str]) -> str:
    return listed(f"'{name}'" for name in columns).replace("' and '", "' or '")
