"""Is the model learning the batch?"""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np
from msgspec import structs

from reportgen.audits.audit import Audit, skipped
from reportgen.audits.confounding import within_batches as batches
from reportgen.audits.confounding.batch_effect import DEPENDS, UNCOMPARED_FAILS, UNCOMPARED_WARNS, Batching
from reportgen.dataset.levels import FEWEST_UNITS_NAMED, Levels
from reportgen.engine.study import Study
from reportgen.results.exhibits import Dot, Table
from reportgen.results.finding import Finding, Status
from reportgen.results.measure import Measure, digits_for
from reportgen.results.phrases import counted, listed, number, percent, quoted
from reportgen.scoring import intervals
from reportgen.scoring.metrics import R2

COMPARED_ROWS = 20_000
MOST_BATCHES, SHOWN = 200, 8
LINKED = 0.005
"""The p-value for a link between batch and outcome."""
SKILL_LEFT = 1 / 3


def run(whole: Study) -> Finding:
    if whole.dataset.batches.columns.empty:
        return skipped("No batch column was found. If rows come from sites, plates or runs, name it with --batch.")
    study = whole if len(whole.design.rows) <= COMPARED_ROWS else whole.for_comparisons(COMPARED_ROWS)
    if study.metric.scale == "error":
        # An error is the same within batches as over them; what changes is the spread that it is set against.
        study = replace(study, metric=R2)
    most = min(MOST_BATCHES, len(study.design.units) // 2)
    columns = [Levels.of(column, study.design.units) for _, column in whole.dataset.batches.items()]
    usable = [Batching(study, levels) for levels in columns if 1 < len(levels.names) <= most]
    if not usable:
        return skipped(f"Batches can be compared when there are from 2 to {most} of them. Name a column with --batch.")
    findings = [_finding(batching, LINKED / min(2, len(usable)), whole) for batching in usable]
    worst, *others = sorted(findings, key=lambda finding: (finding.rank, -finding.measures["association"].value))
    unchecked = [quoted(levels.column) for levels in columns if not 1 < len(levels.names) <= most]
    more = [finding.summary for finding in others]
    if unchecked:
        more.append(f"Too few or too many batches in {listed(unchecked)}.")
    return structs.replace(worst, detail=" ".join([worst.detail, *more]) + study.reduction(whole))


def _finding(batching: Batching, linked: float, whole: Study) -> Finding:
    study, name = batching.study, quoted(batching.levels.column)
    is_linked = batching.link_p <= linked
    measures = {
        "association": Measure(batching.strength),
        "p_value": Measure(batching.link_p),
        "alone": study.score(batching.alone),
    }
    link = f"{'Cramér’s V' if batching.has_classes else 'correlation ratio'} {batching.strength:.2f}"
    digits = study.estimate.digits
    alone, overall = (number(score.value, digits) for score in (measures["alone"], study.estimate))
    detail = f"The link between batch and outcome has {link} ({_p(batching.link_p)})."
    if not is_linked:
        detail += f" The batch alone scores {alone}."
    if batching.is_separable:
        measures |= {"within": batching.within(study.predictions), "gap": batching.gap.plain()}
        if across := batching.across():
            measures["across"] = across
            detail += f" Within batches left out of training, the model scores {across.with_interval()}."
    status = _status(batching, measures) if is_linked else "pass"

    if batching.is_separable:
        scores = (
            f"{study.metric.label} is {number(measures['within'].value, digits)} within batches and {overall} overall"
        )
        if not is_linked:
            summary = f"The outcome has no clear link with {name}: {scores}."
        else:
            summary = f"The outcome differs by {name}, which alone scores {alone}. The model’s {scores}"
            summary += _verdict(batching, status)
            follows = "differ" if batching.follows else "do not clearly differ"
            detail += f" For the same outcome, predictions {follows} between batches ({_p(batching.dependence_p)})."
    elif not is_linked:
        summary = f"The outcome has no clear link with {name}, but its batches are too small to score within them."
    else:
        which = listed(map(quoted, batching.isolated), at_most=3)
        why = f"class {which} hardly shares a batch with another" if status == "warn" else "batches hardly mix outcomes"
        summary = (
            f"The outcome cannot be separated from {name}: {why}. The batch alone scores {alone}, so the model’s "
            f"{overall} may be a batch effect, and no analysis of this table can tell."
        )
    is_priced = status != "pass" and "within" in measures and batching.gap.value >= batching.gap.limit
    label = f"Stricter: within each {name}"
    return Finding(
        status=status,
        summary=summary,
        detail=detail,
        advice="" if status == "pass" else _advice(batching),
        columns=[batching.levels.column] if status != "pass" else [],
        measures=measures,
        rungs=[Dot(label, measures["within"], "alert")] if is_priced and study.metric == whole.metric else [],
        tables=[_table(batching)] if is_linked else [],
    )


def _status(batching: Batching, measures: dict[str, Measure]) -> Status:
    """For a batch that is linked to the outcome."""
    study = batching.study
    if not batching.is_separable:
        is_one_of_many = 0 < 2 * len(batching.isolated) < len(study.dataset.target.classes)
        return "warn" if is_one_of_many and batching.uncompared < UNCOMPARED_FAILS else "fail"
    gap, guess = batching.gap, study.guess
    skill = study.metric.sign * (study.estimate.value - guess)
    is_all_batch = gap.value > (1 - SKILL_LEFT) * skill and not study.clearly_beats(measures["within"], guess)
    if gap.counts and is_all_batch:
        return "fail" if batching.follows and study.has_skill else "warn"
    # Strong confounding leaves few rows to compare, so the gap is least sure where it is most likely.
    is_flattered = batching.follows and (gap.counts or (gap.value > 0 and gap.bounds[1] >= 2 * gap.limit))
    return "warn" if is_flattered or batching.is_partly_unchecked else "pass"


def _verdict(batching: Batching, status: Status) -> str:
    if status == "fail":
        return ": little or no skill is left."
    if batching.follows and batching.gap.counts:
        return ": part of the score comes from telling batches apart."
    if batching.is_partly_unchecked:
        share = percent(batching.uncompared)
        return f", but {share} of rows are in batches with a single outcome and cannot be checked."
    if not batching.follows and status == "warn":
        return f". Skill within batches is not shown (95% CI {batching.within(batching.study.predictions).interval()})."
    if not batching.follows:
        return ", but for the same outcome its predictions do not clearly differ between batches."
    return ", and its predictions follow the batch, so the score may be flattered." if status == "warn" else "."


def _advice(batching: Batching) -> str:
    if not batching.is_separable:
        return "Measure every outcome in the same batches. Batch correction cannot repair this."
    return "Report the score within batches and on a new batch. Fit any batch correction without the test rows’ labels."


def _p(value: float) -> str:
    return f"p {'≤' if value * batches.PERMUTATIONS < 1 else '='} {value:.{3 if value < 0.1 else 2}f}"


def _table(batching: Batching) -> Table:
    levels, target = batching.levels, batching.study.dataset.target
    common = [1] if target.task == "binary" else sorted(np.argsort([-n for n in target.counts.values()])[:4])
    header = [f"Share of {quoted(target.classes[code])}" for code in common] or [f"Mean {quoted(target.name)}"]
    digits = digits_for(target.values.std())
    rows = []
    for letter, level in zip(ascii_uppercase, levels.largest(SHOWN), strict=False):
        labels = target.values[levels.codes == level]
        cells = [percent(np.mean(labels == code)) for code in common]
        mean = number(labels.mean(), digits) if levels.units[level] >= FEWEST_UNITS_NAMED else "–"
        rows.append([f"Batch {letter}", f"{len(labels):,}", *(cells or [mean])])
    which = (
        "each batch"
        if len(rows) == len(levels.names)
        else f"the largest of {counted(len(levels.names), 'batch', 'batches')}"
    )
    # Never by name: a column that was taken for a batch may hold patients' numbers.
    caption = f"The outcome in {which} of {quoted(levels.column)}, lettered from the largest."
    return Table(caption, ["Batch", "Rows", *header], rows)


AUDIT = Audit(
    id="confounding",
    title="Batch confounding",
    section="Data",
    question="Is the model learning the batch or site instead of the outcome?",
    method="Tests the link between batch and outcome by permuting whole units, and scores the batch alone. It scores "
    "the model’s own predictions within batches, by weighting each batch to the same mix of classes or by taking out "
    "its mean outcome, so that knowing the batch earns nothing. It does the same on batches left out of training, and "
    "tests whether rows with one outcome get different predictions in different batches.",
    rule=f"Passes unless batch and outcome are linked (p ≤ {LINKED}). Then it warns when predictions follow the batch "
    f"(p ≤ {DEPENDS}) and the score within batches is clearly {intervals.MATTERS} lower or could be twice that, or "
    f"when the link is strong and {UNCOMPARED_WARNS:.0%} of rows are in batches with a single outcome. It fails when "
    "batch and outcome cannot be separated, or when the score within batches is not clearly above guessing and has "
    "under a third of the skill; that only warns if predictions do not clearly follow the batch.",
    limits="It knows only the batches that are named or found. Sites that truly see different patients also lower the "
    "score within sites, and the overall score is then the right one for use across those same sites. Unnamed "
    "replicates can make a link look surer than it is. Under RMSE or MAE the scores here are R².",
    run=run,
)
