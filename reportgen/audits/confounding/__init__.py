"""Is the model learning the batch?"""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np
from msgspec import structs

from reportgen.audits.audit import Audit, Need, skipped
from reportgen.audits.confounding.batch_effect import DEPENDS, EFFECTS, UNCOMPARED_FAILS, UNCOMPARED_WARNS, BatchEffect
from reportgen.dataset.levels import Levels
from reportgen.engine.study import Study
from reportgen.results import Dot, Finding, Measure, Status, Table, listed, number, p_text, percent, quoted
from reportgen.scoring import R2, intervals

COMPARED_ROWS = 20_000  # Budget.
MOST_BATCHES = 200  # Budget.
SHOWN = 8  # Layout.
LINKED = 0.005  # Simulation: the p-value for a link between batch and outcome.
SKILL_LEFT = 1 / 3  # Simulation: with less of its skill left within batches, the model fails.
BATCHES = Need(
    lambda study: not study.dataset.batches.empty,
    "No batch column was found. If rows come from sites, plates or runs, name it with --batch.",
)


def check(whole: Study) -> Finding:
    study = whole if len(whole.design.rows) <= COMPARED_ROWS else whole.for_comparisons(COMPARED_ROWS)
    if study.metric.scale == "error":
        # An error is the same within batches as over them; what changes is the spread that it is set against.
        study = replace(study, metric=R2)
    most = min(MOST_BATCHES, len(study.design.units) // 2)
    columns = [Levels.of(column, study.design.units) for _, column in whole.dataset.batches.items()]
    usable = [EFFECTS[study.target.task](study, levels) for levels in columns if 1 < len(levels.names) <= most]
    if not usable:
        return skipped(f"Batches can be compared when there are from 2 to {most} of them. Name a column with --batch.")
    findings = [_finding(effect, LINKED / min(2, len(usable)), whole) for effect in usable]
    worst, *others = sorted(findings, key=lambda finding: (finding.rank, -finding.measures["association"].value))
    unchecked = [quoted(levels.column) for levels in columns if not 1 < len(levels.names) <= most]
    more = [finding.summary for finding in others]
    if unchecked:
        more.append(f"Too few or too many batches in {listed(unchecked)}.")
    return structs.replace(worst, detail=" ".join([worst.detail, *more]) + study.reduction(whole))


def _finding(effect: BatchEffect, linked: float, whole: Study) -> Finding:
    study, name = effect.study, quoted(effect.levels.column)
    is_linked = effect.link_p <= linked
    measures = {"association": Measure(effect.strength), "p_value": Measure(effect.link_p)}
    measures["alone"] = study.score(effect.alone)
    link = f"{effect.strength_name} {effect.strength:.2f}"
    digits = study.estimate.digits
    alone, overall = (number(score.value, digits) for score in (measures["alone"], study.estimate))
    detail = f"The link between batch and outcome has {link} ({p_text(effect.link_p)})."
    if not is_linked:
        detail += f" The batch alone scores {alone}."
    if effect.is_separable:
        measures |= {"within": effect.within(study.predictions), "gap": effect.gap.plain()}
        if across := effect.across():
            measures["across"] = across
            detail += f" Within batches left out of training, the model scores {across.with_interval()}."
    status = _status(effect, measures) if is_linked else "pass"

    if effect.is_separable:
        within = number(measures["within"].value, digits)
        scores = f"{study.metric.label} is {within} within batches and {overall} overall"
        if not is_linked:
            summary = f"The outcome has no clear link with {name}: {scores}."
        else:
            summary = f"The outcome differs by {name}, which alone scores {alone}. The model’s {scores}"
            summary += _verdict(effect, status)
            follows = "differ" if effect.follows else "do not clearly differ"
            detail += f" For the same outcome, predictions {follows} between batches ({p_text(effect.dependence_p)})."
    elif not is_linked:
        summary = f"The outcome has no clear link with {name}, but its batches are too small to score within them."
    else:
        which = listed(map(quoted, effect.isolated), at_most=3)
        why = f"class {which} hardly shares a batch with another" if status == "warn" else "batches hardly mix outcomes"
        summary = (
            f"The outcome cannot be separated from {name}: {why}. The batch alone scores {alone}, so the model’s "
            f"{overall} may be a batch effect, and no analysis of this table can tell."
        )
    is_priced = status != "pass" and "within" in measures and effect.gap.value >= effect.gap.limit
    label = f"Stricter: within each {name}"
    return Finding(
        status=status,
        summary=summary,
        detail=detail,
        advice="" if status == "pass" else _advice(effect),
        columns=[effect.levels.column] if status != "pass" else [],
        measures=measures,
        rungs=[Dot(label, measures["within"], "alert")] if is_priced and study.metric == whole.metric else [],
        tables=[_table(effect)] if is_linked else [],
    )


def _status(effect: BatchEffect, measures: dict[str, Measure]) -> Status:
    """For a batch that is linked to the outcome."""
    study = effect.study
    if not effect.is_separable:
        is_one_of_many = 0 < 2 * len(effect.isolated) < len(study.target.classes)
        return "warn" if is_one_of_many and effect.uncompared < UNCOMPARED_FAILS else "fail"
    gap, guess = effect.gap, study.guess
    skill = study.metric.sign * (study.estimate.value - guess)
    is_all_batch = gap.value > (1 - SKILL_LEFT) * skill and not study.clearly_beats(measures["within"], guess)
    if gap.counts and is_all_batch:
        return "fail" if effect.follows and study.has_skill else "warn"
    # Strong confounding leaves few rows to compare, so the gap is least sure where it is most likely.
    is_flattered = effect.follows and (gap.counts or (gap.value > 0 and gap.bounds[1] >= 2 * gap.limit))
    return "warn" if is_flattered or effect.is_partly_unchecked else "pass"


def _verdict(effect: BatchEffect, status: Status) -> str:
    if status == "fail":
        return ": little or no skill is left."
    if effect.follows and effect.gap.counts:
        return ": part of the score comes from telling batches apart."
    if effect.is_partly_unchecked:
        share = percent(effect.uncompared)
        return f", but {share} of rows are in batches with a single outcome and cannot be checked."
    if not effect.follows and status == "warn":
        return f". Skill within batches is not shown (95% CI {effect.within(effect.study.predictions).interval()})."
    if not effect.follows:
        return ", but for the same outcome its predictions do not clearly differ between batches."
    return ", and its predictions follow the batch, so the score may be flattered." if status == "warn" else "."


def _advice(effect: BatchEffect) -> str:
    if not effect.is_separable:
        return "Measure every outcome in the same batches. Batch correction cannot repair this."
    return "Report the score within batches and on a new batch. Fit any batch correction without the test rows’ labels."


def _table(effect: BatchEffect) -> Table:
    levels, shown = effect.levels, effect.levels.largest(SHOWN)
    rows = [
        [f"Batch {letter}", f"{np.sum(levels.codes == level):,}", *effect.described(level).values()]
        for letter, level in zip(ascii_uppercase, shown, strict=False)
    ]
    which = "each batch" if len(rows) == len(levels.names) else f"the largest of {len(levels.names):,} batches"
    # Never by name: a column that was taken for a batch may hold patients' numbers.
    caption = f"The outcome in {which} of {quoted(levels.column)}, lettered from the largest."
    return Table(caption, ["Batch", "Rows", *effect.described(shown[0])], rows)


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
    check=check,
    tasks=EFFECTS,
    needs=(BATCHES,),
)
