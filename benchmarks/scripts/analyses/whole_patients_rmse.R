# Each patient in one fold
source("tools.R")
cat("RMSE", sqrt(mean((y - out_of_fold(linear, x[, 1:3], y, data$patient_id %% 5))^2)), "\n")
