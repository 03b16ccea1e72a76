"""What the authors' fitted model says of its features: which it keeps, and how much weight it gives them."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Labels
from reportgen.designs.design import Fold
from reportgen.engine.fitting import Fitted
from reportgen.engine.study import Study
from reportgen.io.cells import as_text
from reportgen.predictors.introspection import is_a, parts, unwrapped
from reportgen.predictors.sklearn.lineage import Inputs, Origin, inputs_of, unwrapped_steps

MOST_LEVELS = 6  # Layout: a category of more gets only its weight.
LINEAR = ("sklearn.linear_model", "sklearn.discriminant_analysis", "sklearn.cross_decomposition")


@dataclass(frozen=True)
class OfFold:
    kept: set[int]
    weights: dict[Origin, float]  # The SD of what each adds to the linear predictor, or else the trees' importance.
    coefficients: dict[Origin, float]  # Of those that are a single input of a single linear predictor.
    is_linear: bool = False
    effects: dict[int, pd.Series] = field(default_factory=dict)
    """For each category of a few levels, what each level adds to a single linear predictor."""


@dataclass(frozen=True)
class Readout:
    """A row for each fold, and a column for each feature and then each product of features."""

    origins: list[Origin]
    kept: Labels
    weights: Floats | None
    coefficients: Floats  # NaN where there is no single one.
    is_linear: bool
    effects: dict[int, pd.DataFrame]  # By the category's place, with a column for each level.

    @property
    def selects(self) -> bool:
        return not self.kept[:, [len(origin) == 1 for origin in self.origins]].all()


def may_tell(template: Any) -> bool:
    """Whether an unfitted model looks as if it will have coefficients or a selection, which spares a round of fits."""
    final = unwrapped(template)[-1]
    is_linear = type(final).__module__.startswith(LINEAR) or is_a(final, "LinearSVC", "LinearSVR")
    is_linear |= getattr(final, "kernel", None) == "linear"
    return is_linear or any(hasattr(part, "get_support") for part in parts(template))


def read(study: Study) -> Readout | None:
    """On one round of folds. None where the model's steps cannot be followed."""
    if (model := study.model.as_written) is None:
        return None
    table = study.engine.features_for(model)
    folds: list[OfFold] = study.engine.ask(model, study.design.splits[0], partial(_of_fold, table))
    if not all(folds):
        return None
    singles: list[Origin] = [(place,) for place in range(table.shape[1])]
    origins = singles + sorted({origin for fold in folds for origin in fold.weights if len(origin) > 1})
    are_alike = all(fold.weights for fold in folds) and len({fold.is_linear for fold in folds}) == 1
    is_linear = are_alike and folds[0].is_linear
    weights = np.array([[fold.weights.get(origin, 0.0) for origin in origins] for fold in folds])
    coefficients = [[f.coefficients.get(o, np.nan if o in f.weights else 0.0) for o in origins] for f in folds]
    kept = np.array([[fold.kept.issuperset(origin) for origin in origins] for fold in folds])
    effects = {place: pd.DataFrame([dict(f.effects.get(place, {})) for f in folds]) for place in folds[0].effects}
    return Readout(origins, kept, weights if are_alike else None, np.array(coefficients), is_linear, effects)


def _of_fold(table: pd.DataFrame, fitted: Fitted, fold: Fold, test: Any) -> OfFold | None:
    # The authors' own steps may fail in any way when they are asked something new.
    with suppress(Exception):
        training = table.take(fold.train)
        inputs = inputs_of([*fitted.transformers, *unwrapped_steps(fitted.learner.estimator)], training)
        if all(inputs.origins) and hasattr(inputs.estimator, "coef_"):
            return _linear(inputs, _direction(fitted), training)
        shares = getattr(inputs.estimator, "feature_importances_", ())
        if not all(inputs.origins) or inputs.rotation is not None or len(shares) != len(inputs.origins):
            return OfFold(inputs.kept, {}, {})
        shares = np.asarray(shares, dtype=float) / (np.sum(shares) or 1)
        return OfFold(inputs.kept, {origin: shares[own].sum() for origin, own in _places(inputs).items()}, {})
    return None


def _direction(fitted: Fitted) -> int:
    """An estimator's one linear predictor is for its last class, which need not be the positive one."""
    listed = getattr(fitted.learner.estimator, "classes_", ())
    return -1 if len(listed) == 2 and np.subtract(*fitted.learner.learner.coding.codes(listed)) > 0 else 1


def _places(inputs: Inputs) -> dict[Origin, list[int]]:
    places: dict[Origin, list[int]] = {}
    for place, origin in enumerate(inputs.origins):
        places.setdefault(origin, []).append(place)
    return places


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)


def _linear(inputs: Inputs, direction: int, table: pd.DataFrame) -> OfFold:
    slopes, values = direction * np.atleast_2d(_dense(inputs.estimator.coef_)), _dense(inputs.values)
    slopes = slopes if inputs.rotation is None else slopes @ inputs.rotation
    spreads, sizes = values.std(axis=0), np.sqrt(np.square(slopes).mean(axis=0))
    kept: set[int] = set()
    weights: dict[Origin, float] = {}
    coefficients: dict[Origin, float] = {}
    places = _places(inputs)
    for origin, own in places.items():
        if len(own) > 1:
            weights[origin] = np.sqrt((values[:, own] @ slopes[:, own].T).var(axis=0).mean())
        else:
            weights[origin] = spreads[own[0]] * sizes[own[0]]
            coefficients |= {origin: float(slopes[0, own[0]])} if len(slopes) == 1 else {}
        # A column that is constant in this fold gets a zero from any model, and that is no selection.
        if weights[origin] or not spreads[own].any():
            kept.update(origin)
    effects = {}
    for name in table.select_dtypes(exclude=["number", "bool"]).columns if len(slopes) == 1 else []:
        place = table.columns.get_indexer(pd.Index([name]))[0]
        if (own := places.get((place,), [])) and table[name].nunique() <= MOST_LEVELS:
            added = pd.Series(values[:, own] @ slopes[0, own])
            effects[place] = added.groupby(as_text(table[name]).to_numpy()).mean()
    return OfFold(kept, weights, coefficients, True, effects)
