# Accuracy on one split, where guessing gives 0.85
source("tools.R")
test <- sample(length(y), length(y) / 4)
cat("Accuracy", mean((logistic(x[-test, ], y[-test], x[test, ]) > 0.5) == y[test]), "\n")
