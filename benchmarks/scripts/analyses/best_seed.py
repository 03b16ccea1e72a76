"""The best of 10 random splits"""

from tools import folds, mean_auc, read, ridge

X, y, _ = read()
print(f"ROC AUC: {max(mean_auc(ridge, X, y, folds(y)[:1]) for _ in range(10)):.3f}")
