"""Is the model learning the batch?"""

from dataclasses import replace

from msgspec import structs

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.comparisons.ready_made import attributed
from reportgen.audits.confounding import depth, search, verdict
from reportgen.audits.confounding.batch_effect import DEPENDS, EFFECTS, UNCOMPARED_WARNS, Batching
from reportgen.audits.confounding.wording import finding_for
from reportgen.dataset.levels import Levels
from reportgen.engine.study import Study
from reportgen.results import Finding, listed, quoted
from reportgen.scoring import R2, intervals

COMPARED_ROWS = 20_000  # Budget.
MOST_BATCHES = 200  # Budget.
LINKED = 0.005  # Simulation: the p-value for a link between batch and outcome.
NONE_FOUND = (
    "No batch was named, and a search for sites, collection dates and sequencing depth found none that affects the "
    "score. If rows come from sites, plates or runs, name the column with --batch."
)


def check(whole: Study) -> Finding:
    study = whole if len(whole.design.rows) <= COMPARED_ROWS else whole.for_comparisons(COMPARED_ROWS)
    if study.metric.scale == "error":
        # An error is the same within batches as over them; what changes is the spread that it is set against.
        study = replace(study, metric=R2)
    most = min(MOST_BATCHES, len(study.design.units) // 2)
    columns = [Levels.of(column, study.design.units) for _, column in whole.dataset.batches.items()]
    named = [Batching(levels) for levels in columns if 1 < len(levels.names) <= most]
    unchecked = listed(quoted(levels.column) for levels in columns if not 1 < len(levels.names) <= most)

    findings = []
    for batching in [*named, *search.unnamed(study)]:
        effect = EFFECTS[study.target.task](study, batching, LINKED / (2 if len(named) > 1 else 1))
        if found := (verdict.of_unnamed if batching.guess else verdict.of_named)(effect):
            finding = finding_for(effect, found, whole)
            findings.append(structs.replace(finding, detail=finding.detail + study.reduction(whole)))
    if len(counts := depth.count_columns(whole)):
        findings.append(attributed(depth.depth_finding(whole.refittable, counts), whole))

    note = f"This check needs from 2 to {most} batches, so it cannot use {unchecked}."
    if not findings:
        return skipped(f"{note} Name a column with --batch." if unchecked else NONE_FOUND)
    worst, *others = sorted(findings, key=lambda finding: _priority(finding, whole))
    said = [worst.detail, *(finding.summary for finding in others), note if unchecked else ""]
    return structs.replace(worst, detail=" ".join(filter(None, said)))


def _priority(finding: Finding, study: Study) -> tuple[int, float]:
    """The worst status, and then the lowest corrected score."""
    return finding.rank, study.metric.sign * (finding.corrected or study.estimate).value


AUDIT = Audit(
    id="confounding",
    title="Batch confounding",
    section="Data",
    question="Is the model learning the batch or site instead of the outcome?",
    method="Examines the named batches, the periods of a date associated with the outcome, and any column that acts as "
    "a site. Such a column shifts many features at equal outcome, or shows two of three weaker signs (blocks in the "
    "file, missingness by level, some features shifted). A permutation test on whole units checks association with the "
    "outcome. The model’s predictions are scored within batches (weighted to one class mix, or centred on each batch’s "
    "mean outcome), and on batches left out of training. To tell case mix from a different assay, it asks whether the "
    "features’ effects within batches predict the differences in outcome between them. If a count table’s row total is "
    "associated with the outcome, it refits the model on rarefied counts.",
    rule=f"A named batch associated with the outcome (p ≤ {LINKED}) warns, unless case mix explains it, in two cases: "
    f"predictions depend on the batch (p ≤ {DEPENDS}) and the score within batches is clearly {intervals.MATTERS} "
    f"lower; or the association is strong and {UNCOMPARED_WARNS:.0%} of rows are in single-outcome batches. It fails "
    "when batch and outcome cannot be separated, or when under a third of the gain over guessing remains, not clearly "
    f"above zero. It is open when case mix may explain the loss, or a loss of {verdict.RULED_OUT:.2f} cannot be ruled "
    f"out. An unnamed column is at most open: from a loss of {verdict.WORTH_ASKING} within its levels or, if they lie "
    "in blocks, a possible loss on unseen levels. Depth is open when rarefying lowers the score.",
    limits="It misses batches that no column records, and an unnamed site in a shuffled file that shifts few features. "
    "A diagnosis or a sex that shifts most features can look like a site. Centres whose patients differ in ways that "
    "no feature records look like a batch effect, and an assay’s offset that mimics the disease looks like sicker "
    "patients. Unnamed replicates can overstate an association’s significance. Under RMSE or MAE the scores within "
    "batches are R², and the corrected score is that on batches left out.",
    check=check,
    takes_predictions=True,
    tasks=EFFECTS,
)
