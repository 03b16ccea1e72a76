"""The finding for one batch column."""

from string import ascii_uppercase

import numpy as np

from reportgen.audits.confounding.batch_effect import BatchEffect
from reportgen.audits.confounding.verdict import Verdict
from reportgen.engine.study import Study
from reportgen.results import Corrected, Finding, Measure, Table, listed, number, p_text, percent, quoted

SHOWN = 8  # Layout.
SUMMARIES = {
    Verdict.INSEPARABLE: "The model’s {overall} may be a batch effect, and no analysis of this table can tell. The "
    "{batches} of {name} hardly overlap in outcome, and that column alone scores {alone}.",
    Verdict.CLASS_APART: "The model’s {overall} may in part be a batch effect. Class {isolated} hardly shares a "
    "{batch} of {name} with any other class, and that column alone scores {alone}.",
    Verdict.ALL_BATCH: "The model does little or no better than guessing within the {batches} of {name}: {scores}.",
    Verdict.INFLATED: "Part of the score comes from telling the {batches} of {name} apart: {scores}.",
    Verdict.UNCHECKED: "The score may depend on {name}: {uncompared} of rows are in {batches} with a single outcome "
    "and cannot be checked. On the rest, {scores}.",
    Verdict.UNEXPLAINED: "Part of the score comes from differences between the {batches} of {name}: {scores}.",
    Verdict.NARROW: "The model does little better than guessing within the {batches} of {name}, although its "
    "predictions do not clearly depend on that column: {scores}.",
    Verdict.NOT_PORTABLE: "The score may not carry over to a new {batch} of {name}: {metric} is {across} in {batches} "
    "left out of training, and {overall} overall.",
    Verdict.TOO_FEW: "Too few rows can be compared within {batches} to tell whether the score depends on {name}: "
    "{scores}.",
    Verdict.SICKER: "The {batches} of {name} differ in case mix, as when some centres see sicker patients. That is no "
    "sign of a batch effect, although {scores}.",
    Verdict.NOT_FOLLOWED: "The model does not seem to use {name}: rows with the same outcome get similar predictions "
    "in all its {batches}. The outcome varies less within {batches}, so {scores}.",
    Verdict.NOTHING_TO_LOSE: "The outcome has no clear association with {name}, and the score of {overall} is too near "
    "guessing for a batch effect to matter.",
    Verdict.HOLDS: "There is no sign that the score depends on {name}: {scores}.",
}
QUESTIONS = {
    Verdict.UNEXPLAINED: "Do they differ in their patients, or in how they take measurements?",
    Verdict.NARROW: "Is the model meant to compare cases within one of them?",
}


def finding_for(effect: BatchEffect, verdict: Verdict, whole: Study) -> Finding:
    batching, measures = effect.batching, _measures(effect)
    name = quoted(batching.levels.column)
    # Only the authors know what a column that they did not name is, so it can raise no more than a question.
    status = "open" if batching.guess and verdict.status != "pass" else verdict.status
    ending = QUESTIONS.get(verdict, "")
    if batching.guess:
        ending = (
            f"Is {name} {batching.guess}?"
            if status == "open"
            else f"The column was checked in case it is {batching.guess}."
        )
    corrected = None if status == "pass" else _corrected(effect, verdict, whole)
    return Finding(
        status=status,
        summary=f"{SUMMARIES[verdict].format(**_blanks(effect, measures, verdict))} {ending}".strip(),
        detail=_detail(effect, measures),
        advice="" if status == "pass" else _advice(effect),
        columns=[] if status == "pass" else [batching.levels.column],
        measures=measures,
        corrected=corrected,
        tables=[_table(effect)] if effect.is_linked else [],
    )


def _measures(effect: BatchEffect) -> dict[str, Measure]:
    study = effect.study
    measures = {"association": Measure(effect.strength), "p_value": Measure(effect.link_p)}
    measures["alone"] = study.score(effect.alone)
    if effect.is_separable:
        measures |= {"within": effect.within, "gap": effect.gap.plain()}
        if effect.across:
            measures["across"] = effect.across
        if effect.is_linked and effect.case_mix:
            measures["case_mix"] = effect.case_mix
    return measures


