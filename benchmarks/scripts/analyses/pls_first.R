# A supervised component made before the split
source("tools.R")
component <- cbind(x %*% cor(x, y), x[, 1])
cat("RMSE", sqrt(mean((y - out_of_fold(linear, component, y, folds(0 * y)))^2)), "\n")
