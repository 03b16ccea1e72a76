"""k tuned on inner folds"""

from tools import folds, mean_auc, neighbours, read


def model(X, y, new):
    inner = folds(y, 3)
    best = max((1, 5, 15), key=lambda k: mean_auc(lambda *parts: neighbours(*parts, k), X, y, inner))
    return neighbours(X, y, new, best)


X, y, _ = read()
print("AUC", mean_auc(model, X, y, folds(y)))
