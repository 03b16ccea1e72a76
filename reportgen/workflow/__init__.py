"""One run, from what was asked to a Result, and the rerun that verifies a report."""
