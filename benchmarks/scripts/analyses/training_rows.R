# Scored on the training rows
source("tools.R")
print(auc(y, logistic(x, y, x)))
