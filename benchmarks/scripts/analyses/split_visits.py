"""A patient's visits in different folds"""

from tools import folds, mean_auc, neighbours, read

X, y, _ = read()
print("AUC", mean_auc(neighbours, X, y, folds(y)))
