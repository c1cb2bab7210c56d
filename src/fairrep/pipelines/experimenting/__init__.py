"""The pipelines of many training runs: `compare`, `tune`, `ablate` and `robustness`."""

EXPERIMENTS = ("compare", "tune", "ablate", "robustness")
