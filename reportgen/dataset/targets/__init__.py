"""The kinds of outcome, one to a file, and how a column is read as one."""
