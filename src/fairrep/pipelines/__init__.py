"""Kedro wiring: thin nodes and datasets over the library."""
