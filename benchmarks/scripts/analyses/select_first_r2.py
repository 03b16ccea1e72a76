"""Features chosen before the split"""

from tools import folds, out_of_fold, r2, read, ridge, strongest

X, y, _ = read()
print("R2 =", r2(y, out_of_fold(ridge, X[:, strongest(X, y, 10)], y, folds(y))))
