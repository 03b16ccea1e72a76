"""The few sentences that open page one, made from the findings."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from reportgen.checklists import facts, wording
from reportgen.checklists.questions import question_about, questions, worth_asking
from reportgen.results import Dot, Finding, Result, Status, counted, number
from reportgen.results.phrases import uncapitalised

MOST_CAVEATS = 2  # Layout: in one sentence. It is also the number of questions.
OPENINGS: dict[Status, str] = {
    "fail": "This score should not be trusted",
    "warn": "There is evidence that this score misleads",
    "open": "Whether this score holds is an open question",
}


class Sentence(NamedTuple):
    before: str
    stressed: str = ""
    after: str = ""
    status: Status | None = None  # Of the finding that the stressed words report.

    def __str__(self) -> str:
        return self.before + self.stressed + self.after


class Caveat(NamedTuple):
    finding: Finding
    clause: str
    is_of_the_score: bool


class _Clauses(msgspec.Struct, frozen=True):
    score: dict[str, str]
    limits: dict[str, str]


@cache
def clauses() -> _Clauses:
    return msgspec.toml.decode(Path(__file__).with_name("caveats.toml").read_bytes(), type=_Clauses)


def sentences(result: Result) -> list[Sentence]:
    script = "; it also reran the authors’ script" * (result.finding("script") is not None)
    return [Sentence(f"{wording.of_model(result).audited}{script}."), _score(result), _verdict(result), _claim(result)]


def first_questions(result: Result) -> list[str]:
    """From the reviewer's list: what the verdict rests on, then what could explain a higher score in the paper."""
    grave = [caveat.finding for caveat in _grave(result)]
    of_the_paper = [
        finding for finding in worth_asking(result) if finding.id in ("claim", "script") or _shortcuts([finding])
    ]
    ranked = [*grave[:1], *of_the_paper[:1], *grave, *of_the_paper, *(caveat.finding for caveat in caveats(result))]
    asked = dict.fromkeys([*(question_about(finding, result) for finding in ranked), *questions(result)])
    if (claim := result.finding("claim")) and not claim.needs_attention:
        del asked[question_about(claim, result)]
    return list(asked)[:MOST_CAVEATS]


def caveats(result: Result) -> list[Caveat]:
    """Those of the score first, and among them the worst."""
    known, found = clauses().score | clauses().limits, []
    for finding in result.audits:
        keys = [*(f"{finding.id}.{kind}" for kind in [*finding.causes[:1], finding.status]), finding.id]
        if finding.status in OPENINGS and (key := next(filter(known.__contains__, keys), None)):
            # A model that can be refitted is scored on this report's folds, whatever is wrong with the authors'.
            is_bypassed = finding.id == "split" and result.estimate.design != "given"
            is_of_the_score = (key in clauses().score or finding.corrected is not None) and not is_bypassed
            order = (not is_of_the_score, finding.rank, list(known).index(key))
            found.append((order, Caveat(finding, known[key], is_of_the_score)))
    return [caveat for _, caveat in sorted(found, key=lambda pair: pair[0])]


def _grave(result: Result) -> list[Caveat]:
    return [caveat for caveat in caveats(result) if caveat.is_of_the_score]


def _score(result: Result) -> Sentence:
    estimate = result.estimate
    whose, rows = ("Their", "these rows") if result.model.kind == "predictions" else ("Its", estimate.unseen)
    guess = "" if estimate.guess is None else f", against {number(estimate.guess, estimate.digits)} for guessing"
    score, ending = f"{estimate.label} is {estimate.with_interval()}", f" on {rows}{guess}{_elsewhere(result)}."
    # Readers copy the number that is stressed.
    return Sentence(f"{whose} {score}{ending}") if _grave(result) else Sentence(f"{whose} ", score, ending)


def _elsewhere(result: Result) -> str:
    """How the score holds beyond the rows that it was measured on."""
    metric, digits = result.estimate.metric, result.estimate.digits
    if held_out := facts.only_held_out_score(result):
        score, overlaps = held_out
        which = "a held-out set that overlaps training" if overlaps else "a separate, held-out set"
        return f"; in {which} it is {score.with_interval()}"
    if scores := [cohort.metrics[metric].value for cohort in result.cohorts if metric in cohort.metrics]:
        span = " to ".join(dict.fromkeys(number(value, digits) for value in (min(scores), max(scores))))
        return f"; in {counted(len(scores), 'held-out cohort')} it is {span}"
    if (sites := result.sites) and sites.pooled:
        how = ", each left out of training in turn," * sites.are_left_out
        new_site = f", and a new site may give {sites.new_site.text()}" if sites.new_site else ""
        return f"; its mean over {sites.summaries[metric].sites} sites{how} is {sites.pooled.text()}{new_site}"
    return "" if result.cohorts or result.model.kind == "predictions" else "; no separate cohort was tested"