def _blanks(effect: BatchEffect, measures: dict[str, Measure], verdict: Verdict) -> dict[str, str]:
    study, batching = effect.study, effect.batching
    scores = {name: number(score.value, study.estimate.digits) for name, score in measures.items()}
    overall = study.estimate.text()
    if effect.is_separable:
        within = effect.within.with_interval() if verdict is Verdict.TOO_FEW else scores["within"]
        both = f"{study.metric.label} is {within} within {batching.plural} and {overall} overall"
    else:
        both = f"that column alone scores {scores['alone']}, and the model {overall}"
    return scores | {
        "name": quoted(batching.levels.column),
        "batch": batching.noun,
        "batches": batching.plural,
        "metric": study.metric.label,
        "overall": overall,
        "scores": both,
        "across": measures["across"].with_interval() if "across" in measures else "",
        "isolated": listed(map(quoted, effect.isolated), at_most=3),
        "uncompared": percent(effect.uncompared),
    }


def _detail(effect: BatchEffect, measures: dict[str, Measure]) -> str:
    batching, name = effect.batching, quoted(effect.levels.column)
    said = [f"The authors did not name {name} as a batch, but {listed(batching.signs)}."] if batching.signs else []
    said.append(
        f"For the association between {name} and the outcome, {effect.strength_name} is {effect.strength:.2f} "
        f"({p_text(effect.link_p)}). That column alone scores "
        f"{number(measures['alone'].value, effect.study.estimate.digits)}."
    )
    if across := measures.get("across"):
        said.append(f"Within {batching.plural} left out of training, the model scores {across.with_interval()}.")
    if effect.is_linked and effect.is_separable:
        differ = "differ" if effect.follows else "do not clearly differ"
        said.append(
            f"Among rows with the same outcome, predictions {differ} between {batching.plural} "
            f"({p_text(effect.dependence_p)})."
        )
    if share := measures.get("case_mix"):
        said.append(
            f"The features’ effects within {batching.plural} explain a share of {share.with_interval()} of the "
            f"differences in outcome between {batching.plural}. A share near 1 points to different patients, and one "
            "near 0 to a batch effect."
        )
    return " ".join(said)


def _corrected(effect: BatchEffect, verdict: Verdict, whole: Study) -> Corrected | None:
    if not effect.is_separable:
        return None
    which = f"each {effect.batching.noun} of {quoted(effect.levels.column)}"
    left_out = f"with {which} left out of training"
    is_headline = effect.study.metric == whole.metric
    if verdict is Verdict.NOT_PORTABLE:
        if is_headline and effect.across and whole.metric.sign * (whole.estimate.value - effect.across.value) > 0:
            return Corrected.of(effect.across, f"within {which}, left out of training")
        if is_headline:
            return None
    elif not (effect.is_linked and effect.follows and effect.gap.value >= effect.gap.limit):
        return None
    elif is_headline:
        return Corrected.of(effect.within, f"within {which}")
    # An error is the same within batches as over them, but grows in a batch that the model has not seen.
    study = whole.on(effect.study.design)
    if effect.left_out and (score := study.score(effect.left_out)).value > whole.estimate.value:
        return Corrected.of(score, left_out)
    return None


def _advice(effect: BatchEffect) -> str:
    if not effect.is_separable:
        return "Measure samples of every outcome in each batch. Batch correction cannot repair this."
    return "Report the score within batches and on a new batch. Fit any batch correction without the test rows’ labels."


def _table(effect: BatchEffect) -> Table:
    batching, levels = effect.batching, effect.levels
    shown, heading = levels.largest(SHOWN), batching.noun.capitalize()
    rows = [
        [f"{heading} {letter}", f"{np.sum(levels.codes == level):,}", *effect.described(level).values()]
        for letter, level in zip(ascii_uppercase, shown, strict=False)
    ]
    count = len(levels.names)
    which = f"each {batching.noun}" if len(rows) == count else f"the largest of {count:,} {batching.plural}"
    # Never by name: a column that was taken for a batch may hold patients' numbers.
    caption = f"The outcome in {which} of {quoted(levels.column)}, lettered from the largest down."
    return Table(caption, [heading, "Rows", *effect.described(shown[0])], rows)
