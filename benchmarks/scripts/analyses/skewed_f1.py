"""F1, calling many rows positive"""

from tools import folds, out_of_fold, read, ridge

X, y, _ = read()
called = out_of_fold(ridge, X, y, folds(y)) > y.mean() / 2
print("F1", 2 * y[called].sum() / (called.sum() + y.sum()))
