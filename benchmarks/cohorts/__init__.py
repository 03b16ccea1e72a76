"""How often the intervals of a held-out cohort, and of a new site, hold the true score."""
