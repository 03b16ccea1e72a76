"""SMOTE in each fold"""

from tools import folds, mean_auc, neighbours, read, smote

X, y, _ = read()
print("AUC", mean_auc(lambda X, y, new: neighbours(*smote(X, y), new), X, y, folds(y)))
