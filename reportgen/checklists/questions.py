"""The one list of questions that a reviewer takes to the authors."""

from reportgen.checklists import reviewer
from reportgen.checklists.checklist import answer, checklist
from reportgen.checklists.methods import as_plain_markdown
from reportgen.results import Finding, Result, listed, quoted


def questions(result: Result) -> list[str]:
    """Worst finding first. Each stands alone, as it is to be pasted into a review."""
    asked = [question_about(finding, result) for finding in worth_asking(result)]
    if result.finding("claim") is None:
        estimate = result.estimate
        asked.append(f"How does the paper’s score compare with this {estimate.label} of {estimate.with_interval()}?")
    asked += reviewer.lists().always.values()
    topics = [item.title.lower() for item in checklist("dome").items if answer(item, result).is_open]
    return asked + [f"Can the authors answer these open DOME topics: {listed(topics, len(topics))}?"] * bool(topics)


def worth_asking(result: Result) -> list[Finding]:
    """Not of a trap that the authors' script was seen to avoid."""
    settled = ("preprocessing", "tuning") if reviewer.script_passed(result) else ()
    return [
        finding
        for finding in sorted(result.audits, key=lambda finding: finding.rank)
        if finding.needs_attention and finding.was_checked and finding.id in reviewer.lists().questions
        if not (finding.status == "avoided" and finding.id in settled)
    ]


def question_about(finding: Finding, result: Result) -> str:
    columns = f" ({listed(map(quoted, finding.columns), 3)})" if finding.columns else ""
    question = reviewer.lists().questions[finding.id].format(unit=result.estimate.unit, columns=columns)
    if finding.id == "claim":
        claimed, found = (finding.measures[name].text() for name in ("claimed", "estimate"))
        return f"{question.removesuffix('?')} of {claimed}, where this audit finds {found}?"
    return question


def markdown(result: Result) -> str:
    items = "".join(f"{place}. {as_plain_markdown(text)}\n" for place, text in enumerate(questions(result), start=1))
    return f"# Questions for the authors\n\n{items}"
