"""Which columns are features, and why the others are not."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.dataset import artefacts, subject_columns
from reportgen.dataset.dates import holds_dates
from reportgen.dataset.given_roles import (
    BATCH,
    DROPPED,
    SPLIT,
    UNCHOSEN,
    given_features,
    given_reasons,
    marks_a_split,
    unchosen,
)
from reportgen.dataset.group_aliases import group_aliases
from reportgen.dataset.numbering import MOST_THINNED, is_serial
from reportgen.dataset.sequences import is_sequence
from reportgen.dataset.subject_columns import SubjectSearch
from reportgen.dataset.targets.target import Target
from reportgen.errors import InputError
from reportgen.io import column_names as names
from reportgen.io.cells import as_text
from reportgen.io.table import RawTable
from reportgen.results import listed, quoted
from reportgen.settings import Settings

FEWEST_SUBJECTS = 5  # Judgement: with fewer values, a column named 'patient' is a category.
FEWEST_CODES = 10  # Judgement: the same for a name that is less sure, such as treatment_id or family.
MANY_LEVELS = 20  # Judgement: more than a category usually has.
ROWS_PER_CATEGORY = 20  # Judgement: a coded category has at least this many rows to a value.
MOSTLY = 0.9  # Judgement: with this share of distinct values, an identifier names rows and not groups.
EARLIEST_SERIAL_DATE = 10_000  # Judgement: a spreadsheet's days, 20240131 and seconds all exceed this.
VALUES_READ = 1_000  # Budget.
SHORTEST_TELLING = 4  # Judgement: no shorter cell is a date, a sequence or the word 'test'.

IDENTIFIER, COUNTER, METADATA, PROCESSING = "identifier", "row counter", "metadata", "record of the processing"
SEQUENCE, DATE, FREE_TEXT, RANKS = "sequence", "date", "free text", "ranks"


@dataclass(frozen=True)
class Roles:
    excluded: dict[str, str]  # Every column that is not a feature, with the reason.
    sequences: list[str]  # The columns whose k-mers are features.
    subjects: SubjectSearch
    notes: list[str]

    def having(self, reason: str) -> list[str]:
        return [name for name, given in self.excluded.items() if given == reason]


def assign_roles(table: RawTable, target: Target, settings: Settings, filled: str | None) -> Roles:
    """The table holds every column but the target. `filled` is an identifier that was typed once for each subject."""
    frame, kept = table.frame, given_features(settings)
    # A dropped column is hidden from the model only: it can still name a subject or a batch.
    given = {name: reason for name, reason in given_reasons(settings).items() if reason != DROPPED}
    dropped = [name for name in settings.drop if name not in given]
    free = frame.drop(columns=[*given, *kept])
    inferred = _inferred_reasons(free, table.row_names, settings)
    constant = [name for name, reason in inferred.items() if reason == "constant"]
    inferred = dict.fromkeys(artefacts.processing_records(free, constant), PROCESSING) | inferred
    subjects = SubjectSearch(filled) if filled in free.columns else _subjects(frame, inferred, target, settings)
    inferred |= dict.fromkeys([subjects.found, *subjects.holders], IDENTIFIER) if subjects.found else {}
    for name in free.columns.intersection(table.metadata).difference(list(settings.feature)):
        if inferred.get(name) not in (BATCH, IDENTIFIER):
            inferred[name] = METADATA
    for name in dropped:
        is_named = names.is_telling(name) and inferred.get(name) in (BATCH, IDENTIFIER)
        inferred[name] = inferred[name] if is_named or name == subjects.found else DROPPED
    identifiers = [name for name, reason in inferred.items() if reason == IDENTIFIER]
    features = free.drop(columns=[*inferred, *settings.categorical], errors="ignore")
    for group in filter(frame.columns.__contains__, [*identifiers, *settings.pair, settings.group]):
        inferred |= dict.fromkeys(group_aliases(frame[group], features), f"another name for {group}")
    left_out = unchosen(free.columns, settings)
    inferred |= {name: UNCHOSEN for name in left_out if inferred.get(name, SEQUENCE) == SEQUENCE}

    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    unpaired = [name for name in settings.keep if name in text and name not in [*settings.pair, *settings.categorical]]
    found = [name for name, reason in inferred.items() if reason == SEQUENCE]
    found += [name for name in unpaired if name != settings.sequence and is_sequence(frame[name])]
    named = [settings.sequence] if settings.sequence else []
    if named and frame[named[0]].dtype.kind != "O":
        raise InputError(f"--sequence needs letters, but '{named[0]}' holds numbers.")

    reasons = {name: reason for name, reason in inferred.items() if reason != SEQUENCE} | given
    excluded = {name: reasons[name] for name in frame.columns.tolist() if name in reasons}
    molecules = [name for name in identifiers if artefacts.holds_structures(frame[name])]
    if molecules and len(excluded) == frame.shape[1] and not settings.has_predictions:
        raise InputError(
            f"No column is left to predict from: '{molecules[0]}' holds chemical structures. Add descriptors or "
            "fingerprints as columns, and a column of scaffolds to name with --group."
        )
    return Roles(excluded, named + found, subjects, _notes(inferred, named + found, molecules, subjects, settings))


def _subjects(frame: pd.DataFrame, inferred: dict[str, str], target: Target, settings: Settings) -> SubjectSearch:
    """They are sought by their values only where no option and no name has told them."""
    identifiers = [name for name, reason in inferred.items() if reason == IDENTIFIER]
    repeated = [name for name in identifiers if frame[name].nunique() < MOSTLY * frame[name].count()]
    if any(map(names.names_any_identifier, repeated)) or settings.group not in (None, "none") or settings.pair:
        return SubjectSearch()
    given = given_reasons(settings)
    features = frame.drop(columns=[*inferred, *given])
    others = [name for name in inferred if name not in identifiers]
    taken = [name for name, reason in given.items() if reason != DROPPED]
    candidates = frame.drop(
        columns=[*others, *taken, *given_features(settings), *settings.categorical], errors="ignore"
    )
    batches = frame[[name for name, reason in [*inferred.items(), *given.items()] if reason == BATCH]]
    found = subject_columns.search(candidates, features, batches, target)
    if found.found and any(map(names.names_subject, identifiers)):
        # Each row is named as a subject of its own, so this is something wider.
        found = SubjectSearch(doubtful=[found.found])
    # Too few to test, and under such a name they may be kinds of patient or donor.
    few = [name for name in features.columns.tolist() if "subj" in name.lower() and names.names_subject(name)]
    doubtful = [name for name in dict.fromkeys(few + found.doubtful) if name not in identifiers]
    return found if found.found else SubjectSearch(doubtful=doubtful)


def _notes(
    inferred: dict[str, str], sequences: list[str], molecules: list[str], subjects: SubjectSearch, settings: Settings
) -> list[str]:
    """Only what the list of excluded columns, with its reasons, does not say."""

    def some(columns: list[str]) -> str:
        return listed(map(quoted, columns), 4)

    def columns(wanted: str) -> str:
        return some([name for name, reason in inferred.items() if reason == wanted])

    markers = "" if settings.split else columns(SPLIT)
    notes = {
        "The split ignores the dates in {}; to train on the past, give --time.": "" if settings.time else columns(DATE),
        "{} marks rows as train or test, but all rows are cross-validated (--split).": markers,
        "Sequences in {} are turned into k-mer features (--sequence, --categorical).": listed(map(quoted, sequences)),
        "Left out, because they are named like a software version and so describe the processing: {} (--keep).": (
            columns(PROCESSING)
        ),
    }
    if settings.group is None:
        notes |= {
            "{} holds molecules. To test on new scaffolds, add them as a column (--group).": some(molecules),
            "The split ignores {}, whose values may stand for subjects (--group) or sites (--batch).": (
                some(subjects.doubtful)
            ),
        }
    return [note.format(which) for note, which in notes.items() if which]


def _inferred_reasons(frame: pd.DataFrame, row_names: list[str], settings: Settings) -> dict[str, str]:
    plain = _plainly_features(frame)
    reasons = {}
    for place, name in enumerate(frame.columns.tolist()):
        if name not in plain or place == 0 or name in row_names or names.is_telling(name) or names.may_end_in_id(name):
            reason = _reason(frame[name], is_first=place == 0, is_category=name in settings.categorical)
            reasons[name] = IDENTIFIER if name in row_names and reason in (None, SEQUENCE, FREE_TEXT) else reason
    # One shuffled run of 1 to n is an identifier; several are features that were turned into ranks.
    ranks = [name for name, reason in reasons.items() if reason == RANKS]
    reasons |= dict.fromkeys(ranks, COUNTER if len(ranks) == 1 else None)
    return {name: reason for name, reason in reasons.items() if reason}


def _plainly_features(frame: pd.DataFrame) -> set[str]:
    """Measurements and genotypes are set aside in bulk: a table may hold tens of thousands."""
    numeric = frame.select_dtypes(["number", "bool"])
    values = numeric.to_numpy(dtype=float, na_value=np.nan)
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    may_count_rows = (len(frame) - 1 <= highest - lowest) & (highest - lowest < MOST_THINNED * len(frame))
    first = np.sort(values[:VALUES_READ, may_count_rows], axis=0)
    may_count_rows[may_count_rows] = (np.diff(first, axis=0) >= 1).all(axis=0)
    plain = set(numeric.columns[(lowest < highest) & ~may_count_rows].tolist())
    text = frame.drop(columns=numeric.columns)
    if text.shape[1] > MANY_LEVELS:
        for name, cells in zip(text.columns.tolist(), text.to_numpy(dtype=object).T, strict=True):
            levels = {cell for cell in pd.unique(cells) if isinstance(cell, str)}
            if 1 < len(levels) <= min(MANY_LEVELS, len(cells) / 2) and max(map(len, levels)) < SHORTEST_TELLING:
                plain.add(name)
    return plain


def _reason(column: pd.Series, is_first: bool, is_category: bool) -> str | None:
    values = column.dropna()
    levels = values.nunique()
    if levels == 0:
        return "empty"
    # A column that is either ticked or blank says something.
    if levels == 1 and len(values) == len(column):
        return "constant"
    if is_category or pd.api.types.is_bool_dtype(values):
        return None
    name, is_numeric = str(column.name), pd.api.types.is_numeric_dtype(values)
    if is_numeric and names.names_date(name) and values.min() > EARLIEST_SERIAL_DATE:
        return DATE
    if is_numeric and (values % 1 != 0).any():
        is_repeated = names.names_subject(name) and FEWEST_SUBJECTS <= levels <= len(values) / 2
        return IDENTIFIER if is_repeated or (names.ends_in_id(name) and names.names_subject(name)) else None
    if names.may_name_subject(name) and _has_many_codes(values, levels):
        return IDENTIFIER
    if names.names_batch(name) and (levels <= len(values) / 2 or not is_numeric):
        return BATCH
    if holds_dates(values):
        return DATE
    if _is_named_identifier(values, levels):
        return IDENTIFIER
    return _reason_for_integers(values, levels, is_first) if is_numeric else _reason_for_text(as_text(values), levels)


def _has_many_codes(values: pd.Series, levels: int) -> bool:
    """Words under 'family' are a taxon's. A number that many rows share is a size."""
    return _are_numbered(values) and levels >= FEWEST_CODES and values.value_counts().max() <= len(values) / 8


