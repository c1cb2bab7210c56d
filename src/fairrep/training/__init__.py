"""The one training loop, and the stacked layers and random streams that it drives."""
