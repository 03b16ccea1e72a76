"""What a column's name says about its role."""

import re

TARGETS = {"target", "label", "labels", "y"}
OUTCOMES = TARGETS | {"class", "outcome", "diagnosis", "status", "response", "phenotype"}
OUTCOME_QUALIFIERS = {"variable", "var", "true", "binary", "name"}
EVENT = re.compile(r"event|death|dead|died|mortality|surviv\w+|relaps\w+|recur\w*|disease")
SEXES = {"sex", "gender", "male", "female"}
SPANS = {"time", "duration", "days", "weeks", "months", "years", "follow", "followup"}
ENDPOINTS = {"os", "dfs", "pfs", "rfs", "dss", "efs", "surv", "cens", "censor", "censored", "vital", "progression"}
JOINERS = {"to", "in", "of", "up", "last", "fu", "overall", "free"}
TRAITS = SEXES | {"race", "ethnicity"}
AT_BASELINE = {"at", "in", "is", "of", "baseline", "bl", "entry", "enrolment", "enrollment", "recruitment", "consent"}
AT_BASELINE |= {"diagnosis", "dx", "admission", "surgery", "visit", "scan", "collection", "sampling", "host", "birth"}
AT_BASELINE |= {"year", "years", "yr", "yrs", "y", "months", "days", "group", "band", "cat", "category", "m", "f"}
"""What may stand beside 'age' or 'sex'. An age at death or at onset follows from the outcome."""
MEASURES = {"age", "dose", "weight", "height", "price", "score", "count", "time", "day", "week", "month", "year"}

BATCHES = {"batch", "site", "plate", "centre", "center", "hospital", "scanner", "lab", "institution", "flowcell"}
BATCH_QUALIFIERS = {"study", "trial", "clinical", "medical", "recruitment", "recruiting", "assessment", "sequencing"}
"""A study site is a batch; a tumour site is a feature."""
PLACES = {"cohort", "dataset", "study", "source", "clinic", "ward", "practice", "run", "city", "town", "village"}
PLACES |= {"doctor", "physician", "surgeon", "operator", "technician"}
"""Often batches, though not often enough to be taken out of the features."""

SUBJECTS = {"patient", "subject", "subj", "participant", "person", "individual", "donor", "animal", "mouse", "rat"}
SUBJECTS |= {"volunteer", "respondent", "speaker", "proband"}
SUBJECT_CODES = {"pid", "eid", "rid", "ptid", "mrn", "usubjid", "patno", "seqn"}
SUBJECTS_WITH_ID = {"user", "customer", "client", "student", "child", "infant", "pat", "pt", "sub", "dog", "cow", "pig"}
"""Alone, these may be a count or a yes-or-no feature."""
KIN = {"family", "fam", "famid", "fid", "litter", "pedigree", "household", "sibship", "kindred"}
REGISTERS = {"hospital", "nhs", "study", "chart", "pt"}  # A hospital number is a patient's.

RECORDS = {"sample", "specimen", "record", "case", "encounter", "file", "image", "slide"}
IDENTIFIERS = {"id", "identifier", "uid", "uuid", "name", "barcode", "accession", "filename", "filepath"}
IDS = {"id", "ids", "identifier", "uid", "uuid", "barcode"}
NUMBERINGS = IDS | {"no", "nbr", "nr", "num", "number", "code", "name", "key", "tag"}
COUNTERS = {"index", "idx", "level 0", "row", "row number", "rownum", "rownames", "no", "nr", "s no", "sno", "sl no"}
"""What pandas, R and people call a column that numbers the rows."""

DATES = {"date", "datetime", "timestamp", "dob"}
CATEGORIES = {"type", "subtype", "serotype", "category", "icd", "diagnosis", "chr", "chrom", "chromosome", "region"}

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_JOINED_ON = re.compile(rf"(?<=\w\w\w)(?:{'|'.join(sorted(NUMBERINGS))})$")
_STEMS = {*BATCHES, *KIN, *REGISTERS, *SUBJECTS, *SUBJECT_CODES, *RECORDS, *IDENTIFIERS, *COUNTERS, *DATES}
_STEMS |= {"#", "...", "level", "no"}
_ANY_STEM = re.compile("|".join(map(re.escape, sorted(_STEMS))))
_ANY_SEX = re.compile("|".join(sorted(SEXES)), re.IGNORECASE)


def words(name: str) -> list[str]:
    """The words of patient_id, PatientID and 'Patient ID' alike."""
    return [word.lower() for word in _WORD.findall(name)]


def _is_numbered(name: str, things: set[str]) -> bool:
    """Whether the name is one of the things, alone or with a word like 'id': patient_no, but not patient_age."""
    parts = words(name)
    # num_patient counts them.
    if parts[:1] in (["num"], ["number"]):
        return False
    named = [word for word in parts if word not in NUMBERINGS]
    return len(named) == 1 and (named[0] in things or _JOINED_ON.sub("", named[0]) in things)


