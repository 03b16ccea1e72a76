# Leave-one-out
source("tools.R")
cat("AUC:", auc(y, out_of_fold(linear, x, y, seq_along(y))), "\n")
