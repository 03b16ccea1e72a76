"""Does the result hang on a preprocessing choice?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reportgen.arrays import Floats, Labels
from reportgen.audits.audit import OF_STAND_IN, REFIT, Audit, skipped
from reportgen.audits.comparisons import alternatives
from reportgen.audits.comparisons.alternatives import Alternative
from reportgen.dataset.dataset import Dataset
from reportgen.designs.design import Splits, each_fold
from reportgen.engine.engine import Trial
from reportgen.engine.study import Study
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.steps import DROP_CONSTANT, IMPUTE, MIN_MAX, STANDARDISE, Imputer, Step
from reportgen.results import Finding, Measure, capitalised, number
from reportgen.scoring import Predictions, intervals

BINS = 5  # Literature: the default of scikit-learn's KBinsDiscretizer.
SKEWED_FROM = 1.0  # Judgement: the skewness from which an analyst would take logarithms.
SKILL_LOST = 2 / 3  # Judgement: losing this share of the lead over guessing changes the conclusion.
NEIGHBOUR_WORK = 2e7  # Budget: incomplete rows × rows × columns, for nearest-neighbour imputation.
FEWEST_COMPLETE = 10  # Judgement: rows that a complete-case fit needs.
FEWEST_COMPLETE_PER_CLASS = 2  # Judgement: the same for each class.


def check(whole: Study) -> Finding:
    study = alternatives.affordable(whole)
    model = study.editable_model.untuned
    choices = {key: (name, trial) for key, name, trial in _choices(study, model)}
    if not choices:
        return skipped("No other choice applies: the model ignores scale, and there is nothing to impute, code or bin.")

    def are_alike(usual: Predictions, *others: Predictions) -> bool:
        return all(study.cannot_count(usual, other) and study.cannot_count(other, usual) for other in others)

    tried = study.predict_until(are_alike, model, *(trial for _, trial in choices.values()))
    study = study.behind(tried[0])
    score, others = alternatives.compare(study, [name for name, _ in choices.values()], *tried)
    decisive = [other for other in others if _changes_conclusion(study, score, other)]
    is_audited = study.model.editable is not None
    depends = any(other.is_better or other.is_worse for other in others)
    stand_in = "" if model == study.model else f"With {'untuned' if is_audited else 'default'} {model.name}, "
    summary = capitalised(stand_in + _summary(score, others, decisive)) + study.reduction(whole)
    keys = {name: key for key, (name, _) in choices.items()}
    return Finding(
        # It is measured on a built-in model, which says too little about the authors' own to warn of.
        status="skipped" if depends else "pass",
        summary=f"{OF_STAND_IN} {summary}" if depends else summary,
        detail="The usual choices are median imputation, one-hot codes and standard scaling. Each alternative changes "
        "one of them, inside the training folds.",
        measures={"usual": score} | {keys[other.name]: other.score for other in others},
        tables=[alternatives.table(study, whole, "Preprocessing", ("the usual choices", score), others)],
    )


def _choices(study: Study, model: Predictor) -> Iterator[tuple[str, str, Trial | Predictor]]:
    dataset, design = study.dataset, study.design
    matrix = dataset.matrix[design.rows]
    filled = Imputer().fit_transform(matrix)
    if not model.ignores_scale:
        yield "min_max", MIN_MAX.name, model.with_steps(IMPUTE, DROP_CONSTANT, MIN_MAX)
        if are_skewed(filled).any():
            yield "log", LOGARITHM.name, model.with_steps(IMPUTE, LOGARITHM, *STANDARDISE)
    if has_many_values(filled).any():
        yield "binning", BINNING.name, model.with_steps(IMPUTE, BINNING, *STANDARDISE)
    if incomplete := np.count_nonzero(np.isnan(matrix).any(axis=1)):
        yield "constant", IMPUTE_ZERO.name, model.with_steps(IMPUTE_ZERO, *STANDARDISE)
        if incomplete * matrix.size * design.repeats <= NEIGHBOUR_WORK:
            yield "knn", IMPUTE_NEIGHBOURS.name, model.with_steps(IMPUTE_NEIGHBOURS, *STANDARDISE)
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
    only_other_beats = study.clearly_beats(other.score, guess) and not study.clearly_beats(usual, guess)
    return other.is_better and only_other_beats and other.lead.value >= SKILL_LOST * abs(other.score.value - guess)


def _summary(score: Measure, others: list[Alternative], decisive: list[Alternative]) -> str:
    def text(other: Alternative) -> str:
        return number(other.score.value, score.digits)

    best, worst = others[0], others[-1]
    if decisive:
        return (
            f"the conclusion depends on preprocessing: the score is {text(decisive[0])} with {decisive[0].name}, but "
            f"{score.text()} with the usual choices, which do not clearly beat guessing."
        )
    changes = [f"rises to {text(other)} with {other.name}" for other in others if other.is_better][:1]
    changes += [f"falls to {text(other)} with {other.name}" for other in others if other.is_worse][-1:]
    if changes:
        return f"preprocessing matters: the score of {score.text()} {', and '.join(changes)}."
    ends = dict.fromkeys(map(text, sorted([best, worst], key=lambda other: other.score.value)))
    tried = f"{len(others)} other choices give" if len(others) > 1 else f"using {best.name} gives"
    return f"preprocessing makes no clear difference: {tried} {' to '.join(ends)}, against {score.text()}."


class Logarithm:
    """log(x + c) of each column that is right-skewed and never negative; c is half its smallest positive value."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.columns = np.flatnonzero(are_skewed(features))
        chosen = features[:, self.columns]
        self.offset = np.where(chosen > 0, chosen, np.inf).min(axis=0) / 2
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        logged = features.copy()
        logged[:, self.columns] = np.log(np.maximum(features[:, self.columns], 0) + self.offset)
        return logged


