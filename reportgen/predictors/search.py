"""Hyperparameter searches: the candidates for the built-in models, and a lighter form of the user's search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler

from reportgen.arrays import Random
from reportgen.predictors.inner_folds import ONE_SPLIT, USUAL_FOLDS, fold_count
from reportgen.scoring import Metric

Candidate: TypeAlias = Mapping[str, Any]
Item = TypeVar("Item")

INNER_FOLDS = 3  # Budget.
DRAWN = {"random": 10, "halving": 18}  # Budget.
LIGHT_CANDIDATES = 4  # Budget.
USUAL_DRAWS = 10  # Literature: scikit-learn's default.


@dataclass(frozen=True)
class Axis:
    """A hyperparameter, with its grid from the simplest model to the most flexible: a tie goes to the simpler."""

    name: str
    grid: tuple[float, ...]

    def draw(self, random: Random) -> float:
        value = float(np.exp(random.uniform(*np.log([min(self.grid), max(self.grid)]))))
        return round(value) if all(isinstance(point, int) for point in self.grid) else float(f"{value:.2g}")


@dataclass(frozen=True, eq=False)
class Search:
    """The search of a built-in model."""

    method: str
    candidates: list[Candidate]
    metric: Metric


class Searched(NamedTuple):
    """What a search did in one fit."""

    chosen: Candidate
    scored: Sequence[Candidate]  # The candidates that got a score.


def search_over(axes: Sequence[Axis], method: str, metric: Metric, seed: int) -> Search:
    if method == "grid":
        return Search(method, list(ParameterGrid({axis.name: axis.grid for axis in axes})), metric)
    random = np.random.default_rng(seed)
    drawn = {tuple(axis.draw(random) for axis in axes) for _ in range(DRAWN[method])}
    ordered = sorted(drawn, reverse=axes[0].grid[0] > axes[0].grid[-1])
    return Search(method, [{axis.name: v for axis, v in zip(axes, values, strict=True)} for values in ordered], metric)


def searched_by(fitted: Any) -> Searched:
    """What a fitted search object of scikit-learn's did."""
    results = fitted.cv_results_
    means = {name: values for name, values in results.items() if name.startswith("mean_test_")}
    scores = means.get(f"mean_test_{fitted.refit}", next(iter(means.values())))
    # A halving search lists its survivors again in each round.
    scored = {repr(params): params for params in compress(results["params"], np.isfinite(scores))}
    return Searched(fitted.best_params_, list(scored.values()))


def fits_in(search: Any) -> int:
    """About how many a search makes to compare its candidates, be it ours or scikit-learn's."""
    if isinstance(search, Search):
        return len(search.candidates) * INNER_FOLDS
    count = (
        len(ParameterGrid(search.param_grid))
        if hasattr(search, "param_grid")
        else getattr(search, "n_iter", USUAL_DRAWS)
    )
    return int(count * (1 if search.cv is ONE_SPLIT else fold_count(search.cv) or USUAL_FOLDS))


def lightened(search: Any) -> GridSearchCV:
    """A few of the search's candidates, picked without a look at the data, and compared on one inner split."""
    if hasattr(search, "param_grid"):
        candidates = spread(ParameterGrid(search.param_grid), LIGHT_CANDIDATES)
    else:
        drawn = ParameterSampler(search.param_distributions, LIGHT_CANDIDATES, random_state=search.random_state)
        candidates = list(drawn)
    grid = [{name: [value] for name, value in candidate.items()} for candidate in candidates]
    return GridSearchCV(search.estimator, grid, scoring=search.scoring, refit=search.refit, cv=ONE_SPLIT)


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in np.unique(places)]
