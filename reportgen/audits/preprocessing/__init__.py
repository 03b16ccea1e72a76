"""What would fitting a preprocessing step before the split add?"""

from dataclasses import dataclass

from msgspec import structs

from reportgen.audits.audit import Audit, work_on
from reportgen.audits.preprocessing.trials import OVERSAMPLED_ROWS, Shortcut, shortcuts
from reportgen.engine.study import Study
from reportgen.results import Dot, Finding, Gap, Measure, Table, Work, capitalised, listed, number
from reportgen.scoring import intervals

ALWAYS_ON_LADDER = ("scaling", "selection")
USUAL_TRIALS = 8  # Judgement: for the forecast of the time left.


@dataclass(frozen=True)
class StepBias:
    key: str
    cause: str
    name: str
    study: Study
    model: str | None  # The model that stood in for the audited one, if one did.
    before: Measure
    inside: Measure
    gap: Gap

    @property
    def scores(self) -> tuple[str, str]:
        return number(self.before.value, self.gap.decimals), number(self.inside.value, self.gap.decimals)


def check(whole: Study) -> Finding:
    biases = [_bias(shortcut) for shortcut in shortcuts(whole)]
    costly = sorted((bias for bias in biases if bias.gap.counts), key=lambda bias: -bias.gap.value)
    measures: dict[str, Measure] = {}
    for bias in biases:
        found = {"gap": bias.gap.plain(), "before": bias.before, "inside": bias.inside}
        measures |= {f"{bias.key}_{name}": measure for name, measure in found.items()}
    return Finding(
        status="avoided" if costly else "pass",
        summary=_summary(biases, costly),
        detail="This report’s estimate fits every step inside the training folds. This audit cannot see steps "
        "that were applied before the table was saved.",
        advice=f"State that {listed(bias.name for bias in costly)} used only training rows, or "
        f"{'was' if len(costly) == 1 else 'were'} not used. Putting every step in one pipeline ensures this."
        if costly
        else "",
        causes=list(dict.fromkeys(bias.cause for bias in costly)),
        measures=measures,
        rungs=[_rung(bias) for bias in biases if bias.gap.counts or _is_routine(bias, whole)],
        tables=[_table(biases, whole)],
    )


def _bias(shortcut: Shortcut) -> StepBias:
    study, model, trials = shortcut.study, shortcut.inside.model, (shortcut.before, shortcut.inside)
    gets_every_round = shortcut.key in ALWAYS_ON_LADDER and model.is_linear and study.model.is_linear
    before, inside = study.predict(*trials) if gets_every_round else study.predict_until(study.cannot_count, *trials)
    study = study.behind(inside)
    stand_in = None if model.name == study.model.name else model.name
    scores = study.score(before), study.score(inside), study.gap(before, inside)
    return StepBias(shortcut.key, shortcut.cause or shortcut.key, shortcut.name, study, stand_in, *scores)


def _is_routine(bias: StepBias, whole: Study) -> bool:
    return bias.key in ALWAYS_ON_LADDER and bias.model is None and bias.study is whole


def _summary(biases: list[StepBias], costly: list[StepBias]) -> str:
    scaling = biases[0]
    verdict = "inflates the score" if scaling.gap.counts else "makes no clear difference"
    if max(map(abs, scaling.gap.bounds)) < scaling.gap.limit or abs(scaling.gap.value) < scaling.gap.limit / 2:
        verdict = "is harmless"
    stand_in = f", with {scaling.model}" if scaling.model else ""
    about_scaling = f"Scaling before the split {verdict} ({' against '.join(scaling.scores)}{stand_in})"
    others = [bias for bias in costly if bias is not scaling]
    if not costly:
        return f"No step that was tried clearly inflates the score when done before the split. {about_scaling}."
    if not others:
        return f"{about_scaling}. No other step that was tried clearly does."
    worst, *rest = others
    before, inside = worst.scores
    also = f" The score would also be inflated by {listed(bias.name for bias in rest)}." if rest else ""
    return (
        f"{capitalised(worst.name)} before the split would inflate the score to {before}, from {inside} inside "
        f"the folds{f' (with {worst.model})' if worst.model else ''}.{also} {about_scaling}."
    )


def _rung(bias: StepBias) -> Dot:
    label = f"{capitalised(bias.name)} before the split" + (f", with {bias.model}" if bias.model else "")
    return Dot(label, bias.before, "alert" if bias.gap.counts else "muted", bias.inside.value)


def _table(biases: list[StepBias], whole: Study) -> Table:
    study = whole.for_comparisons()
    reduction = study.reduction(whole)
    if reduction and biases[0].study is whole:
        reduction = f"{reduction.removesuffix('.')}, but for standard scaling and selection."
    rows, decimals = [], max(bias.gap.decimals for bias in biases)
    are_cut_short = [bias.study.design.repeats < study.design.repeats for bias in biases]
    for bias, is_cut_short in zip(biases, are_cut_short, strict=True):
        name, gap = capitalised(bias.name) + "*" * bool(bias.model), structs.replace(bias.gap, decimals=decimals)
        scores = (number(score.value, decimals) for score in (bias.before, bias.inside))
        rows.append([name + "†" * is_cut_short, *scores, gap.in_brief(), "yes" if gap.counts else "no"])
    caption = (
        f"{capitalised(study.metric.label)} on the same folds when a step is fitted on all rows before the split, and "
        f"inside each training fold. A positive difference means that the first score is too optimistic.{reduction}"
    )
    if any(bias.key == "oversampling" for bias in biases):
        caption += " SMOTE adds synthetic rows of the rare class, but only real rows are scored"
        is_thinned = len(study.design.rows) > OVERSAMPLED_ROWS
        caption += f", on a subsample of about {OVERSAMPLED_ROWS:,}." if is_thinned else "."
    if stand_in := next((bias.model for bias in biases if bias.model), None):
        why = f", because {study.model.name} ignores scale" if study.model.ignores_scale else ""
        caption += f" *Measured with {stand_in}{why}."
    caption += " †Stopped after one or two rounds of folds, as the result was clear." * any(are_cut_short)
    return Table(caption, ["Step", "Before the split", "Inside the folds", "Difference (95% CI)", "Inflated"], rows)


def forecast(whole: Study) -> Work:
    study, model = whole.for_comparisons(), whole.model
    if not model.is_slow:
        return work_on(study, whole, USUAL_TRIALS * study.design.fits, weight=0.5 if whole.is_costly() else 1)
    # The default model stands in for the authors' own, but for the steps of their pipeline.
    fits = (
        (USUAL_TRIALS if model.editable else len(model.authors_steps) + 1)
        * study.design.fold_count
        * min(2, study.design.repeats)
    )
    return work_on(study, whole, fits)


AUDIT = Audit(
    id="preprocessing",
    title="Preprocessing",
    section="Optimization",
    question="Would preprocessing all rows before the split inflate the score?",
    method="On the same folds, fits each step once on all rows and once inside each training fold: standard and "
    "min-max scaling, imputation, feature selection, principal components, SMOTE, target encoding, and each step of "
    "the authors’ pipeline. Only steps that apply to the table are tried.",
    rule=f"Avoided when a difference is at least {intervals.MATTERS} and its confidence interval excludes zero.",
    limits="The audit measures what each mistake would add, not whether the authors made it. It cannot undo a step "
    "applied before the table was saved, and stops at a pipeline step that removes rows.",
    check=check,
    causes=("scaling", "min_max", "imputation", "selection", "pca", "oversampling", "target_encoding", "step"),
    forecast=forecast,
)
