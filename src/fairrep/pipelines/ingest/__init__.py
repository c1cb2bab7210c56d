"""From raw files to a cohort, and its training and test rows."""
