"""Training a method, assessing it on held-out people, and writing its report."""
