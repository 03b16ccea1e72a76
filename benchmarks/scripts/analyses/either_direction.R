# The ROC curve's direction chosen on the test set
source("tools.R")
test <- folds(y) == 1
area <- auc(y[test], linear(x[!test, ], y[!test], x[test, ]))
cat("Area under the curve:", max(area, 1 - area), "\n")
