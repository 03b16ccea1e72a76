# R² as a squared correlation in each fold, as caret gives it
source("tools.R")
fold <- folds(0 * y, 10)
predicted <- out_of_fold(linear, x, y, fold)
cat("Rsquared", mean(sapply(1:10, function(k) cor(y[fold == k], predicted[fold == k])^2)), "\n")
