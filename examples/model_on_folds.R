# Fits a logistic regression on each fold that `reportgen folds` wrote, and saves its predictions.
# Usage: Rscript model_on_folds.R DATA FOLDS PREDICTIONS
files <- commandArgs(trailingOnly = TRUE)
visits <- read.csv(files[1])
folds <- read.csv(files[2], check.names = FALSE)
markers <- as.matrix(visits[startsWith(names(visits), "marker")])
ill <- visits$diagnosis == "disease"

folds$risk <- NA
for (round in unique(folds$`repeat`)) {
  in_round <- folds$`repeat` == round
  for (k in na.omit(unique(folds$fold[in_round]))) {
    train <- folds$row[in_round & folds[[paste0("train_", k)]] == 1]
    tested <- which(in_round & folds$fold == k)
    # Gaps are filled with the training rows' means.
    x <- scale(markers, center = colMeans(markers[train, ], na.rm = TRUE), scale = FALSE)
    x[is.na(x)] <- 0
    fit <- glm.fit(cbind(1, x[train, ]), ill[train], family = binomial())
    folds$risk[tested] <- plogis(cbind(1, x[folds$row[tested], ]) %*% coef(fit))
  }
}
write.csv(folds, files[3], row.names = FALSE)
