"""The authors' own scikit-learn estimator."""
