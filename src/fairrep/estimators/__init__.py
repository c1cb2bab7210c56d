"""Encoding, method and release behind the scikit-learn interface."""
