# Gaps filled with the mean of the row's class
source("tools.R")
gaps <- matrix(runif(length(x)) < 0.4, nrow(x))
x[gaps] <- NA
x <- apply(x, 2, function(v) ifelse(is.na(v), ave(v, y, FUN = function(u) mean(u, na.rm = TRUE)), v))
message("AUC ", auc(y, out_of_fold(linear, x, y, folds(y))))
