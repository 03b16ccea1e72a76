"""Preprocessing done the wrong way and the right way: pairs of trials that differ only in where one step is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder

from reportgen.arrays import Floats, Labels
from reportgen.dataset.targets.target import Target
from reportgen.designs.design import Design, Fold, Splits
from reportgen.engine.engine import Trial
from reportgen.engine.fitting import contained, inner_folds, take
from reportgen.engine.study import Study
from reportgen.predictors.builtin.samplers import smote
from reportgen.predictors.predictor import Predictor
from reportgen.predictors.steps import DROP_CONSTANT, IMPUTE, MIN_MAX, SCALE, STANDARDISE, Step, Training

SELECTED = 20  # Judgement: the size of a usual signature.
COMPONENTS = 10  # Judgement: a usual number of principal components.
OVERSAMPLED_FROM = 1.5  # Judgement: the class ratio from which someone would think of SMOTE.
OVERSAMPLED_ROWS = 10_000  # Budget: SMOTE's search for neighbours grows with the square of the rows.


@dataclass(frozen=True)
class Shortcut:
    key: str
    name: str
    study: Study  # The rows and rounds on which it is priced.
    before: Trial  # The step fitted on every row, test rows included.
    inside: Trial
    cause: str = ""  # Where it is not the key.


def shortcuts(whole: Study) -> Iterator[Shortcut]:
    """Those that apply to this table, made one at a time because each holds a copy of it."""
    study, dataset, model = whole.for_comparisons(), whole.dataset, whole.editable_model
    scaled = study.default_model if model.ignores_scale else model
    seed = study.design.seed
    # Scaling and selection stand beside the estimate on the ladder, so they get its rounds where that is cheap.
    routine = whole if model.is_linear and whole.size <= whole.effort.comparison_rows else study

    # scikit-learn's scalers pass over missing cells, which leaves imputation inside the folds on both sides.
    unscaled = scaled.with_steps(IMPUTE, DROP_CONSTANT)
    yield _moved(routine, "scaling", Step(SCALE.name, StandardScaler()), unscaled, scaled)
    yield _moved(study, "min_max", Step(MIN_MAX.name, MinMaxScaler()), unscaled, unscaled.then(MIN_MAX))
    if np.isnan(dataset.numeric).any():
        yield _moved(study, "imputation", IMPUTE, model, model)

    width = int(np.count_nonzero(np.fmin.reduce(dataset.matrix) < np.fmax.reduce(dataset.matrix)))
    fewest_rows = min(len(fold.train) for repeat in study.design.splits for fold in repeat)
    if kept := min(SELECTED, width // 2):
        selector = SelectKBest(dataset.target.f_test, k=kept)
        noun = "encoded features" if whole.dataset.categorical else "features"
        yield _added(routine, model, "selection", Step(f"selecting {kept} of {width:,} {noun}", selector))
    if components := min(COMPONENTS, width // 2, fewest_rows // 2):
        pca = Step("principal components", PCA(components, random_state=seed), uses_labels=False)
        yield _added(study, model, "pca", pca)
    if dataset.target.classes and max(counts := np.bincount(dataset.target.strata)) >= OVERSAMPLED_FROM * min(counts):
        fewer = study.on(study.design.at_most(OVERSAMPLED_ROWS))
        yield _added(fewer, model.uncorrected, "oversampling", smote(seed))
    if dataset.categorical:
        yield _target_encoding(study, model)
    yield from _own_steps(study)


def _moved(study: Study, key: str, step: Step, rest: Predictor, model: Predictor) -> Shortcut:
    """`model` does the step's work inside the folds, and `rest` is what remains of it."""
    return Shortcut(key, step.name, study, _before(study, [step], rest), Trial(model, study.design.splits))


def _added(study: Study, model: Predictor, key: str, step: Step) -> Shortcut:
    before = _before(study, [IMPUTE, *STANDARDISE, step], model.with_steps())
    return Shortcut(key, step.name, study, before, Trial(model.then(step), study.design.splits))


class _MeanEncoder:
    """Target encoding of the leading columns as it is done by hand: without TargetEncoder's protective inner folds."""

    def __init__(self, columns: int, target: Target) -> None:
        self.columns, self.target = columns, replace(target, values=target.values[:0])
        self.encoder = TargetEncoder(target_type=target.encoder_type)

    def fit_transform(self, features: Floats, labels: Labels) -> Floats:
        self.encoder.fit(
            features[:, : self.columns], labels if self.target.classes else self.target.as_columns(labels)[:, 0]
        )
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        return np.hstack([self.encoder.transform(features[:, : self.columns]), features[:, self.columns :]])


def _target_encoding(study: Study, model: Predictor) -> Shortcut:
    dataset = study.dataset
    codes = [pd.factorize(dataset.features[name], use_na_sentinel=False)[0] for name in dataset.categorical]
    features = np.column_stack([*codes, dataset.numeric])
    step = Step("target encoding", _MeanEncoder(len(codes), dataset.target))
    inside = Trial(model.with_steps(step, *model.steps), study.design.splits, features)
    return Shortcut("target_encoding", step.name, study, _before(study, [step], model, features), inside)


def _own_steps(study: Study) -> Iterator[Shortcut]:
    """A step cannot be fitted on every row without those before it, so each is compared with stopping one short."""
    model = study.model
    inside = Trial(model, study.design.splits)
    for place in model.authors_steps:
        done, step = place + 1, model.steps[place]
        try:
            before = _before(study, list(model.steps[:done]), model.with_steps(*model.steps[done:]))
        except RowsRemovedError:
            return
        yield Shortcut(f"step_{done}", f"the model’s step {done} ({step.name})", study, before, inside, "step")
        inside = before


class RowsRemovedError(Exception):
    """A sampler dropped or reordered rows, so the two sides would not be scored on the same ones."""


def _before(study: Study, steps: list[Step], rest: Predictor, features: Any = None) -> Trial:
    """The steps fitted on every row in play, and the rest of the model cross-validated on what they leave."""
    design, labels = study.design, study.target.values
    features = study.engine.features_for(rest) if features is None else features
    rows = design.ranked(design.rows) if rest.editable else design.rows
    folds = inner_folds(Fold(rows, rows[:0], design))
    with contained():
        rest.prepare_process(design.seed)
        features, resampled, *_ = Training(take(features, rows), labels[rows], folds).through(steps)
    real = len(design.rows)
    if not np.array_equal(resampled[:real], labels[rows]):
        raise RowsRemovedError
    places = np.append(np.zeros(len(labels), dtype=np.intp), np.arange(real, len(resampled)))
    places[rows] = np.arange(real)
    if len(resampled) == real:
        return Trial(rest, design.splits, features, places=places)
    return Trial(rest, _with_made_up(design, resampled[real:]), features, np.append(labels, resampled[real:]), places)


def _with_made_up(design: Design, classes: Labels) -> Splits:
    """The same folds, with an oversampler's rows dealt among them. Only real rows are scored."""
    added = len(design.units) + np.arange(len(classes))
    units, ranks = (np.append(own, added) for own in (design.units, design.ranks_of(np.arange(len(design.units)))))
    wider = replace(design, units=units, classes=np.append(design.classes, classes), ranks=ranks)

    def widened(fold: Fold, number: int) -> Fold:
        return Fold(np.append(fold.train, added[added % design.fold_count != number]), fold.test, wider)

    return [[widened(fold, number) for number, fold in enumerate(repeat)] for repeat in design.splits]
