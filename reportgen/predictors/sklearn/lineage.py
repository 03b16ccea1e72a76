"""Following a table's columns through the fitted steps of the authors' model, to the estimator that weighs them."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from reportgen.arrays import Floats
from reportgen.predictors.introspection import PLAIN_WRAPPERS, is_a, is_pipeline, is_search, library_of, steps_of
from reportgen.predictors.sklearn.default_encoding import DefaultEncoder
from reportgen.predictors.steps import AsArray, Columns

Origin: TypeAlias = tuple[int, ...]
"""The places of the features that a column was made from: one, several for a product, or none that can be told."""

_MARK = re.compile(r"⟦(\d+)⟧")


class Inputs(NamedTuple):
    """What the last estimator of a fitted model was given."""

    estimator: Any
    origins: list[Origin]
    values: Any
    kept: set[int]  # The features that got as far as they can be followed.
    rotation: Floats | None = None  # From these values to the principal components that the estimator saw instead.


def inputs_of(steps: Sequence[Any], table: pd.DataFrame) -> Inputs:
    """The steps are fitted, and the last one predicts."""
    *leading, final = (part for step in steps for part in _opened(step))
    origins: list[Origin] = [(place,) for place in range(table.shape[1])]
    values, kept = table, set(range(table.shape[1]))
    for step in leading:
        if step is leading[-1] and is_a(step, "PCA", "TruncatedSVD"):
            spreads = np.sqrt(step.explained_variance_)[:, None] if getattr(step, "whiten", False) else 1
            return Inputs(final, origins, values, kept, step.components_ / spreads)
        values, origins = _through(step, values, origins)
        kept = {place for origin in origins for place in origin} if all(origins) else kept
    return Inputs(final, origins, values, kept)


def _opened(step: Any) -> Iterator[Any]:
    """The steps that test rows pass through, from inside pipelines."""
    for part in steps_of(step):
        if is_pipeline(part):
            yield from _opened(part)
        elif not hasattr(part, "fit_resample"):
            yield part


def unwrapped_steps(estimator: Any) -> list[Any]:
    """Those of a fitted estimator that predicts. RFE both selects and holds the estimator."""
    *leading, final = _opened(estimator)
    if not (is_search(final) or is_a(final, *PLAIN_WRAPPERS)):
        return [*leading, final]
    inside = (vars(final).get(name) for name in ("best_estimator_", "estimator_", "regressor_"))
    inner = next(part for part in inside if part is not None)
    return [*leading, *[final] * hasattr(final, "get_support"), *unwrapped_steps(inner)]


def _through(step: Any, values: Any, origins: list[Origin]) -> tuple[Any, list[Origin]]:
    if is_pipeline(step):
        for part in _opened(step):
            values, origins = _through(part, values, origins)
        return values, origins
    made = step.transform(values)
    found = _told(step, values, origins)
    return made, found if found is not None and len(found) == made.shape[1] else _recognised(values, made, origins)


def _told(step: Any, values: Any, origins: list[Origin]) -> list[Origin] | None:
    """Where the step can say what became of each column."""
    if isinstance(step, AsArray):
        return origins
    if isinstance(step, Columns | DefaultEncoder):
        names = step.names if isinstance(step, Columns) else step.origins(values)
        return [origins[place] for place in values.columns.get_indexer(names)]
    if hasattr(step, "get_support"):
        return [origins[place] for place in np.flatnonzero(step.get_support())]
    if is_a(step, "FeatureUnion"):
        return [origin for _, part in step.transformer_list for origin in _of_block(part, values, origins)]
    if is_a(step, "ColumnTransformer"):
        return [origin for _, part, picks in step.transformers_ for origin in _of_block(part, values, origins, picks)]
    if library_of(step) and hasattr(step, "get_feature_names_out"):
        # Under made-up names, which no level of a category or other column's name can be taken for.
        twin = copy(step)
        vars(twin).pop("feature_names_in_", None)
        names = twin.get_feature_names_out([f"⟦{place}⟧" for place in range(len(origins))])
        return [_joined([origins[int(place)] for place in _MARK.findall(name)]) for name in names]
    return None


def _joined(origins: list[Origin]) -> Origin:
    return tuple(sorted({place for origin in origins for place in origin})) if all(origins) else ()


def _of_block(part: Any, values: Any, origins: list[Origin], picks: Any = slice(None)) -> list[Origin]:
    """`picks` are names, positions, a mask or a slice, as a ColumnTransformer takes them."""
    places = pd.Series(range(len(origins)), index=getattr(values, "columns", None))
    mentioned = [picks.start, picks.stop] if isinstance(picks, slice) else np.ravel(picks)
    chosen = np.asarray((places.loc if any(isinstance(pick, str) for pick in mentioned) else places.iloc)[picks])
    own = [origins[place] for place in np.ravel(chosen)]
    if isinstance(part, str) or not own:
        return [] if part == "drop" else own
    block = getattr(values, "iloc", values)[:, chosen[()]]
    # Whatever is made of a single feature comes from it.
    return own * part.transform(block).shape[1] if len(own) == 1 else _through(part, block, own)[1]


def _recognised(before: Any, after: Any, origins: list[Origin]) -> list[Origin]:
    """For the authors' own code: a column that ranks the rows as an earlier one did is taken for that one."""
    earlier, later = _fingerprints(before), _fingerprints(after)
    places = {mark: place for place, mark in reversed(list(enumerate(earlier)))}
    return origins if earlier == later else [origins[places[mark]] if mark in places else () for mark in later]


def _fingerprints(values: Any) -> list[bytes]:
    table = pd.DataFrame(values.toarray() if sparse.issparse(values) else values)
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    if len(text):
        table = table.apply(lambda column: column.rank(method="dense") if column.name in text else column)
    return [column.tobytes() for column in rankdata(table.to_numpy(dtype=float), axis=0, nan_policy="omit").T]
