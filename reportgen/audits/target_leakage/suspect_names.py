"""Column names that speak of the outcome, or of a time after it."""

from reportgen.io import column_names as names

LATER_WORDS = {
    *("outcome", "label", "prognosis", "prediction", "final", "after", "post", "postop", "postoperative"),
    *("death", "died", "dead", "deceased", "alive", "mortality", "survival", "survived", "censor", "censored"),
    *("follow", "followup", "futime", "relapse", "recurrence", "remission", "discharge", "readmitted", "stay"),
}
TIME_UNITS = {"days", "weeks", "months"}
SPAN_WORDS = {"time", "duration", *TIME_UNITS, "event", "os", "dfs", "pfs", "rfs", "dss", "los", "vital"}
SPAN_FILLERS = {"to", "in", "of", "status", "years", "last"}
INNOCENT_PAIRS = ({"post", "code"}, {"post", "menopausal"})
EARLIER_WORDS = {"baseline", "pre", "prior", "prev", "previous", "past", "history", "family", "lag", "initial"}


def sign_in_name(name: str, target_name: str) -> str | None:
    """What is suspect about the name, to follow it in a sentence."""
    if is_earlier(name):
        return None
    words, target = set(names.words(name)), set(names.words(target_name))
    # A letter, or an endpoint joined on, says which time: d.time, rfstime.
    stems = {word.removesuffix("time") or word for word in words if len(word) > 1}
    is_span = bool(stems & SPAN_WORDS) and stems <= SPAN_WORDS | SPAN_FILLERS
    if is_span or (words & LATER_WORDS and not any(pair <= words for pair in INNOCENT_PAIRS)):
        return "is named like something known only after the outcome"
    is_telling = any(len(word) > 2 for word in target - {"class", "status", "type", "group", "target"})
    if (names.names_outcome(name) and words != {"y"}) or (is_telling and target <= words):
        return "is named like the outcome"
    return None


def is_hint(name: str, target_name: str) -> bool:
    """Whether a suspect name is only a unit of time, or only mentions the outcome, as donor_cmv does cmv."""
    words = set(names.words(name))
    mentions = set(names.words(target_name)) < words and words.isdisjoint(LATER_WORDS | SPAN_WORDS)
    return mentions or words <= TIME_UNITS


def is_earlier(name: str) -> bool:
    return not EARLIER_WORDS.isdisjoint(names.words(name))


def is_plainly_known(name: str) -> bool:
    """Whether it would be idle to ask if this is known before the outcome."""
    words = set(names.words(name))
    return is_earlier(name) or (bool(words) and words <= {"age", *names.TRAITS})
