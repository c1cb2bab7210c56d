"""What a model hands out for each row, as attacks and the certificate read it."""

from typing import Any

import numpy as np
import pandas as pd

from fairrep.data.groups import Grouping, groupings
from fairrep.data.inputs import as_frame, check_aligned, subject_codes
from fairrep.errors import InputError


def read_release(
    release: Any, sensitive_features: Any, subjects: Any
) -> tuple[pd.DataFrame, dict[str, Grouping], np.ndarray]:
    """The release as a table, its rows' groups, and their subjects."""
    check_aligned(release=release, sensitive_features=sensitive_features, subjects=subjects)
    frame = as_frame(release, "release")
    if frame.empty:
        raise InputError("The release has no rows, or no columns.")
    return frame, groupings(sensitive_features), subject_codes(subjects, len(frame))


def cells_of(release: pd.DataFrame) -> np.ndarray:
    """Number the distinct rows from 0. Rows that differ in a single bit are distinct."""
    cells = np.zeros(len(release), dtype=np.int64)
    for _, column in release.items():
        values = column.to_numpy()
        if values.dtype.kind == "f":
            values = values.astype(np.float64).view(np.int64)
        codes, found = pd.factorize(values, use_na_sentinel=False)
        cells, distinct = pd.factorize(cells * len(found) + codes)
        if len(distinct) == len(release):
            break
    return cells


def one_row_each(subjects: np.ndarray, seed: int = 0) -> np.ndarray:
    """The position of one row of each subject, drawn at random."""
    order = np.random.default_rng(seed).permutation(len(subjects))
    return order[np.unique(subjects[order], return_index=True)[1]]
