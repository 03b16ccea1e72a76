# An analysis with two common leaks. Compare honest_analysis.R.
visits <- read.csv("simulated_cohort.csv")
markers <- as.matrix(visits[startsWith(names(visits), "marker")])
ill <- visits$diagnosis == "disease"

# Leak: a patient's visits fall in different folds.
set.seed(1)
fold <- sample(rep_len(1:5, nrow(visits)))

# Leak: the markers are chosen on every row, test rows included.
chosen <- order(-abs(cor(markers, ill, use = "pairwise.complete.obs")))[1:8]

auc <- sapply(1:5, function(k) {
  train <- fold != k
  x <- scale(markers[, chosen], center = colMeans(markers[train, chosen], na.rm = TRUE), scale = FALSE)
  x[is.na(x)] <- 0
  fit <- glm.fit(cbind(1, x[train, ]), ill[train], family = binomial())
  risk <- cbind(1, x[!train, ]) %*% coef(fit)
  mean(outer(risk[ill[!train]], risk[!ill[!train]], ">"))
})
cat("AUC", round(mean(auc), 3), "\n")
