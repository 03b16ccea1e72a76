# What the R analyses share. They need no package.
data <- read.csv("data.csv")
x <- as.matrix(data[startsWith(names(data), "x")])
y <- data$y
set.seed(1)

folds <- function(strata, count = 5) order(order(strata, runif(length(strata)))) %% count + 1
auc <- function(y, score) (mean(sign(outer(c(score)[y == 1], c(score)[y == 0], "-"))) + 1) / 2
strongest <- function(x, y, count) order(-abs(cor(x, y)))[1:count]
linear <- function(x, y, new) c(cbind(1, new) %*% lm.fit(cbind(1, x), y)$coefficients)
logistic <- function(x, y, new) plogis(c(cbind(1, new) %*% coef(glm.fit(cbind(1, x), y, family = binomial()))))
nearest <- function(x, y, new) y[max.col(t(2 * x %*% t(new) - rowSums(x^2)), "first")]
out_of_fold <- function(model, x, y, fold) {
  unsplit(lapply(split(seq_along(y), fold), function(test) model(x[-test, ], y[-test], x[test, , drop = FALSE])), fold)
}
