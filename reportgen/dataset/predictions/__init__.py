"""The authors’ own predictions and folds, from their files to the rows of a Dataset."""
