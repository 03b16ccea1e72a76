"""From files to a table: reading each format, and joining tables."""
