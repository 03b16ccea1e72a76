"""One model for each class"""

import numpy as np
from tools import folds, out_of_fold, read, ridge

X, y, _ = read()
tests = folds(y)
scores = [out_of_fold(ridge, X, 1.0 * (y == k), tests) for k in range(3)]
print("accuracy", np.mean(np.argmax(scores, axis=0) == y))
