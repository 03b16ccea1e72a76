# Features filtered before the split
source("tools.R")
cat("AUC:", auc(y, out_of_fold(logistic, x[, strongest(x, y, 5)], y, folds(y))), "\n")
