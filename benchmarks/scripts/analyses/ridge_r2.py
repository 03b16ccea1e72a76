"""Ridge regression, scaled on all rows"""

from tools import folds, out_of_fold, r2, read, ridge

X, y, _ = read()
X = (X - X.mean(axis=0)) / X.std(axis=0)
print("R2 =", r2(y, out_of_fold(ridge, X, y, folds(0 * y))))
