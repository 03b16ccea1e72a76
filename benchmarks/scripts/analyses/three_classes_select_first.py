"""Features chosen before the split"""

import numpy as np
from tools import folds, out_of_fold, read, ridge, strongest

X, y, _ = read()
X = X[:, np.concatenate([strongest(X, 1.0 * (y == k), 5) for k in range(3)])]
tests = folds(y)
scores = [out_of_fold(ridge, X, 1.0 * (y == k), tests) for k in range(3)]
print("accuracy", np.mean(np.argmax(scores, axis=0) == y))
