"""The one list of questions that a reviewer takes to the authors."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from reportgen.checklists import reviewer
from reportgen.checklists.checklist import answer, checklist
from reportgen.checklists.methods import as_plain_markdown
from reportgen.results import Finding, Measure, Result
from reportgen.results.phrases import counted, listed, number, percent, quoted, shortened

NAMED_COLUMNS = 4  # Layout.
TYPED_DECIMALS = 3  # Layout: a script may print many more.
NAME_WIDTH = 40  # Layout: characters.
EARLIER = "Before this table was saved, was anything filtered, selected, corrected or filled in using all of its rows?"


class _Wordings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    findings: dict[str, list[str]]
    causes: dict[str, str]


@cache
def wordings() -> _Wordings:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Wordings)


def questions(result: Result) -> list[str]:
    """Worst finding first, and then what no audit can settle. Each stands alone, to be pasted into a review."""
    findings = worth_asking(result)
    asked = [question_about(finding, result) for finding in findings]
    audits = {finding.id for finding in findings}
    if "claim" not in audits:
        asked.append(_about_the_claim(result))
    if "traces" not in audits:
        asked.append(EARLIER)
    asked.append(f"How do these {_size(result)} differ from the cases on which the model will be used?")
    if topics := [item.title.lower() for item in checklist("dome").items if answer(item, result).is_open]:
        asked.append(f"Can the authors answer these open DOME topics: {listed(topics, len(topics))}?")
    return asked


def worth_asking(result: Result) -> list[Finding]:
    """Worst first, and at equal status the claim and then those that change the score.

    A trap that the authors' script was seen to avoid is left out.
    """
    settled = ("preprocessing", "tuning") if reviewer.script_passed(result) else ()
    return [
        finding
        for finding in sorted(result.audits, key=lambda one: (one.rank, one.id != "claim", not one.corrected))
        if finding.needs_attention and finding.was_checked and finding.id in wordings().findings
        if not (finding.status == "avoided" and finding.id in settled)
    ]


def question_about(finding: Finding, result: Result) -> str:
    """What is at stake in one finding, where it has the numbers, and then the question."""
    *specific, general = wordings().findings[finding.id]
    blanks = _blanks(finding, result)
    for wording in specific:
        with suppress(KeyError):
            return wording.format_map(blanks)
    return general.format_map(blanks)


def markdown(result: Result) -> str:
    items = "".join(f"{place}. {as_plain_markdown(text)}\n" for place, text in enumerate(questions(result), start=1))
    return f"# Questions for the authors\n\n{items}"


@dataclass(frozen=True)
class _Number:
    """A measure in a blank. It has the estimate's digits, unless the blank names another format."""

    measure: Measure
    digits: int

    def __format__(self, style: str) -> str:
        value = self.measure.value
        if style == "count" and not value:
            raise KeyError(style)  # A count of nothing is no reason to ask.
        styles = {"": number(value, self.digits), "own": self.measure.text(), "count": number(value, 0)}
        styles["typed"] = number(value, min(TYPED_DECIMALS, self.measure.decimals_given))
        return (styles | {"percent": percent(value)}).get(style) or format(value, style).replace("-", "−")


def _blanks(finding: Finding, result: Result) -> dict[str, object]:
    """Each of the finding's measures by name, and those of these phrases that it has."""
    estimate, gap = result.estimate, finding.measures.get("gap")
    causes = dict.fromkeys(filter(None, map(wordings().causes.get, finding.causes)))
    phrases = {
        "unit": estimate.unit,
        "metric": estimate.label,
        "headline": estimate.text(),
        "interval": estimate.interval(),
        "size": _size(result),
        "target": quoted(shortened(result.data.target, NAME_WIDTH)),
        "columns": listed((quoted(shortened(name, NAME_WIDTH)) for name in finding.columns), NAMED_COLUMNS),
        "causes": listed(causes),
        "gain": number(gap.value, estimate.digits) if gap and round(gap.value, estimate.digits) > 0 else "",
        "corrected": _correction(finding, result),
    }
    numbers = {name: _Number(measure, estimate.digits) for name, measure in finding.measures.items()}
    return numbers | {name: phrase for name, phrase in phrases.items() if phrase}


def _correction(finding: Finding, result: Result) -> str:
    if (corrected := finding.corrected) is None:
        return ""
    # Beside ready-made predictions the corrected score may be a stand-in's, and its reason then gives the comparison.
    verb = "is" if result.model.kind == "predictions" else f"goes from {result.estimate.text()} to"
    return f"The score {verb} {number(corrected.value, result.estimate.digits)} {corrected.reason}."


def _about_the_claim(result: Result) -> str:
    if finding := result.finding("claim"):
        return question_about(finding, result)
    estimate, whose = result.estimate, " for a stand-in model" * (result.model.kind == "stand-in")
    return (
        f"This audit finds {estimate.label} {estimate.with_interval()}{whose}. Which score does the paper report, and "
        "how was it obtained?"
    )


def _size(result: Result) -> str:
    data = result.data
    return counted(data.groups, result.estimate.unit) if data.groups else counted(data.rows, "row")
