"""Networks, losses and a training step for each method."""
