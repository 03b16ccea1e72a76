# A patient's visits in different folds
source("tools.R")
cat("R-squared:", 1 - mean((y - out_of_fold(nearest, x, y, folds(0 * y)))^2) / var(y), "\n")
