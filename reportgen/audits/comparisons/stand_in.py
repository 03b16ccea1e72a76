"""What an audit that had to refit may say of the authors' ready-made predictions."""

from msgspec.structs import replace

from reportgen.designs.crossing import NEGLIGIBLE, crossing_shares
from reportgen.designs.given import given_splits
from reportgen.engine.study import Study
from reportgen.results import Finding

QUESTION = "If the authors’ model was fitted on these rows, did they avoid this?"


def attributed(finding: Finding, study: Study, ties_rows: bool) -> Finding:
    """The finding of the stand-in's study. That it steps around a trap does not show that the authors did."""
    if not finding.was_checked:
        return finding
    whose = f"Here “the model” and “the estimate” are the stand-in’s: {study.model.name}, on this report’s own folds."
    corrected = finding.corrected
    finding = replace(
        finding,
        summary=f"With a stand-in: {finding.summary}",
        detail=f"{whose} {finding.detail}".strip(),
        rungs=[replace(rung, label=f"Stand-in: {rung.label[0].lower()}{rung.label[1:]}") for rung in finding.rungs],
        corrected=corrected
        and replace(corrected, reason=f"for a stand-in {corrected.reason}, from {study.estimate.text()}"),
    )
    if finding.status != "avoided":
        return finding
    if not ties_rows or study.dataset.folds is None:
        return replace(finding, status="open", summary=f"{finding.summary} {QUESTION}")
    shares = crossing_shares(study.dataset, study.design, given_splits(study.dataset, study.design))
    if sum(shares.values()) < NEGLIGIBLE:
        return replace(finding, summary=f"{finding.summary} The authors’ folds avoid this.")
    summary = f"Judged under “The authors’ folds”. {finding.summary}"
    return replace(finding, status="skipped", summary=summary, rungs=[])
