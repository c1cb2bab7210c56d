"""The rules by which counts of 1 to 10 people stay out of anything that is shown."""
