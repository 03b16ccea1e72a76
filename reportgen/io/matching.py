"""Which identifier on one side stands for which on the other, where a tool has respelled them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.arrays import Integers
from reportgen.errors import InputError
from reportgen.io.cells import as_text

MOST_PARTS = 40  # Budget: a name with more words than this is prose.


def same_rows(own: pd.Series, other: pd.Series) -> Integers:
    """The place in `other` of each of `own`, or -1."""
    left, right = as_text(own), as_text(other)
    if (own.dtype.kind == "O") != (other.dtype.kind == "O"):
        # A spreadsheet has taken the zeros off one side's 007, which is safe to undo if no two then coincide.
        bare = [side.astype(object).replace(r"^0+(?=\d+$)", "", regex=True) for side in (left, right)]
        if [side.nunique() for side in bare] == [left.nunique(), right.nunique()]:
            left, right = bare
    places = pd.Series(range(len(right)), index=right.astype(object))[right.notna().to_numpy()]
    return left.astype(object).map(places[~places.index.duplicated()]).fillna(-1).to_numpy(dtype=int)


def renamed_rows(own: pd.Series, other: pd.Series) -> Integers:
    """The same, where R may have renamed either side."""
    left, right = _distinct(own), _distinct(other)
    left, right = left - right, right - left
    pairs = {name: plain for name, plain in _spellings(right).items() if name in left}
    pairs |= {plain: name for name, plain in _spellings(left).items() if name in right}
    rows = same_rows(own, other)
    return np.where(rows < 0, _paired(own, other, pairs), rows) if pairs else rows


def affixed_rows(own: pd.Series, other: pd.Series) -> Integers:
    """The same, where one side has the other's identifiers between a prefix and a suffix that never vary."""
    left, right = _distinct(own), _distinct(other)
    pairs = _within(left, right) or {name: longer for longer, name in _within(right, left).items()}
    return _paired(own, other, pairs)


def _distinct(column: pd.Series) -> set[str]:
    return set(as_text(column).dropna().tolist())


def _paired(own: pd.Series, other: pd.Series, pairs: dict[str, str]) -> Integers:
    """Two identifiers that lead to one are left unmatched."""
    uses = Counter(pairs.values())
    respelled = as_text(own).astype(object).map({name: to for name, to in pairs.items() if uses[to] == 1})
    return same_rows(respelled.astype(object), as_text(other).astype(object))


def _spellings(names: set[str]) -> dict[str, str]:
    """Each name, under what make.names makes of it, alone or inside another. Those that then coincide are left out."""
    found = defaultdict(set)
    for name in names:
        dotted = re.sub(r"[^\w.]", ".", name)
        for spelling in (name, dotted, dotted if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{dotted}"):
            found[spelling].add(name)
    return {spelling: min(origins) for spelling, origins in found.items() if len(origins) == 1}


def _within(longer: set[str], names: set[str]) -> dict[str, str]:
    spellings = _spellings(names)
    by_affixes: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for whole in sorted(longer):
        for start, end in _spans(whole):
            if whole[start:end] in spellings:
                by_affixes[whole[:start], whole[end:]][whole] = spellings[whole[start:end]]
    best, *others = sorted(by_affixes.values(), key=len, reverse=True) or [{}]
    if len(best) < 2:
        return {}
    for pairs in others:
        # Two kinds of measurement of each sample, or replicates: to take the commoner would be a guess.
        if rivals := [whole for whole in pairs if whole not in best or len(pairs) == len(best)]:
            raise InputError(
                f"The identifiers match only as parts of longer names, and in several ways: '{best[min(best)]}' in "
                f"'{min(best)}', but '{pairs[rivals[0]]}' in '{rivals[0]}'. Write them in full in both tables."
            )
    return best


def _spans(name: str) -> Iterator[tuple[int, int]]:
    """Each run of whole words, so that S1 is not found in S10."""
    parts = [match.span() for match in re.finditer(r"[^\W_]+", name)]
    if len(parts) <= MOST_PARTS:
        yield from ((start, end) for place, (start, _) in enumerate(parts) for _, end in parts[place:])
