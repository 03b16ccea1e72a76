"""Fitting models on folds: each distinct fit once, here or on workers."""
