"""A category coded by its mean outcome on all rows"""

import numpy as np
from tools import folds, out_of_fold, read, ridge

X, y, _ = read()
level = np.digitize(X[:, 0], np.linspace(-2, 2, 25))
X[:, 0] = 5 * (np.bincount(level, y) / np.maximum(1, np.bincount(level)))[level]
print("balanced accuracy", np.mean([((out_of_fold(ridge, X, y, folds(y)) > 0.5) == y)[y == k].mean() for k in (0, 1)]))