def _is_id_of(name: str, things: set[str]) -> bool:
    """Whether it ends in a thing and 'id', whatever comes first: bcr_patient_barcode, userid."""
    parts = words(name)
    is_joined = len(parts) == 1 and parts[0].endswith("id") and parts[0].removesuffix("id") in things
    return is_joined or (len(parts) > 1 and parts[-1] in IDS and parts[-2] in things)


def names_outcome(name: str) -> bool:
    parts = set(words(name))
    return bool(parts & OUTCOMES) and parts <= OUTCOMES | OUTCOME_QUALIFIERS


def declares_target(name: str) -> bool:
    """A name that says what the column is for. A diagnosis or a class may be a feature of something else."""
    return not TARGETS.isdisjoint(words(name))


def names_event(name: str) -> bool:
    """As 'died' and DEATH_EVENT do, but not 'heart_disease', which may be part of a history."""
    return bool(parts := words(name)) and all(EVENT.fullmatch(word) or word in OUTCOMES for word in parts)


def names_follow_up(name: str) -> bool:
    """As time, OS_MONTHS, rfstime, dtime and days_to_death do, but not bleeding_time or age_years."""
    if re.fullmatch(r"\w\w?time", name.lower()):
        return True
    parts = [word for word in words(name) if len(word) > 1]
    said = {part for word in parts for part in (word.removesuffix("time"), "time" * word.endswith("time")) if part}
    return bool(said & SPANS) and all(word in SPANS | ENDPOINTS | JOINERS or EVENT.fullmatch(word) for word in said)


def names_event_flag(name: str) -> bool:
    said = set(words(name)) - {"disease"}
    is_flag = any(EVENT.fullmatch(word) or word in ENDPOINTS or re.search("status|stat$", word) for word in said)
    return is_flag and not said & SPANS


def names_trait(name: str) -> bool:
    return not TRAITS.isdisjoint(words(name))


def names_age(name: str) -> bool:
    return "age" in name.lower() and set(words(name)) - AT_BASELINE - SUBJECTS == {"age"}


def names_sex(name: str) -> bool:
    return bool(_ANY_SEX.search(name)) and set() < set(words(name)) - AT_BASELINE - SUBJECTS <= SEXES


def names_measure(name: str) -> bool:
    return any(word.removesuffix("s") in MEASURES for word in words(name))


def names_batch(name: str) -> bool:
    parts = [word for word in words(name) if word not in NUMBERINGS]
    is_qualified = len(parts) == 2 and parts[1] in BATCHES and (parts[1] == "batch" or parts[0] in BATCH_QUALIFIERS)
    return is_qualified or _is_numbered(name, BATCHES)


def may_name_site(name: str) -> bool:
    return not (BATCHES | PLACES).isdisjoint([word for word in words(name) if word not in NUMBERINGS][-1:])


def names_subject(name: str) -> bool:
    return _is_numbered(name, SUBJECTS | SUBJECT_CODES) or _is_id_of(name, SUBJECTS | SUBJECTS_WITH_ID)


def may_name_subject(name: str) -> bool:
    """A name that stands for people if the column has many values, and for a size or a site if it has few."""
    parts = words(name)
    is_registered = parts[-1:] in (["no"], ["nr"], ["number"]) and not REGISTERS.isdisjoint(parts)
    return name in ("Pt", "pt") or is_registered or _is_numbered(name, KIN)


def names_record(name: str) -> bool:
    """A name that only an identifier has, of a row or of something that may span rows."""
    parts = set(words(name))
    is_bare = name.strip().lower() in IDENTIFIERS or (bool(parts & IDS) and parts <= NUMBERINGS)
    return is_bare or _is_numbered(name, RECORDS) or _is_id_of(name, RECORDS)


def ends_in_id(name: str) -> bool:
    """A name that an identifier may have (visit_id), but so may a coded category (admission_type_id)."""
    parts = words(name)
    return bool(parts) and (parts[-1] in IDS or (parts[0] == "id" and len(parts) == 2 and parts[1].isalpha()))


def may_end_in_id(name: str) -> bool:
    """As IID and RANDSID do, but so does LIPID."""
    return name.endswith("ID")


def names_any_identifier(name: str) -> bool:
    return bool(_ANY_STEM.search(name.lower())) and (names_subject(name) or names_record(name) or ends_in_id(name))


def is_unnamed(name: str) -> bool:
    """As pandas and readr label a column that has no header."""
    return bool(re.fullmatch(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+", name))


def may_be_row_names(name: str) -> bool:
    """As R's read.csv labels the row numbers that write.csv saved."""
    return bool(re.fullmatch(r"X(\.\d+)?", name))


def names_counter(name: str) -> bool:
    # NO is nitric oxide.
    return name == "#" or (name != "NO" and " ".join(words(name)) in COUNTERS)


def names_date(name: str) -> bool:
    return bool(DATES.intersection(words(name)))


def names_category(name: str) -> bool:
    return bool(CATEGORIES.intersection(words(name)))


def is_telling(name: str) -> bool:
    """Whether the name alone may give a column a role. One search rules out most of a wide table's names."""
    tests = (names_batch, names_any_identifier, may_name_subject, is_unnamed, names_counter, names_date)
    return may_be_row_names(name) or (bool(_ANY_STEM.search(name.lower())) and any(test(name) for test in tests))
