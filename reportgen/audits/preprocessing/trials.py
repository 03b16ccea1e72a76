"""Preprocessing done the wrong way and the right way: pairs of trials that differ only in where one step is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder

from reportgen.arrays import Floats, Labels
from reportgen.audits.choices.transformers import MIN_MAX
from reportgen.designs.design import Design, Fold, Splits
from reportgen.engine.engine import Trial
from reportgen.engine.fitting import contained, inner_folds, set_stage, take
from reportgen.engine.study import Study
from reportgen.predictors.builtin.families import ignores_scale
from reportgen.predictors.builtin.samplers import smote
from reportgen.predictors.predictor import Model, Training
from reportgen.predictors.steps import DROP_CONSTANT, IMPUTE, STANDARDISE, Columns, Step

SELECTED, COMPONENTS = 20, 10
OVERSAMPLED_FROM = 1.5
"""The class ratio from which someone would think of SMOTE."""
OVERSAMPLED_ROWS = 10_000
"""Its search for neighbours grows with the square of the rows."""


@dataclass(frozen=True)
class Shortcut:
    key: str
    name: str
    study: Study
    """The rows and rounds on which it is priced."""
    before: Trial
    """The step fitted on every row, test rows included."""
    inside: Trial


def shortcuts(whole: Study) -> Iterator[Shortcut]:
    """Those that apply to this table, made one at a time because each holds a copy of it."""
    study, dataset, model = whole.for_comparisons(), whole.dataset, whole.built_in_model
    scaled = study.default_model if ignores_scale(model) else model
    classes, seed = dataset.target.classes, study.design.seed
    # Scaling and selection stand beside the estimate on the ladder, so they get its rounds where that is cheap.
    routine = whole if model.is_linear and whole.size <= whole.settings.workload.comparison_rows else study

    # scikit-learn's scalers pass over missing cells, which leaves imputation inside the folds on both sides.
    unscaled = scaled.with_steps(IMPUTE, DROP_CONSTANT)
    yield _moved(routine, "scaling", Step(STANDARDISE.name, StandardScaler()), unscaled, scaled)
    yield _moved(study, "min_max", Step(MIN_MAX.name, MinMaxScaler()), unscaled, unscaled.then(MIN_MAX))
    if np.isnan(dataset.numeric).any():
        yield _moved(study, "imputation", IMPUTE, model, model)

    width = int(np.count_nonzero(np.fmin.reduce(dataset.matrix) < np.fmax.reduce(dataset.matrix)))
    fewest_rows = min(len(fold.train) for repeat in study.design.splits for fold in repeat)
    if kept := min(SELECTED, width // 2):
        selector = SelectKBest(f_classif if classes else f_regression, k=kept)
        yield _added(routine, model, "selection", Step(f"selecting {kept} of {width:,} features", selector))
    if components := min(COMPONENTS, width // 2, fewest_rows // 2):
        pca = Step("principal components", PCA(components, random_state=seed), uses_labels=False)
        yield _added(study, model, "pca", pca)
    if classes and max(counts := np.bincount(dataset.target.values)) >= OVERSAMPLED_FROM * min(counts):
        fewer = study.on(study.design.at_most(OVERSAMPLED_ROWS))
        yield _added(fewer, model.uncorrected, "oversampling", smote(seed))
    if dataset.categorical:
        yield _target_encoding(study, model)
    if study.model.is_own:
        yield from _own_steps(study)


def _moved(study: Study, key: str, step: Step, rest: Model, model: Model) -> Shortcut:
    """`model` does the step's work inside the folds, and `rest` is what remains of it."""
    return Shortcut(key, step.name, study, _before(study, [step], rest), Trial(model, study.design.splits))


def _added(study: Study, model: Model, key: str, step: Step) -> Shortcut:
    before = _before(study, [IMPUTE, STANDARDISE, step], model.with_steps())
    return Shortcut(key, step.name, study, before, Trial(model.then(step), study.design.splits))


class _MeanEncoder:
    """Target encoding of the leading columns as it is done by hand: without TargetEncoder's protective inner folds."""

    def __init__(self, columns: int, classes: int) -> None:
        self.columns = columns
        self.encoder = TargetEncoder(target_type="auto" if classes else "continuous")

    def fit_transform(self, features: Floats, labels: Labels) -> Floats:
        self.encoder.fit(features[:, : self.columns], labels)
        return self.transform(features)

    def transform(self, features: Floats) -> Floats:
        return np.hstack([self.encoder.transform(features[:, : self.columns]), features[:, self.columns :]])


def _target_encoding(study: Study, model: Model) -> Shortcut:
    dataset = study.dataset
    codes = [pd.factorize(dataset.features[name], use_na_sentinel=False)[0] for name in dataset.categorical]
    features = np.column_stack([*codes, dataset.numeric])
    step = Step("target encoding", _MeanEncoder(len(codes), len(dataset.target.classes)))
    inside = Trial(model.with_steps(step, *model.steps), study.design.splits, features)
    return Shortcut("target_encoding", step.name, study, _before(study, [step], model, features), inside)


def _own_steps(study: Study) -> Iterator[Shortcut]:
    """A step cannot be fitted on every row without those before it, so each is compared with stopping one short."""
    model = study.model
    inside = Trial(model, study.design.splits)
    for done, step in enumerate(model.steps, start=1):
        if isinstance(step.template, Columns):
            continue
        try:
            before = _before(study, list(model.steps[:done]), model.with_steps(*model.steps[done:]))
        except RowsRemovedError:
            return
        yield Shortcut(f"step_{done}", f"the model’s step {done} ({step.name})", study, before, inside)
        inside = before


class RowsRemovedError(Exception):
    """A sampler dropped or reordered rows, so the two sides would not be scored on the same ones."""


def _before(study: Study, steps: list[Step], rest: Model, features: Any = None) -> Trial:
    """The steps fitted on every row in play, and the rest of the model cross-validated on what they leave."""
    design, labels = study.design, study.dataset.target.values
    features = study.engine.features_for(rest) if features is None else features
    folds = inner_folds(Fold(design.rows, design.rows[:0], design), bool(rest.learner.classes))
    with contained():
        set_stage(rest, design.seed)
        features, resampled, *_ = Training(take(features, design.rows), labels[design.rows], folds).through(steps)
    real = len(design.rows)
    if not np.array_equal(resampled[:real], labels[design.rows]):
        raise RowsRemovedError
    places = np.append(np.searchsorted(design.rows, np.arange(len(labels))), np.arange(real, len(resampled)))
    if len(resampled) == real:
        return Trial(rest, design.splits, features, places=places)
    return Trial(rest, _with_made_up(design, resampled[real:]), features, np.append(labels, resampled[real:]), places)


def _with_made_up(design: Design, classes: Labels) -> Splits:
    """The same folds, with an oversampler's rows dealt among them. Only real rows are scored."""
    added = len(design.units) + np.arange(len(classes))
    wider = replace(design, units=np.append(design.units, added), classes=np.append(design.classes, classes))
    return [
        [
            Fold(np.append(fold.train, added[added % len(repeat) != number]), fold.test, wider)
            for number, fold in enumerate(repeat)
        ]
        for repeat in design.splits
    ]
