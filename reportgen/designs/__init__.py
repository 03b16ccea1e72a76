"""How rows are split into folds and permuted: the Design, its Splitters, and the choice among them."""
