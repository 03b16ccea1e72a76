"""Does the result hang on a preprocessing choice?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.audits.audit import Audit, skipped
from reportgen.audits.choices import transformers as variants
from reportgen.audits.comparisons import alternatives
from reportgen.audits.comparisons.alternatives import Alternative
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Splits, each_fold
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import ignores_scale
from reportgen.predictors.predictor import Model
from reportgen.predictors.steps import DROP_CONSTANT, IMPUTE, STANDARDISE, MedianImputer
from reportgen.results.finding import Finding
from reportgen.results.measure import Measure
from reportgen.results.phrases import capitalised, number
from reportgen.scoring import intervals

SKILL_LOST = 2 / 3
"""The share of the better choice's lead over guessing that the worse must lose for the conclusion to change."""
NEIGHBOUR_WORK = 2e7
"""Rows with a missing cell × rows × columns, up to which nearest-neighbour imputation is tried."""
FEWEST_COMPLETE, FEWEST_COMPLETE_PER_CLASS = 10, 2
ADVICE = "State which preprocessing was used, and whether it was chosen before any score was seen."


def run(whole: Study) -> Finding:
    study = alternatives.affordable(whole)
    model = study.built_in_model.untuned
    choices = {key: (name, trial) for key, name, trial in _choices(study, model)}
    if not choices:
        return skipped("No other choice applies: the model ignores scale, and there is nothing to impute, code or bin.")
    score, others = alternatives.compare(study, model, dict(choices.values()))
    decisive = [other for other in others if _changes_conclusion(study, score, other)]
    # What a stand-in hangs on says too little about the authors' model to warn of.
    is_warned = bool(decisive) and not study.model.is_own
    stand_in = "" if model == study.model else f"With {'default' if study.model.is_own else 'untuned'} {model.name}, "
    keys = {name: key for key, (name, _) in choices.items()}
    return Finding(
        status="warn" if is_warned else "pass",
        summary=capitalised(stand_in + _summary(score, others, decisive)) + study.reduction(whole),
        detail="The usual choices are median imputation, one-hot codes and standard scaling. Each alternative changes "
        "one of them, inside the training folds.",
        advice=ADVICE if any(other.is_better or other.is_worse for other in others) else "",
        measures={"usual": score} | {keys[other.name]: other.score for other in others},
        tables=[alternatives.table(study, whole, "Preprocessing", ("the usual choices", score), others)],
    )


def _choices(study: Study, model: Model) -> Iterator[tuple[str, str, Trial | Model]]:
    dataset, design = study.dataset, study.design
    matrix = dataset.matrix[design.rows]
    filled = MedianImputer().fit_transform(matrix)
    if not ignores_scale(model):
        yield "min_max", variants.MIN_MAX.name, model.with_steps(IMPUTE, DROP_CONSTANT, variants.MIN_MAX)
        if variants.are_skewed(filled).any():
            yield "log", variants.LOGARITHM.name, model.with_steps(IMPUTE, variants.LOGARITHM, STANDARDISE)
    if variants.has_many_values(filled).any():
        yield "binning", variants.BINNING.name, model.with_steps(IMPUTE, variants.BINNING, STANDARDISE)
    if incomplete := np.count_nonzero(np.isnan(matrix).any(axis=1)):
        yield "constant", variants.IMPUTE_ZERO.name, model.with_steps(variants.IMPUTE_ZERO, STANDARDISE)
        if incomplete * matrix.size * design.repeats <= NEIGHBOUR_WORK:
            yield "knn", variants.IMPUTE_NEIGHBOURS.name, model.with_steps(variants.IMPUTE_NEIGHBOURS, STANDARDISE)
        if splits := _complete_cases(study):
            yield "complete_cases", "training on complete rows only", Trial(model, splits)
    if any(len(levels) > 2 for levels in dataset.levels.values()):
        yield "ordinal", "categories as numbers", Trial(model, design.splits, _with_codes(dataset))


def _complete_cases(study: Study) -> Splits | None:
    """Every test row is still scored, or the two scores would be of different rows."""
    is_complete, classes = np.isfinite(study.dataset.numeric.sum(axis=1)), study.design.classes
    splits = each_fold(study.design.splits, lambda fold: replace(fold, train=fold.train[is_complete[fold.train]]))
    counts = np.array([np.bincount(classes[f.train], minlength=classes.max() + 1) for folds in splits for f in folds])
    return splits if counts.min() >= FEWEST_COMPLETE_PER_CLASS and counts.sum(axis=1).min() >= FEWEST_COMPLETE else None


def _with_codes(dataset: Dataset) -> Floats:
    codes = [dataset.matrix[:, dataset.origins == name].argmax(axis=1) for name in dataset.categorical]
    return np.column_stack([dataset.numeric, *codes])


def _changes_conclusion(study: Study, usual: Measure, other: Alternative) -> bool:
    """Only a gain counts: that a choice which nobody made would lose the signal says nothing against the estimate."""
    guess = study.guess
    return (
        other.is_better
        and study.clearly_beats(other.score, guess)
        and not study.clearly_beats(usual, guess)
        and other.lead.value >= SKILL_LOST * abs(other.score.value - guess)
    )


def _summary(score: Measure, others: list[Alternative], decisive: list[Alternative]) -> str:
    def text(other: Alternative) -> str:
        return number(other.score.value, score.digits)

    best, worst = others[0], others[-1]
    if decisive:
        return (
            f"the conclusion hangs on preprocessing: the score is {text(decisive[0])} with {decisive[0].name}, but "
            f"{score.text()} with the usual choices, which do not clearly beat guessing."
        )
    changes = [f"rises to {text(other)} with {other.name}" for other in others if other.is_better][:1]
    changes += [f"falls to {text(other)} with {other.name}" for other in others if other.is_worse][-1:]
    if changes:
        return f"the score depends on preprocessing: from {score.text()} it {', and '.join(changes)}."
    ends = dict.fromkeys(map(text, sorted([best, worst], key=lambda other: other.score.value)))
    tried = f"{len(others)} other ways to prepare the table give" if len(others) > 1 else f"using {best.name} gives"
    return f"{tried} {' to '.join(ends)}, against {score.text()}: no clear difference."


AUDIT = Audit(
    id="choices",
    title="Preprocessing choices",
    section="Optimization",
    question="Does the result hang on a preprocessing choice?",
    method="Changes one choice at a time, on the same folds: min-max scaling, logarithms of skewed columns, quantile "
    "bins, zero or nearest-neighbour imputation, training on complete rows only, and categories as numbers. Only those "
    "that apply to the table are tried. The authors’ own pipeline is never altered, so the default model stands in.",
    rule=f"A difference is clear from {intervals.MATTERS}, with a paired interval that excludes zero after allowing "
    "for the number of choices, or two intervals that do not overlap. Warns when another choice clearly beats guessing "
    "and the usual ones do not, and most of its skill is owed to that choice.",
    limits="Scaling also changes how hard a fixed penalty bites, so a difference may vanish with tuning. It does not "
    "try combinations, and cannot know how many choices the authors tried.",
    run=run,
)
