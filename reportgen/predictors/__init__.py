"""What makes the predictions: a Predictor, and the parts that every kind of it shares."""
