"""Predictions as they would score among rows that are alike in their covariates."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from reportgen.arrays import Floats, Integers
from reportgen.dataset.targets.target import Target
from reportgen.results import Task
from reportgen.scoring import BALANCED_ACCURACY, ROC_AUC, Metric, Predicted, Predictions, association
from reportgen.scoring.metrics import SPEARMAN
from reportgen.scoring.survival_metrics import CONCORDANCE

COPIED_ROWS = 10_000  # Budget.
MOST_COPIES = 20  # Budget.
FEWEST_ALIKE = 5  # Judgement: the rows that each class needs among rows of the others that are like them.


class Matching:
    """For a quantity: the outcome and the prediction, each less what the covariates say of it."""

    has_overlap = True

    def __init__(self, target: Target, rows: Integers, terms: Floats) -> None:
        self.target, self.rows = target, rows  # The rows are in order, and the terms are theirs.
        spanned = association.basis(association.centred(terms)) * np.sqrt(len(rows))
        self.terms = np.column_stack([np.ones(len(rows)), spanned])
        self.weights = np.ones(len(rows))

    def ranking(self, part: Predicted) -> tuple[Metric, float]:
        """A metric that no cut-off or scale affects, and what guessing scores in it."""
        return SPEARMAN, 0.0

    def keeps_meaning(self, metric: Metric) -> bool:
        """An error is as large at equal covariates as over them; what changes is the spread that it is set against."""
        return metric.scale != "error"

    def scores(self, part: Predicted) -> Floats:
        """What the model says of each row, as the columns of a regression."""
        return self.target.outputs(part)

    def residuals(self, values: Floats, rows: Integers) -> Floats:
        """Of a weighted regression on the covariates. The values are of all the rows, in the order given."""
        places = np.searchsorted(self.rows, rows)
        terms, roots = self.terms[places], np.sqrt(self.weights[places])[:, None]
        return np.asarray(values - terms @ np.linalg.lstsq(terms * roots, values * roots, rcond=1e-8)[0])

    def of(self, predictions: Predictions, metric: Metric) -> Predictions:
        return Predictions([[self._matched(part, metric)] for part in predictions.pooled])

    def _matched(self, part: Predicted, metric: Metric) -> Predicted:
        observed, predicted = self.residuals(np.column_stack([part.observed, part.predicted]), part.rows).T
        return replace(part, observed=observed, predicted=predicted)


class ClassMatching(Matching):
    """Overlap weights (Li, Morgan and Zaslavsky 2018) give every class the same covariates, as matching would."""

    def __init__(self, target: Target, rows: Integers, terms: Floats) -> None:
        super().__init__(target, rows, terms)
        labels = target.values[rows]
        propensity = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(self.terms, labels)
        chances = np.maximum(propensity.predict_proba(self.terms), 1e-12)
        overlap = 1 / (1 / chances).sum(axis=1) / chances[np.arange(len(rows)), labels]
        totals, sizes = np.bincount(labels, overlap), np.bincount(labels)
        # Each class's total, were the covariates to say nothing.
        at_most = 1 / (1 / sizes).sum()
        self.has_overlap = bool(totals.min() >= min(FEWEST_ALIKE, at_most / 2))
        self.weights = overlap * (sizes / totals)[labels]

    def ranking(self, part: Predicted) -> tuple[Metric, float]:
        return (ROC_AUC, 0.5) if ROC_AUC.applies_to(part) else (BALANCED_ACCURACY, 1 / part.classes)

    def scores(self, part: Predicted) -> Floats:
        """As normal scores, because probabilities crowd at 0 and 1, and margins have no set scale."""
        said = self.target.outputs(part) if part.margins is None else part.margins[:, None] * [-1, 1]
        return np.asarray(ndtri(rankdata(said, axis=0) / (len(said) + 1)))

    def _matched(self, part: Predicted, metric: Metric) -> Predicted:
        """Rows are repeated in proportion to their weights, so that any metric can be taken."""
        if metric.is_ranking:
            # Ranked by what its score says beyond the covariates, each row in effect meets only rows like itself.
            part = replace(part, scores=self.residuals(self.scores(part), part.rows).round(9), margins=None)
        weights = self.weights[np.searchsorted(self.rows, part.rows)]
        order = np.lexsort((*self.target.outputs(part).round(9).T, weights.round(9), part.observed))
        copies = np.clip(COPIED_ROWS // len(order), 2, MOST_COPIES)
        # Rounding the running total keeps every range of weights within one copy of its due.
        return part.at(np.repeat(order, np.diff(np.round(np.cumsum(copies * weights[order])), prepend=0).astype(int)))


class SurvivalMatching(Matching):
    """Rows are ranked by what the risk score says beyond the covariates."""

    def ranking(self, part: Predicted) -> tuple[Metric, float]:
        return CONCORDANCE, 0.5

    def _matched(self, part: Predicted, metric: Metric) -> Predicted:
        return replace(part, predicted=self.residuals(part.predicted[:, None], part.rows)[:, 0], risks=None)


MATCHINGS: dict[Task, type[Matching]] = {"binary": ClassMatching, "multiclass": ClassMatching, "regression": Matching}
MATCHINGS["survival"] = SurvivalMatching
