"""The analyses, and the simulated tables that they run on."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ANALYSES = Path(__file__).with_name("analyses")


@dataclass(frozen=True)
class Kind:
    name: str
    units: int
    features: int
    shares: tuple[float, ...] | None = (0.5, 0.5)  # None for a quantity.
    has_visits: bool = False

    def table(self, random, signal):
        """The first three features carry the signal."""
        X = random.normal(size=(self.units, self.features))
        if self.shares is None:
            y = 20 + signal * X[:, :3].sum(axis=1) + random.normal(size=self.units)
        else:
            y = random.permutation(np.searchsorted(np.cumsum(self.shares) * self.units, np.arange(self.units) + 0.5))
            X[:, :3] += signal * y[:, None]
        if not self.has_visits:
            return pd.DataFrame(X).add_prefix("x").assign(y=y).round(3)
        patient = np.repeat(np.arange(self.units), random.integers(2, 7, self.units))
        X = X[patient] + 0.6 * random.normal(size=(len(patient), self.features))
        y = y[patient] + (0.3 * random.normal(size=len(patient)) if self.shares is None else 0)
        return pd.DataFrame(X).add_prefix("x").assign(y=y, patient_id=patient).round(3)


PLAIN, WIDE = Kind("balanced", 120, 10), Kind("wide", 100, 100)
SKEWED, THREE = Kind("skewed", 200, 10, (0.85, 0.15)), Kind("three classes", 120, 60, (1 / 3,) * 3)
GROUPED, GROUPED_QUANTITY = Kind("grouped", 60, 10, has_visits=True), Kind("grouped quantity", 60, 10, None, True)
QUANTITY, WIDE_QUANTITY = Kind("quantity", 120, 10, None), Kind("wide quantity", 100, 100, None)


@dataclass(frozen=True)
class Analysis:
    file: str
    kind: Kind
    metric: str = "roc_auc"
    is_slow: bool = False

    @property
    def command(self):
        return f"{'Rscript' if self.file.endswith('.R') else shlex.quote(sys.executable)} {self.file}"

    @property
    def title(self):
        return (ANALYSES / self.file).read_text(encoding="utf-8").partition("\n")[0].strip('"# ')

    def gain(self, score, y):
        """Over the best guess. RMSE's is a share of it."""
        if self.metric == "rmse":
            return 1 - score / y.std(ddof=0)
        return score - {"r2": 0, "accuracy": y.value_counts(normalize=True).max()}.get(self.metric, 0.5)


LEAKY = [
    Analysis("select_first.py", WIDE),
    Analysis("sklearn_select_first.py", WIDE, is_slow=True),
    Analysis("filter_first.R", WIDE),
    Analysis("three_classes_select_first.py", THREE, "accuracy"),
    Analysis("select_first_r2.py", WIDE_QUANTITY, "r2"),
    Analysis("pls_first.R", WIDE_QUANTITY, "rmse"),
    Analysis("smote_first.py", SKEWED),
    Analysis("upsample_first.R", SKEWED, "accuracy"),
    Analysis("target_encoding.py", PLAIN, "balanced_accuracy"),
    Analysis("impute_by_class.R", SKEWED),
    Analysis("best_k.py", PLAIN),
    Analysis("best_seed.py", PLAIN),
    Analysis("best_threshold.py", PLAIN, "accuracy"),
    Analysis("either_direction.R", PLAIN),
    Analysis("training_rows.R", PLAIN),
    Analysis("split_visits.py", GROUPED),
    Analysis("split_visits_r2.R", GROUPED_QUANTITY, "r2"),
]
HONEST = [
    Analysis("select_within.py", WIDE),
    Analysis("sklearn_pipeline.py", WIDE, is_slow=True),
    Analysis("pca_first.R", WIDE),
    Analysis("glm_folds.R", PLAIN),
    Analysis("leave_one_out.R", PLAIN),
    Analysis("nested.py", PLAIN),
    Analysis("small_holdout.py", PLAIN),
    Analysis("three_classes.py", THREE, "accuracy"),
    Analysis("smote_within.py", SKEWED),
    Analysis("skewed_accuracy.py", SKEWED, "accuracy"),
    Analysis("skewed_holdout.R", SKEWED, "accuracy"),
    Analysis("skewed_f1.py", SKEWED, "f1"),
    Analysis("brier.R", SKEWED, "brier_score"),
    Analysis("whole_patients.py", GROUPED),
    Analysis("whole_patients_rmse.R", GROUPED_QUANTITY, "rmse"),
    Analysis("ridge_r2.py", QUANTITY, "r2"),
    Analysis("squared_correlation.R", QUANTITY, "r2"),
]
