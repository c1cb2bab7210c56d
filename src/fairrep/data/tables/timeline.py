"""A test split by time: the latest rows, as a model in use would meet them."""

import numpy as np
import pandas as pd

from fairrep.data.inputs import subject_codes
from fairrep.errors import InputError

TEST_SHARE = 0.2


def split_by_time(times: pd.Series, subjects: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the test rows, and of the rows that can serve on neither side.

    The subjects who first appear last are held out, with about a fifth of the rows. What earlier
    subjects did from then on is set aside: training on it would be seeing the future, and testing
    on it would divide a subject.
    """
    if times.dtype == "category":
        raise InputError(f"column {times.name!r} must hold dates or numbers to split by time.")
    when = pd.factorize(times, sort=True)[0]
    first_seen = pd.Series(when).groupby(subject_codes(subjects, len(when))).transform("min")
    # For each possible cut: the rows before it, and the rows of subjects who start at or after it.
    before = np.cumsum(np.bincount(when))[:-1]
    after = len(when) - np.cumsum(np.bincount(first_seen, minlength=when.max() + 1))[:-1]
    share = after / (before + after)
    usable = np.flatnonzero((share >= TEST_SHARE / 4) & (share <= 0.5))
    if not len(usable):
        raise InputError(
            f"column {times.name!r} has no time that leaves about a fifth of the rows after it "
            "without dividing a subject. Leave out --split-by-time."
        )
    cut = usable[np.abs(share[usable] - TEST_SHARE).argmin()] + 1
    test = first_seen.to_numpy() >= cut
    return test, ~test & (when >= cut)
