"""From a table to a Dataset: the role of each column, the features and the target."""
