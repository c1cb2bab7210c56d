"""Measurements of fitted models on held-out people."""
