"""The classes of a label, in the user's own values."""

from typing import Any

import numpy as np
import pandas as pd

from fairrep.data.limits import MAX_CLASSES
from fairrep.data.values import spelling
from fairrep.errors import InputError


def distinct_classes(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's code and the values, in order of appearance. Blanks and scores are refused."""
    codes, values = pd.factorize(column)
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{column.name!r} has {len(values):,} different values; the limit is {MAX_CLASSES} "
            "classes. If they are scores or measurements, turn them into classes first."
        )
    if (codes < 0).any() or any(spelling(value) == "" for value in values):
        raise InputError(f"{column.name!r} has blanks. Fill them in, or drop those rows.")
    return codes, values


def encode_labels(label: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class number, and the classes, sorted as scikit-learn sorts them."""
    codes, values = distinct_classes(label)
    try:
        classes, rank = np.unique(np.asarray(values), return_inverse=True)
    except TypeError:
        raise InputError(f"{label.name!r} mixes numbers and text. Use one kind.") from None
    return rank[codes], classes


def positive_index(classes: np.ndarray, positive: Any) -> int:
    """Where the positive class stands among `classes`. By default it is the last."""
    if positive is None:
        return len(classes) - 1
    for index, value in enumerate(classes.tolist()):
        if value == positive or spelling(value) == spelling(positive):
            return index
    raise InputError(f"The positive class {positive!r} is not one of {classes.tolist()}.")
