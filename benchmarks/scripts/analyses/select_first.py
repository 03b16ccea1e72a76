"""Features chosen before the split"""

from tools import folds, mean_auc, read, ridge, strongest

X, y, _ = read()
print("AUC", mean_auc(ridge, X[:, strongest(X, y, 10)], y, folds(y)))
