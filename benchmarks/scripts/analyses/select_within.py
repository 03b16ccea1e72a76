"""Features chosen in each fold"""

from tools import folds, mean_auc, read, ridge, strongest


def model(X, y, new):
    chosen = strongest(X, y, 10)
    return ridge(X[:, chosen], y, new[:, chosen])


X, y, _ = read()
print("AUC", mean_auc(model, X, y, folds(y)))
