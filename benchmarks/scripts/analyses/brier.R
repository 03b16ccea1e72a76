# The Brier score of a small model
source("tools.R")
cat("Brier score", mean((y - out_of_fold(logistic, x[, 1:2], y, folds(y)))^2), "\n")