def are_skewed(features: Floats) -> Labels:
    """Of a table with no missing cells. A column with two values is skewed when one is rare, but no log changes it."""
    lowest = features.min(axis=0)
    centred = features - features.mean(axis=0)
    squares = centred * centred
    is_skewed = (squares * centred).mean(axis=0) > SKEWED_FROM * squares.mean(axis=0) ** 1.5
    return np.asarray(is_skewed & (lowest >= 0) & has_many_values(features))


def has_many_values(features: Floats) -> Labels:
    return np.asarray(((features > features.min(axis=0)) & (features < features.max(axis=0))).any(axis=0))


class Binner:
    """Each column of more than two values as the number of its quantile bin."""

    def fit_transform(self, features: Floats, labels: object = None) -> Floats:
        self.columns = np.flatnonzero(has_many_values(features))
        self.edges = np.quantile(features[:, self.columns], np.arange(1, BINS) / BINS, axis=0)
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        binned = features.copy()
        binned[:, self.columns] = (features[:, self.columns] > self.edges[:, None]).sum(axis=0)
        return binned


LOGARITHM = Step("logarithms of skewed columns", Logarithm(), uses_labels=False)
BINNING = Step(f"{BINS} quantile bins", Binner(), uses_labels=False)
IMPUTE_ZERO = Step("zero for missing cells", Imputer("zero"), uses_labels=False)
# On standardised columns, so that none dominates the distance by its units.
FROM_NEIGHBOURS = make_pipeline(StandardScaler(), KNNImputer(keep_empty_features=True))
IMPUTE_NEIGHBOURS = Step("nearest-neighbour imputation", FROM_NEIGHBOURS, uses_labels=False)


AUDIT = Audit(
    id="choices",
    title="Preprocessing choices",
    section="Optimization",
    question="Does the result depend on a preprocessing choice?",
    method="Changes one choice at a time, on the same folds: min-max scaling, logarithms of skewed columns, quantile "
    "bins, zero or nearest-neighbour imputation, training on complete rows only, and categories as numbers. Only those "
    "that apply to the table are tried. The authors’ own pipeline is never altered, so the default model stands in.",
    rule=f"A difference is clear from {intervals.MATTERS}, if its confidence interval, widened for the number of "
    "choices, excludes zero, or the two scores’ intervals do not overlap. Passes if no difference is clear. Otherwise "
    "the audit is skipped, as the differences describe only a built-in model.",
    limits="The audit tries no combinations, and cannot know how many choices the authors tried.",
    check=check,
    needs=(REFIT,),
)