def _are_numbered(values: pd.Series) -> bool:
    """A placeholder or two may be among them."""
    return bool(np.mean([bool(re.search(r"\d", str(value))) for value in values.unique()[:MANY_LEVELS]]) >= MOSTLY)


def _is_named_identifier(values: pd.Series, levels: int) -> bool:
    name = str(values.name)
    is_many = levels >= max(FEWEST_CODES, len(values) / ROWS_PER_CATEGORY)
    if not (names.names_subject(name) or names.names_record(name)):
        return is_many and names.ends_in_id(name)
    if names.ends_in_id(name):
        return levels > 2 or names.names_subject(name)
    if _are_numbered(values):
        return levels >= FEWEST_SUBJECTS or (values.dtype.kind == "O" and (levels > 2 or names.names_subject(name)))
    # A few words under 'specimen' or 'animal' are kinds: blood and urine, cat and dog.
    may_be_kinds = names.names_record(name) or "animal" in name.lower()
    return levels > min(MANY_LEVELS, len(values) / 5) if may_be_kinds else levels >= FEWEST_SUBJECTS


def _reason_for_integers(values: pd.Series, levels: int, is_first: bool) -> str | None:
    name, is_unique = str(values.name), levels == len(values) > FEWEST_SUBJECTS
    span = float(values.max()) - float(values.min()) + 1
    if names.is_unnamed(name) or names.names_counter(name):
        # Tables that were numbered and then joined repeat their numbers.
        return COUNTER if is_unique or (levels > len(values) / 3 and span == levels and values.min() <= 1) else None
    if (
        is_unique
        and (span == levels or (is_serial(values) and not names.names_measure(name)))
        and "rank" not in name.lower()
    ):
        return COUNTER if values.is_monotonic_increasing else RANKS
    if is_unique and names.may_be_row_names(name) and span <= MOST_THINNED * levels:
        return COUNTER
    if is_unique and names.may_end_in_id(name):
        return IDENTIFIER
    is_rising = is_unique and levels > MANY_LEVELS and values.is_monotonic_increasing
    looks_issued = levels > MOSTLY * len(values) and values.min() >= 10_000
    return IDENTIFIER if is_first and name.isdigit() and (looks_issued or is_rising) else None


def _reason_for_text(values: pd.Series, levels: int) -> str | None:
    if marks_a_split(values):
        return SPLIT
    if is_sequence(values):
        return SEQUENCE
    distinct = pd.Series(values.unique()[:VALUES_READ]).astype(str)
    if levels == len(values) > FEWEST_SUBJECTS or levels > max(MANY_LEVELS, len(values) / 2):
        return FREE_TEXT if distinct.str.count(" ").mean() >= 2 else IDENTIFIER
    if levels <= MANY_LEVELS or names.names_category(str(values.name)):
        return None
    # P001, P002, …: one prefix before a serial number.
    prefixes = distinct.str.extract(r"^([A-Za-z]+[-_ ]?)\d+$")[0]
    return IDENTIFIER if prefixes.notna().all() and prefixes.nunique() == 1 else None
