"""What a model truly scores on new units, and what a careless analysis reports, both by plain scikit-learn."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.scoreboard.populations import TARGET
from benchmarks.stand_in import PlainLogistic, PlainRidge
from reportgen.dataset.sequences import kmer_features

FOLDS = 5


def true_scores(case, penalty=None):
    """Of the model fitted on all the training rows. A linear one chooses its penalty unless one is given."""
    is_training = ~_is_test(case)
    table = case.table[is_training]
    known, new = _encoded(table[case.fresh.columns], case.fresh)
    units = np.arange(len(table)) if case.units is None else case.units[is_training]
    predicted = _predict(case.model, known, table[TARGET].to_numpy(), units, new, penalty)
    return scores(case.fresh[TARGET].to_numpy(), *predicted)


def careless_score(case):
    """On the table as it was saved: its test set if it has one, or else a random split that ignores all structure."""
    (features,), outcomes = _encoded(case.table[[*case.fresh.columns, *case.leaked]]), case.table[TARGET].to_numpy()
    splitter = (StratifiedKFold if _are_classes(outcomes) else KFold)(FOLDS, shuffle=True, random_state=0)
    is_test = _is_test(case)
    folds = [(np.flatnonzero(~is_test), is_test)] if is_test.any() else list(splitter.split(features, outcomes))
    predicted = [_predict(case.model, features[own], outcomes[own], own, features[test])[0] for own, test in folds]
    return headline(scores(np.concatenate([outcomes[test] for _, test in folds]), np.concatenate(predicted)))


def scores(observed, predicted, ranking=None):
    if not _are_classes(observed):
        return {"r2": metrics.r2_score(observed, predicted)}
    recalls = [np.mean(predicted[observed == label] == label) for label in np.unique(observed)]
    found = {"balanced_accuracy": float(np.mean(recalls))}
    if ranking is not None:
        sides = [1] if ranking.shape[1] == 2 else range(ranking.shape[1])
        found["roc_auc"] = float(np.mean([_area(ranking[:, side], observed == side) for side in sides]))
    return found


def headline(found):
    return found["r2"] if "r2" in found else found["balanced_accuracy"]


def corrected_t(predictions):
    """Nadeau and Bengio's interval for each metric, from the folds of `Report.predictions`."""
    observed, predicted = (predictions[name].to_numpy() for name in ("observed", "predicted"))
    ranking = predictions.filter(like="score_").sort_index(axis=1).to_numpy()
    if ranking.size:
        observed, predicted = observed.astype(int), predicted.astype(int)
    folds = predictions.groupby(["repeat", "fold"]).indices.values()
    by_fold = pd.DataFrame([scores(observed[rows], predicted[rows], ranking[rows]) for rows in folds])
    error = by_fold.std() * np.sqrt(1 / by_fold.count() + 1 / (predictions["fold"].max() - 1))
    margins = stats.t.ppf(0.975, by_fold.count() - 1) * error
    return {name: [mean - margins[name], mean + margins[name]] for name, mean in by_fold.mean().items()}


def _area(values, is_member):
    """The ROC AUC, as Mann and Whitney's statistic."""
    members, others = is_member.sum(), (~is_member).sum()
    return (stats.rankdata(values)[is_member].mean() - (members + 1) / 2) / others if members and others else np.nan


def _are_classes(outcomes):
    return outcomes.dtype.kind == "i"


def _is_test(case):
    split = case.options.get("split")
    return (case.table[split] == "test").to_numpy() if split else np.zeros(len(case.table), dtype=bool)


def _encoded(*tables):
    features = pd.concat(tables, ignore_index=True).drop(columns=TARGET)
    features = kmer_features(features["sequence"]) if "sequence" in features else pd.get_dummies(features)
    return np.split(features.to_numpy(dtype=float), np.cumsum([len(table) for table in tables])[:-1])


def _predict(model, known, outcomes, units, new, penalty=None):
    """The built-in models as the documentation describes them: decisions, and for classes also scores."""
    is_forest = model == "forest"
    if np.isnan(known).any() or np.isnan(new).any():
        medians = pd.DataFrame(known).median().fillna(0).to_numpy()
        known, new = (np.where(np.isnan(part), medians, part) for part in (known, new))
    scaler = StandardScaler().fit(known)
    known, new = scaler.transform(known), scaler.transform(new)
    is_wide = not is_forest and known.shape[1] >= len(known)
    if is_wide:
        # Under an L2 penalty the fit is the same in the space that the rows span, and much quicker.
        axes = np.linalg.qr(known.T)[0]
        known, new = known @ axes, new @ axes
    folds = _folds(outcomes, units)
    inner = folds if len(np.unique(units)) < len(units) else None
    if not _are_classes(outcomes):
        linear = Ridge(penalty) if penalty else PlainRidge(inner)
        return ((RandomForestRegressor(random_state=0) if is_forest else linear).fit(known, outcomes).predict(new),)
    if is_forest:
        estimator = RandomForestClassifier(random_state=0).fit(known, outcomes)
    elif penalty:
        estimator = LogisticRegression(C=1 / penalty, max_iter=1_000).fit(known, outcomes)
    else:
        replication = np.bincount(units)[units].mean()
        estimator = PlainLogistic(inner, 1e-4, replication).fit(known, outcomes).model_
    chances = _calibrated(estimator, known, outcomes, folds, new) if is_wide else estimator.predict_proba(new)
    return (chances / np.bincount(outcomes)).argmax(axis=1), chances


def _folds(outcomes, units):
    """Stratified, with units whole."""
    _, firsts, members = np.unique(units, return_index=True, return_inverse=True)
    fold = (outcomes[firsts].argsort(kind="stable").argsort() % FOLDS)[members]
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(FOLDS)]


def _calibrated(estimator, known, outcomes, folds, new):
    """Platt's method, with a curve that never falls."""
    held = cross_val_predict(estimator, known, outcomes, cv=folds, method="decision_function").reshape(len(known), -1)
    margins = estimator.decision_function(new).reshape(len(new), -1)
    chances = []
    for column, label in enumerate(estimator.classes_[-held.shape[1] :]):
        curve = LogisticRegression(C=100).fit(held[:, [column]], outcomes == label)
        flat = np.mean(outcomes == label) + 1e-6 * (margins[:, column] - held[:, column].mean())
        chances.append(curve.predict_proba(margins[:, [column]])[:, 1] if curve.coef_[0, 0] > 0 else flat)
    chances = np.column_stack([1 - chances[0], *chances] if len(chances) == 1 else chances)
    return chances / chances.sum(axis=1, keepdims=True)