def _verdict(result: Result) -> Sentence:
    if not (grave := _grave(result)):
        return _no_fault(result)
    worst = grave[0].finding
    if worst.id == "baseline":
        others = [caveat.clause for caveat in grave[1:]]
        return Sentence("", wording.of_model(result).no_skill, f"{_joined(', and ', others)}.", worst.status)
    told = [caveat.clause for caveat in grave if caveat.finding.status == worst.status or caveat.finding.corrected]
    ending = _joined(": ", told)
    if result.corrected and result.model.kind == "predictions":
        # The corrected score may be a stand-in's, and here it would be read as the authors'.
        ending += "; Figure 1 shows how much that can matter"
    elif corrected := result.corrected:
        ending += f"; the score would be {corrected.with_interval()} {corrected.reason}"
        ending += ", which may still be too high" * (worst.corrected is None)
    return Sentence("", OPENINGS[worst.status], f"{ending}.", worst.status)


def _no_fault(result: Result) -> Sentence:
    """An all-clear says what it could not see."""
    estimate, limits = result.estimate, [caveat.clause for caveat in caveats(result)]
    if estimate.guess is not None and estimate.holds(estimate.guess):
        limits = ["its confidence interval reaches down to guessing", *limits]
        return Sentence("", "This score is too uncertain to rely on", f"{_joined(': ', limits)}.", "open")
    limits[MOST_CAVEATS - 1 :] = [wording.of_model(result).unseen]
    ending = f"{_joined(', but ', limits)}."
    crashed = {finding.id for finding in result.audits if finding.status == "error"}
    if missing := len(result.turned_off | crashed):
        return Sentence(
            "", f"{missing} of this audit’s checks did not run", f"; the rest found no fault in the score{ending}"
        )
    return Sentence("", "This audit found no fault that inflates the score", ending)


def _joined(opening: str, some: list[str]) -> str:
    return opening + ", and ".join(some[:MOST_CAVEATS]) if some else ""


def _claim(result: Result) -> Sentence:
    if (finding := result.finding("claim")) is None:
        return _no_claim(result)
    claimed, measured = finding.measures["claimed"], finding.measures["estimate"]
    if result.settings.get("claimed"):
        opening = f"The paper’s score of {number(claimed.value, claimed.decimals_given)} "
    else:
        opening = f"The script’s score of {number(claimed.value, measured.digits)} "
    if (script := result.finding("script")) and script.status == "fail":
        why = ": the script scores well even when the outcomes are shuffled, which shows data leakage."
        return Sentence(opening, "cannot be trusted", why, "fail")
    if finding.status == "warn":
        return Sentence(opening, "is not supported", " by this audit.", "warn")
    grave = _grave(result)
    if grave and finding.status == "pass" and measured.value == result.estimate.value:
        # With predictions, the verdict does not give the corrected score.
        corrected = None if result.model.kind == "predictions" else result.corrected
        if corrected and corrected.holds(claimed.value):
            return Sentence(opening, "agrees with that corrected score", ".")
        if grave[0].finding.id != "baseline" and _is_clearly_worse(claimed.value, result):
            return Sentence(opening, "is worse than the score in doubt", ", so the doubt may not apply to it.")
    if grave:
        status = grave[0].finding.status
        return Sentence(opening, "cannot be trusted either" if status == "fail" else "is in doubt too", ".", status)
    if finding.status == "open":
        return Sentence(opening, "is neither confirmed nor ruled out", " by this audit.", "open")
    return Sentence(opening, "is consistent", " with this audit.")


def _is_clearly_worse(score: float, result: Result) -> bool:
    """Whether it lies outside the estimate's interval, on the side of guessing."""
    estimate = result.estimate
    if estimate.guess is None or estimate.holds(score):
        return False
    return (score < estimate.value) == (estimate.guess < estimate.value)


def _no_claim(result: Result) -> Sentence:
    """Says what to look out for in the paper."""
    is_given = result.settings.get("claimed")
    text = f"The paper’s own score was not {'compared' if is_given else 'given for comparison'}"
    if not (shortcuts := _shortcuts(result.audits)) or result.model.kind == "predictions":
        return Sentence(f"{text}.")
    dot = max(shortcuts, key=lambda dot: abs(dot.measure.value - result.estimate.value))
    score = number(dot.measure.value, result.estimate.digits)
    return Sentence(f"{text}; with a common mistake ({uncapitalised(dot.label)}) it could read {score}.")


def _shortcuts(findings: list[Finding]) -> list[Dot]:
    """The mistakes that would inflate a score on this table."""
    return [dot for finding in findings for dot in finding.rungs if dot.against is not None and dot.tone == "alert"]
