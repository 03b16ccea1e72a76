"""The six core audits as a careful user of scikit-learn would script them, on every core and drawing nothing.

    python benchmarks/speed/baseline.py DATA.csv TARGET

Its sample sizes are those of reportgen's standard effort, so that both do the same work.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import (
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
    learning_curve,
    permutation_test_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils import resample

MODEL = runpy.run_path(str(Path(__file__).with_name("pipelines.py")))["logistic"]
ONE_ROUND = StratifiedKFold(5, shuffle=True, random_state=0)
FIVE_ROUNDS = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
SCORING = {"scoring": "balanced_accuracy", "n_jobs": -1}


def mean_score(model, X, y):
    return cross_val_score(model, X, y, cv=FIVE_ROUNDS, **SCORING).mean()


def sample(X, y, rows):
    return resample(X, y, n_samples=min(rows, len(y)), replace=False, stratify=y, random_state=0)


def estimate(model, X, y):
    metrics = ("balanced_accuracy", "accuracy", "roc_auc_ovr", "f1_macro", "matthews_corrcoef")
    return pd.DataFrame(cross_validate(model, X, y, cv=FIVE_ROUNDS, scoring=metrics, n_jobs=-1)).mean().to_dict()


def balance(model, X, y):
    return y.value_counts().to_dict()


def baseline(model, X, y):
    *_, p_value = permutation_test_score(model, *sample(X, y, 2_000), cv=ONE_ROUND, n_permutations=199, **SCORING)
    return {"guess": mean_score(DummyClassifier(), np.zeros((len(y), 1)), y), "p": p_value}


def groups(model, X, y):
    """The timed tables have no repeated subjects, so looking for them is all that there is to do."""
    return [name for name in X.select_dtypes(exclude="float") if not X[name].is_unique]


def preprocessing(model, X, y):
    steps, estimator = model[0], model[-1]
    leaked = steps.fit_transform(X)
    selector = SelectKBest(k=min(20, leaked.shape[1] // 2))
    return {
        "scaled first": mean_score(estimator, leaked, y),
        "selected first": mean_score(estimator, selector.fit_transform(leaked, y), y),
        "selected in folds": mean_score(make_pipeline(steps, selector, estimator), X, y),
    }


def resampling(model, X, y):
    schemes = {"leave-one-out": LeaveOneOut(), "k-fold": FIVE_ROUNDS}
    return {name: cross_val_score(model, *sample(X, y, 500), cv=cv, n_jobs=-1).mean() for name, cv in schemes.items()}


def curve(model, X, y):
    sizes = np.linspace(0.25, 1, 6)
    return learning_curve(model, X, y, train_sizes=sizes, cv=ONE_ROUND, shuffle=True, random_state=0, **SCORING)[2]


if __name__ == "__main__":
    path, target = sys.argv[1:]
    table = pd.read_csv(path)
    for question in (estimate, balance, baseline, groups, preprocessing, resampling, curve):
        print(question.__name__, question(MODEL, table.drop(columns=target), table[target]))
