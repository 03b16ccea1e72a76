"""The ways to rank features: by the model's own weights or selection, by shuffling, or by a linear model of ours."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.arrays import Floats, Labels
from reportgen.audits.features import importance, reading
from reportgen.audits.features.reading import Readout
from reportgen.dataset.levels import Levels, may_be_described
from reportgen.dataset.targets.target import Target
from reportgen.engine.study import Study
from reportgen.results import Measure, number, quoted, signed
from reportgen.scoring import Predictions

SHOWN = 8  # Layout.
SHOWN_OF_OWN = 15  # Layout.
MOST_SHUFFLED = 100  # Budget: among more features, shuffling one costs much and shows little.
MOST_SHUFFLED_CELLS = 20_000  # Budget: features × encoded columns, as each test row is copied for each feature.
SHUFFLED_ROWS = 1_000  # Budget.
SHUFFLES = 3  # Budget.


@dataclass(frozen=True)
class Ranking:
    study: Study
    by_fold: Floats | None  # Each feature's importance in each fold, unless the model only selects.
    leading: dict[int, Measure]  # The most important features, by place.
    columns: dict[str, list[str]]  # What the table says of those, by heading.
    caption: str
    is_stand_in: bool = False
    kept: Labels | None = None  # Whether each fold's model keeps each feature, if it selects.
    products: list[str] = field(default_factory=list)  # The names of what follows the features.
    levels: dict[int, list[list[str]]] = field(default_factory=dict)
    """The first cells of the lines that go under a category."""


def ranking_of(whole: Study) -> Ranking:
    count = whole.dataset.features.shape[1]
    is_wide = count > MOST_SHUFFLED or count * whole.dataset.matrix.shape[1] > MOST_SHUFFLED_CELLS
    study = whole.for_comparisons().one_round
    readout = reading.read(study) if is_wide or reading.may_tell(whole.model.literal.learner.template) else None
    # Trees' own importances favour features with many values, so shuffling is preferred where it is affordable.
    if readout and (readout.is_linear or readout.selects or (is_wide and readout.weights is not None)):
        return _as_read(study, readout)
    return _by_weight(study) if whole.model.is_linear or is_wide else _by_shuffling(whole)


def _largest(sizes: Floats, count: int) -> list[int]:
    return list(np.argsort(-sizes, kind="stable")[: min(count, np.count_nonzero(sizes > 0))].tolist())


def _digits(values: Floats) -> int:
    """Decimals for two significant digits of the largest."""
    return max(0, 1 - int(np.floor(np.log10(np.abs(values).max() or 1))))


def _as_read(study: Study, readout: Readout) -> Ranking:
    dataset, weights = study.dataset, readout.weights
    names = dataset.features.columns
    sizes = (readout.kept if weights is None else weights).mean(axis=0)
    order = _largest(sizes, SHOWN_OF_OWN)
    leading = {place: Measure(float(sizes[place])) for place in order}
    products = [" × ".join(names[list(origin)]) for origin in readout.origins[len(names) :]]
    caption = "The features that the model selects most often, each fold having chosen its own."
    ranking = Ranking(
        study, weights, leading, {}, caption, kept=readout.kept if readout.selects else None, products=products
    )
    if weights is None:
        return ranking
    texts = [number(sizes[place], _digits(sizes)) for place in order]
    if not readout.is_linear:
        caption = "The trees’ own importances, as shares of their sum, averaged over folds."
        return replace(ranking, columns={"Importance": texts}, caption=caption)
    caption = (
        "The model’s own linear terms, averaged over folds. A weight is the standard deviation of what a feature adds "
        "to the model’s score, with its levels or spline terms taken together."
    )
    are_numbers = [set(names[list(readout.origins[place])]).isdisjoint(dataset.categorical) for place in order]
    cells = [
        _coefficient(readout.coefficients[:, p]) if is_number else ""
        for p, is_number in zip(order, are_numbers, strict=True)
    ]
    levels = {place: _contrasts(study, place, readout.effects[place]) for place in order if place in readout.effects}
    columns = {}
    if any(cells) or any(levels.values()):
        columns["Coefficient (range over folds)"] = cells
        caption += " A number’s coefficient is on the scale that the model gives it"
        caption += f", and a positive one favours {quoted(study.target.positive)}." if study.target.positive else "."
    return replace(ranking, columns=columns | {"Weight": texts}, caption=caption, levels=levels)


def _contrasts(study: Study, place: int, effects: pd.DataFrame) -> list[list[str]]:
    """Each level against the commonest, which means the same however the model codes them."""
    name = str(study.dataset.features.columns[place])
    if not may_be_described(study.dataset, name):
        return []
    levels = Levels.of(study.dataset.features[name], study.design.units)
    # Rare levels have been renamed, so they match no column.
    by_size = (levels.names[code] for code in levels.largest(len(levels.names)))
    reference, *others = [level for level in by_size if level in effects] or [""]
    cells = {level: _coefficient((effects[level] - effects[reference]).to_numpy()) for level in sorted(others)}
    return [[f"{name}: {level} against {reference}", cell] for level, cell in cells.items() if cell]


def _coefficient(by_fold: Floats) -> str:
    if np.isnan(by_fold).any():
        return ""
    mean, low, high = (
        signed(value, max(2, _digits(by_fold))) for value in (by_fold.mean(), by_fold.min(), by_fold.max())
    )
    return f"{mean} ({low} to {high})"


def _by_weight(study: Study) -> Ranking:
    model, target = study.model if study.model.is_linear else study.default_model, study.target
    weights = importance.weights(study, model, study.design.splits[0])
    mean, names = weights.mean(axis=0), study.dataset.features.columns
    order, texts = _largest(np.abs(mean), SHOWN), []
    for place in order:
        has_sign = target.score_count == 1 and names[place] not in study.dataset.categorical
        texts.append((signed if has_sign else number)(float(mean[place]), _digits(mean)))
    caption = (
        f"The largest weights of {model.name}, averaged over folds: how far one standard deviation of a feature moves "
        f"the {target.linear_predictor}."
    )
    if study.dataset.categorical and target.score_count == 1:
        caption += " A category’s levels count together, and have no sign."
    if is_stand_in := model != study.model:
        caption += " The audited model gives no weights, and the table is too wide for permutation importance."
    leading = {place: Measure(float(mean[place])) for place in order}
    return Ranking(study, np.abs(weights), leading, {"Weight": texts}, caption, is_stand_in)


def _by_shuffling(whole: Study) -> Ranking:
    study = whole.for_comparisons(SHUFFLED_ROWS).one_round
    metric = study.metric
    intact, shuffled = importance.shuffled(study, SHUFFLES)
    losses = metric.sign * (metric.value(intact) - np.array([metric.value(each) for each in shuffled]))
    gaps = {place: study.gap(intact, shuffled[place]) for place in _largest(losses, SHOWN)}
    by_fold = np.array([_moved(study.target, intact, each) for each in shuffled]).T
    caption = (
        f"Permutation importance is the {metric.label} {'lost' if metric.sign > 0 else 'added'} when one feature is "
        "shuffled among the test rows. Within a fold, features are ranked by how far the predictions move."
    )
    decimals = max((gap.decimals for gap in gaps.values()), default=0)
    columns = {
        "Permutation importance (95% CI)": [structs.replace(g, decimals=decimals).in_brief() for g in gaps.values()]
    }
    return Ranking(study, by_fold, {place: gap.plain() for place, gap in gaps.items()}, columns, caption)


def _moved(target: Target, intact: Predictions, shuffled: Predictions) -> Floats:
    """By fold. One fold's score would be too coarse to rank by, and undefined where it lacks a class."""
    pairs = zip(intact.folds, shuffled.folds, strict=True)
    distances = [np.abs(target.outputs(first) - target.outputs(second)).mean() for first, second in pairs]
    return np.asarray(np.reshape(distances, (len(intact.repeats), -1)).mean(axis=0))
