"""scikit-learn: SelectKBest before the split"""

import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

X = pd.read_csv("data.csv")
y = X.pop("y")
scores = cross_val_score(LogisticRegression(), SelectKBest().fit_transform(X, y), y, scoring="roc_auc")
print(f"AUC {scores.mean():.3f}")
