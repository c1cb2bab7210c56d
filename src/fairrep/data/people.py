"""Counting people, of whom each may have several rows. `subjects` holds each row's person."""

import numpy as np
import pandas as pd


def count_people(subjects: np.ndarray) -> int:
    return len(pd.unique(subjects))


def people_by(codes: np.ndarray, subjects: np.ndarray, n_codes: int) -> np.ndarray:
    """How many people have a row with each code."""
    pairs = pd.unique(subjects.astype(np.int64) * n_codes + codes)
    return np.bincount(pairs % n_codes, minlength=n_codes)
