"""One test set of 24 rows, with a fixed seed"""

from tools import folds, mean_auc, read, ridge

X, y, _ = read()
print(mean_auc(ridge, X, y, folds(y)[:1]))
