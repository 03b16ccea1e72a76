"""Finding the rows that come from one subject."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from reportgen.arrays import Integers, Random
from reportgen.dataset.dataset import Dataset
from reportgen.dependence.identifier_stems import stems_of
from reportgen.dependence.intraclass import FEWEST_STEMS, are_alike
from reportgen.dependence.links import codes_of, first_alike, firsts_of, joined, links_within, nests
from reportgen.dependence.site_numbering import within_sites
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.results import listed, quoted


@dataclass(frozen=True)
class Subjects:
    codes: Integers
    column: str
    source: str  # Where they were found, to end the phrase 'the rows come from 32 subjects, …'.

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def noun(self) -> str:
        if names.names_subject(self.column):
            return next((word for word in names.words(self.column) if word in ("patient", "participant")), "subject")
        return "subject" if names.names_record(self.column) else "group"


def find_subjects(dataset: Dataset, classes: Integers, seed: int) -> Subjects | None:
    """The user's group column, else a repeated identifier, else a stem that identifiers share."""
    random = np.random.default_rng(seed)
    columns, rows = [column for _, column in dataset.identifiers.items()], np.arange(len(classes))
    candidates = [found for found in map(_by_value, columns) if found.count < len(classes)]
    candidates = [_by_site(found, dataset) for found in candidates]
    people = [found for found in candidates if _is_person(found.column, dataset)]
    if dataset.group is not None:
        named = _by_value(dataset.group)
        if named.count < len(classes) and (restarted := within_sites(named.codes, dataset, only_batches=True)):
            doubt = f"though its numbers seem to restart in each {quoted(restarted[1])}"
            named = replace(named, source=f"{named.source}, {doubt}")
        return reduce(_joined, people, named)
    if people:
        # Whatever else holds them whole, as a ward does, counts if different people in it are alike.
        widest = _coarsest(people)
        each = firsts_of(widest.codes, np.argsort(dataset.ranks))
        holders = [found for found in candidates if FEWEST_STEMS <= found.count < widest.count]
        holders = [found for found in holders if nests(widest.codes, found.codes)]
        alike = [found for found in holders if are_alike(dataset, each, found.codes[each], random)]
        return min([widest, *alike], key=lambda found: found.count)
    repeated = [
        found
        for found in candidates
        if _is_named_as_identifier(found.column) or are_alike(dataset, rows, found.codes, random)
    ]
    if any(names.names_subject(str(column.name)) and column.dtype.kind in "iuf" for column in columns):
        return _coarsest(repeated) if repeated else None
    stems = [found for column in columns if (found := _by_stem(column, dataset, random))]
    return _coarsest(stems + repeated) if stems or repeated else None


def _is_person(name: str, dataset: Dataset) -> bool:
    return name == dataset.subject_column or names.names_subject(name) or names.may_name_subject(name)


def _by_site(found: Subjects, dataset: Dataset) -> Subjects:
    # Numbers whose rows were found alike throughout the table are parted only by what is known to be a site.
    if (restarted := within_sites(found.codes, dataset, only_batches=found.column == dataset.subject_column)) is None:
        return found
    codes, site = restarted
    return replace(found, codes=codes, source=f"{found.source}, whose numbers restart in each {quoted(site)}")


def _joined(named: Subjects, people: Subjects) -> Subjects:
    """The user's groups, merged where one person is in several."""
    if nests(people.codes, named.codes):
        return named
    codes = joined(named.codes, links_within(first_alike(people.codes)))
    merged = Subjects(codes, named.column, f"{named.source} and joined where they share a {quoted(people.column)}")
    if merged.count < min(named.count, people.count) / 2:
        raise InputError(
            f"'{people.column}' repeats across the groups of '{named.column}', so its rows would be on both sides of a "
            f"split. Give --group '{people.column}' --batch '{named.column}', or --drop '{people.column}' to ignore it."
        )
    return merged


def _is_named_as_identifier(name: str) -> bool:
    is_nameless = name.isdigit()
    return is_nameless or names.names_subject(name) or names.names_record(name) or names.ends_in_id(name)


def _by_value(column: pd.Series) -> Subjects:
    return Subjects(codes_of(column), str(column.name), f"named in {quoted(column.name)}")


def _coarsest(candidates: list[Subjects]) -> Subjects:
    widest = min(candidates, key=lambda found: found.count)
    if not all(nests(found.codes, widest.codes) for found in candidates):
        columns = listed(dict.fromkeys(f"'{found.column}'" for found in candidates))
        raise InputError(
            f"Rows repeat in {columns}, in different ways. Choose one with --group, name two with --pair, or give "
            "--group none."
        )
    return widest


def _by_stem(column: pd.Series, dataset: Dataset, random: Random) -> Subjects | None:
    if (stems := stems_of(column, dataset, random)) is None:
        return None
    found = Subjects(codes_of(stems), str(column.name), f"identified by a shared part of {quoted(column.name)}")
    return found if found.count < len(column) else None
