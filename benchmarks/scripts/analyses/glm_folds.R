# Logistic regression in five folds
source("tools.R")
print(auc(y, out_of_fold(logistic, x, y, folds(y))))
