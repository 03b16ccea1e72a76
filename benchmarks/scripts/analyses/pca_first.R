# Principal components of all rows, which ignore the outcome
source("tools.R")
cat("AUC:", auc(y, out_of_fold(linear, prcomp(x)$x[, 1:5], y, folds(y))), "\n")
