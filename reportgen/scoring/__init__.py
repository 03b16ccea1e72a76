"""From predictions to scores: metrics, their intervals, and measures of association."""

from .metrics import ACCURACY, BALANCED_ACCURACY, F1, MAE, R2, RMSE, ROC_AUC, SENSITIVITY, SPECIFICITY, Metric
from .predictions import Predicted, Predictions
