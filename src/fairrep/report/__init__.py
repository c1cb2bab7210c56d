"""Figures and the HTML page for a review board."""
