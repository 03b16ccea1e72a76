"""The search of a built-in model, on folds of the training rows."""

import numpy as np

from reportgen.arrays import Floats, Labels
from reportgen.predictors.inner_folds import InnerFolds
from reportgen.predictors.learner import Learner
from reportgen.predictors.search import INNER_FOLDS, Searched
from reportgen.scoring.metrics import metric_named
from reportgen.scoring.predictions import Predicted, Predictions


def search(learner: Learner, features: Floats, labels: Labels, inner_folds: InnerFolds) -> Searched:
    """Halving drops the worse half after each inner fold. Where nothing can be scored, the defaults stand."""
    assert learner.search is not None
    candidates = learner.search.candidates
    metric = metric_named(learner.search.metric, "binary" if learner.classes else "regression")
    learners = [learner.fixed(candidate) for candidate in candidates]
    predicted: list[list[Predicted]] = [[] for _ in candidates]

    def ranked(numbers: list[int]) -> list[int]:
        scores = {number: metric.sign * metric.value(Predictions([predicted[number]])) for number in sorted(numbers)}
        return sorted((n for n in scores if np.isfinite(scores[n])), key=lambda number: -round(scores[number], 12))

    running = list(range(len(candidates)))
    folds = inner_folds(INNER_FOLDS)
    for train, test in folds:
        training, held_out = (features[train], labels[train], inner_folds.among(train)), features[test]
        for number in running:
            output = learners[number].fit(*training).predict(held_out)
            predicted[number].append(Predicted(test, labels[test], *output, learner.classes))
        if learner.search.method == "halving":
            running = ranked(running)[: -(-len(running) // 2)] or running
    best = ranked(running) if folds else []
    return Searched(candidates[best[0]], candidates) if best else Searched({}, [])
