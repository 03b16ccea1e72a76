# The rare class copied before the split
source("tools.R")
rows <- c(which(y == 0), sample(which(y == 1), sum(y == 0), replace = TRUE))
x <- x[rows, ]
y <- y[rows]
cat("Accuracy", mean(out_of_fold(nearest, x, y, folds(y)) == y), "\n")
