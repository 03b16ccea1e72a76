"""SMOTE before the split"""

from tools import folds, mean_auc, neighbours, read, smote

X, y, _ = read()
X, y = smote(X, y)
print("AUC", mean_auc(neighbours, X, y, folds(y)))
