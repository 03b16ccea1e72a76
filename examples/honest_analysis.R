# The analysis of leaky_analysis.R, with both leaks mended.
visits <- read.csv("simulated_cohort.csv")
markers <- as.matrix(visits[startsWith(names(visits), "marker")])
ill <- visits$diagnosis == "disease"

# Each patient's visits share a fold.
set.seed(1)
patient <- factor(visits$patient_id)
fold <- sample(rep_len(1:5, nlevels(patient)))[patient]

auc <- sapply(1:5, function(k) {
  train <- fold != k
  # The markers are chosen on the training rows alone.
  chosen <- order(-abs(cor(markers[train, ], ill[train], use = "pairwise.complete.obs")))[1:8]
  x <- scale(markers[, chosen], center = colMeans(markers[train, chosen], na.rm = TRUE), scale = FALSE)
  x[is.na(x)] <- 0
  fit <- glm.fit(cbind(1, x[train, ]), ill[train], family = binomial())
  risk <- cbind(1, x[!train, ]) %*% coef(fit)
  mean(outer(risk[ill[!train]], risk[!ill[!train]], ">"))
})
cat("AUC", round(mean(auc), 3), "\n")
