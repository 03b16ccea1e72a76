"""Measurements of the product: its error rates and its speed."""
