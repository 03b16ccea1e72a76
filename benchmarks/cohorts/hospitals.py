"""A population of hospitals, and the true scores of a fitted model in them, by scikit-learn alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from benchmarks.scoreboard.populations import TARGET, between

EFFECTS = np.array([0.9, 0.6, 0.4, 0.2, 0.0])
FEATURES = [f"x{place}" for place in range(len(EFFECTS))]
SIZES, BASELINE, THRESHOLD = (100, 400), -1.3, 0.25


@dataclass(frozen=True)
class Hospitals:
    sites: int
    spread: float
    """Between sites: the SD of the baseline and, halved, of the log of the features' strength and of their means."""
    is_quantity: bool = False

    @property
    def name(self):
        return f"{'quantity' if self.is_quantity else 'classes'}-{self.sites}-{self.spread}"

    def site(self, random, rows):
        x = random.normal(size=(rows, len(EFFECTS))) + random.normal(0, self.spread / 2, len(EFFECTS))
        linear = BASELINE + random.normal(0, self.spread) + np.exp(random.normal(0, self.spread / 2)) * x @ EFFECTS
        y = linear + random.normal(size=rows) if self.is_quantity else (random.random(rows) < expit(linear)).astype(int)
        return x, y

    def table(self, random, prefix):
        sites = [self.site(random, round(between(*SIZES, random.random()))) for _ in range(self.sites)]
        parts = [
            pd.DataFrame(x, columns=FEATURES).assign(site=f"{prefix}{number}", **{TARGET: y})
            for number, (x, y) in enumerate(sites)
        ]
        return pd.concat(parts, ignore_index=True)

    def model(self):
        return LinearRegression() if self.is_quantity else LogisticRegression(solver="newton-cholesky")

    def scores(self, fitted, x, y):
        if self.is_quantity:
            predicted = fitted.predict(x)
            return {"r2": metrics.r2_score(y, predicted), "calibration_slope": np.polyfit(predicted, y, 1)[0]}
        risks = fitted.predict_proba(x)[:, 1]
        is_called, is_case = risks >= THRESHOLD, y == 1
        return {
            "balanced_accuracy": (is_called[is_case].mean() + 1 - is_called[~is_case].mean()) / 2,
            "roc_auc": metrics.roc_auc_score(y, risks),
            "calibration_slope": self.model().set_params(C=np.inf).fit(logit(risks)[:, None], y).coef_.item(),
            "observed_over_expected": y.sum() / risks.sum(),
        }
