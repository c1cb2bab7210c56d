"""Images, decoded once and then read a batch at a time."""
