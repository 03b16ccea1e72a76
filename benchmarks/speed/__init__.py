"""Timings through the command and through Python. See docs/speed.md."""
