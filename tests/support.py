"""Tables with known truth, and ways to run one audit on them."""

import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import reportgen
from benchmarks.stand_in import PlainLogistic
from reportgen.dataset.building import build_dataset
from reportgen.designs.planning import plan
from reportgen.engine.engine import Engine
from reportgen.engine.study import Study
from reportgen.io.source import load
from reportgen.predictors.choice import choose
from reportgen.settings import Settings

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CORE = ["balance", "baseline", "groups", "preprocessing", "resampling", "learning_curve"]
BRIEF = ("--only", "balance", "--repeats", "1", "--jobs", "1")
"""Flags for a run whose audits are beside the point."""


def shared(name):
    """A file that belongs to others, and so is kept beside the project and not in it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} belongs to others and is not part of the project")
    return path


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def public(name):
    return shared(f"data/{name}")


def simulated(rows=120, features=6, signal=1.5, shares=(0.5, 0.5), seed=0):
    """Independent rows whose first two features carry the signal. `shares=None` gives a regression."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    if shares is None:
        y = signal * X[:, :2].sum(axis=1) + random.normal(size=rows)
    else:
        y = random.permutation(np.searchsorted(np.cumsum(shares) * rows, np.arange(rows) + 0.5))
        X[:, :2] += signal * y[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def cohort(patients=30, visits=5, likeness=2.0, features=10, **kwargs):
    """Each patient's label and features, repeated with noise. `likeness` is a patient's SD over a visit's."""
    people = simulated(patients, features, **kwargs)
    table = people.loc[people.index.repeat(visits)].rename_axis("patient_id").reset_index()
    columns = people.columns.drop("y")
    noise = np.random.default_rng(kwargs.get("seed", 0) + 1).normal(size=(len(table), features))
    table[columns] = likeness * table[columns] + noise
    return table


def study_of(data, model=None, **options):
    settings = Settings.from_options(**{"jobs": 1} | options)
    source = load(data, settings)
    dataset = build_dataset(source, settings)
    metric = dataset.target.metric_named(settings.metric)
    design, _ = plan(dataset, settings)
    choice = choose(model, dataset, metric, settings)
    return Study(choice.dataset, design, choice.model, metric, settings, Engine(choice.dataset, settings.jobs), source)


def finding_of(audit, data, **options):
    """One audit's finding. Unlike in a report, a crash is raised."""
    study = study_of(data, **options)
    with study.engine:
        return audit.run(study)


def folds_in(predictions):
    """(train, test) positions for each fold of each repeat in predictions.csv."""
    return [
        [
            (np.sort(repeat.loc[repeat["fold"] != number, "row"] - 1), fold["row"].to_numpy() - 1)
            for number, fold in repeat.groupby("fold")
        ]
        for _, repeat in predictions[predictions["set"] == "cv"].groupby("repeat")
    ]


def findings_in(report):
    return {finding["id"]: finding for finding in report.to_dict()["audits"]}


def plain_logistic(*steps):
    return make_pipeline(*steps, LogisticRegression(tol=1e-10, max_iter=10_000))


def plain_stand_in(*steps):
    return make_pipeline(*steps, PlainLogistic())


def plain_predictions(model, X, y, folds):
    """Out-of-fold classes by scikit-learn alone, with the built-in rule: probability over the training share."""
    predicted = np.empty_like(y)
    for train, test in folds:
        chances = clone(model).fit(X[train], y[train]).predict_proba(X[test])
        predicted[test] = (chances / np.bincount(y[train])).argmax(axis=1)
    return predicted


def audited(table, model, **options):
    return reportgen.audit(table, "y", model, **{"only": "balance", "repeats": 1, "folds": 3, "jobs": 1} | options)


def assert_same_predictions(report, plain, X, y):
    """Fold by fold, and without `clone`, which some CatBoost models refuse."""
    expected = np.empty(len(y), dtype=object)
    for train, test in folds_in(report.predictions)[0]:
        expected[test] = np.ravel(deepcopy(plain).fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test]))
    assert report.predictions["predicted"].astype(str).tolist() == list(map(str, expected))


def clinics(sizes=(300, 250, 200, 150), first=0, seed=0, spread=0.5):
    """Patients of sites that differ in their baseline risk and in how well `x0` predicts. `risk` ignores that."""
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    x, (shifts, gains) = random.normal(size=(len(site), 2)), random.normal(0, spread, (2, len(sizes)))
    odds = np.exp(-1 + shifts[site] + np.exp(gains[site]) * x[:, 0] + 0.5 * x[:, 1])
    y = (random.random(len(site)) < odds / (1 + odds)).astype(int)
    risk = 1 / (1 + np.exp(1 - 1.4 * x[:, 0] - 0.5 * x[:, 1]))
    names = [f"St Clinic{first + number}" for number in site]
    return pd.DataFrame(x).add_prefix("x").assign(site=names, risk=risk, y=y)


def follow_up(rows=200, features=5, signal=0.7, longest=24, seed=0):
    """Exponential times, whose log hazard is `signal` times the first two features, censored evenly up to `longest`."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    times, ends = 12 * random.exponential(np.exp(-signal * X[:, :2].sum(axis=1))), random.uniform(0, longest, rows)
    return pd.DataFrame(X).add_prefix("x").assign(months=np.minimum(times, ends).round(1), status=1 * (times <= ends))
