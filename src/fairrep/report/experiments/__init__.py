"""The tables and pages of `compare`, `tune`, `ablate` and `robustness`, from their metrics."""
