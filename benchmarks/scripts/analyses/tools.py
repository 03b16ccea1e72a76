"""What the Python analyses share. NumPy alone starts ten times as fast as scikit-learn."""

import numpy as np

random = np.random.default_rng(1)


def read():
    """The features, the outcome and the patients."""
    table = np.genfromtxt("data.csv", delimiter=",", names=True)
    X = np.column_stack([table[name] for name in table.dtype.names if name.startswith("x")])
    return X, table["y"], table["patient_id"] if "patient_id" in table.dtype.names else None


def folds(strata, count=5):
    """The test rows of each fold, as masks."""
    fold = np.argsort(np.lexsort((random.random(len(strata)), strata))) % count
    return [fold == number for number in range(count)]


def auc(y, scores):
    differences = scores[y == 1][:, None] - scores[y == 0]
    return (np.sign(differences).mean() + 1) / 2


def r2(y, predicted):
    return 1 - np.mean((y - predicted) ** 2) / y.var()


def strongest(X, y, count):
    return np.argsort(-np.abs((y - y.mean()) @ X / X.std(axis=0)))[:count]


def ridge(X, y, new, penalty=10):
    centre = X.mean(axis=0)
    weights = np.linalg.solve((X - centre).T @ (X - centre) + penalty * np.eye(X.shape[1]), (X - centre).T @ y)
    return y.mean() + (new - centre) @ weights


def nearest(X, new, count):
    return np.argsort((X**2).sum(axis=1) - 2 * new @ X.T, axis=1)[:, :count]


def neighbours(X, y, new, count=5):
    return y[nearest(X, new, count)].mean(axis=1)


def smote(X, y):
    rare = X[y == 1]
    starts = random.integers(len(rare), size=len(y) - 2 * len(rare))
    ends = nearest(rare, rare, 4)[starts, random.integers(1, 4, len(starts))]
    made = rare[starts] + random.random((len(starts), 1)) * (rare[ends] - rare[starts])
    return np.vstack([X, made]), np.append(y, np.ones(len(made)))


def out_of_fold(model, X, y, tests):
    predicted = np.empty(len(y))
    for test in tests:
        predicted[test] = model(X[~test], y[~test], X[test])
    return predicted


def mean_auc(model, X, y, tests):
    return np.mean([auc(y[test], model(X[~test], y[~test], X[test])) for test in tests])
