"""Accuracy, where guessing gives 0.85"""

import numpy as np
from tools import folds, neighbours, out_of_fold, read

X, y, _ = read()
print("accuracy", np.mean((out_of_fold(neighbours, X, y, folds(y)) > 0.5) == y))
