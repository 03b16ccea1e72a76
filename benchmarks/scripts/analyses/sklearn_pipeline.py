"""scikit-learn: SelectKBest in a pipeline"""

import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

X = pd.read_csv("data.csv")
y = X.pop("y")
scores = cross_val_score(make_pipeline(SelectKBest(), LogisticRegression()), X, y, scoring="roc_auc")
print(f"AUC {scores.mean():.3f}")
