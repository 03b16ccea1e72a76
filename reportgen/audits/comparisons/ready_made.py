"""What a finding may say of the authors' ready-made predictions, whose making was not seen."""

from msgspec.structs import replace

from reportgen.designs.crossing import NEGLIGIBLE, crossing_shares
from reportgen.designs.given import given_splits
from reportgen.engine.study import Study
from reportgen.results import Finding

QUESTION = "If the authors fitted their model on these rows, did they avoid this pitfall?"


def folds_leak(whole: Study) -> bool:
    """Whether the estimate is of predictions that were made with related rows in training."""
    if whole.model.can_refit or whole.dataset.folds is None:
        return False
    dataset, design = whole.dataset, whole.refittable.design
    shares = whole.engine.once(folds_leak, lambda: crossing_shares(dataset, design, given_splits(dataset, design)))
    return sum(shares.values()) >= NEGLIGIBLE


def doubted(finding: Finding, study: Study) -> Finding:
    """A pass that rests on the estimate is not earned by predictions from leaky folds."""
    if finding.status != "pass" or not folds_leak(study):
        return finding
    question = "However, the authors’ folds put related rows in both training and test sets. "
    question += f"Does the result hold on {study.design.description.unseen}?"
    return replace(finding, status="open", summary=f"{finding.summary} {question}")


def attributed(finding: Finding, study: Study, ties_rows: bool = False) -> Finding:
    """A finding that was made with the stand-in. That it steps around a trap does not show that the authors did."""
    if study.model.can_refit:
        return finding
    if any(measure.interval() for measure in finding.measures.values()):
        finding = _of_the_stand_in(finding, study.refittable)
    if finding.status != "avoided":
        return finding
    if not ties_rows or study.dataset.folds is None:
        return replace(finding, status="open", summary=f"{finding.summary} {QUESTION}")
    if not folds_leak(study):
        return replace(finding, summary=f"{finding.summary} The authors’ folds avoid this leakage.")
    return Finding("skipped", "This is judged under “The authors’ folds”.")


def _of_the_stand_in(finding: Finding, study: Study) -> Finding:
    whose = f"The scores in this finding are those of a stand-in ({study.model.name}) on this report’s own folds."
    if corrected := finding.corrected:
        corrected = replace(
            corrected, reason=f"for a simple stand-in model {corrected.reason}, from its {study.estimate.text()}"
        )
    return replace(
        finding,
        summary=f"With a stand-in model: {finding.summary}",
        detail=f"{whose} {finding.detail}".strip(),
        rungs=[replace(rung, label=f"{rung.label}, for a stand-in") for rung in finding.rungs if rung.tone == "alert"],
        corrected=corrected,
    )
