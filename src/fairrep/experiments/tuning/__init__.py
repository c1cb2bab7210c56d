"""Searches over loss weights, on validation rows."""
