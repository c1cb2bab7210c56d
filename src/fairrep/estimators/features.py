"""From what users pass as `X` to what a network reads."""

import warnings
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import torch

from fairrep.data.encoding import TableEncoding
from fairrep.data.image_encoding import ImageEncoding
from fairrep.data.images.store import Images
from fairrep.data.inputs import as_frame
from fairrep.errors import InputError, UnseenCategoryWarning
from fairrep.training.rows import ImageRows, Rows, TableRows

# The column through which a network reads the group, where it may.
GROUP = "(group)"
_QUICK_LOOK = 200


Features: TypeAlias = pd.DataFrame | Images
Encoding: TypeAlias = TableEncoding | ImageEncoding


def forbidden_columns(table: pd.DataFrame, sensitive: pd.DataFrame, *others: Any) -> list[str]:
    """Columns named like a protected attribute or one of `others`, or that copy an attribute."""
    names = [*sensitive.columns, *(getattr(other, "name", None) for other in others)]
    # A column's number is no name: `X[0]` and `S[0]` are different things.
    taken = {n.strip().casefold() for n in names if isinstance(n, str) and not n.isdigit()}
    # Values are numbered in order of appearance, so a copy in other words gets the same numbers.
    partitions = [pd.factorize(column)[0] for _, column in sensitive.items()]

    def is_copy(column: pd.Series) -> bool:
        start = pd.factorize(column.iloc[:_QUICK_LOOK])[0]
        return any(
            np.array_equal(start, codes[:_QUICK_LOOK])
            and np.array_equal(pd.factorize(column)[0], codes)
            for codes in partitions
        )

    return [n for n in table.columns if n.strip().casefold() in taken or is_copy(table[n])]


def as_features(X: Any, names: list[str] | None = None) -> Features:
    """Images or a table. A data frame is read by its names; an array takes `names`, in order."""
    if isinstance(X, np.ndarray) and X.ndim == 4:
        return Images.from_array(X)
    if isinstance(X, Images):
        return X
    table = as_frame(X, "X")
    if not names or isinstance(X, pd.DataFrame | dict):
        return table
    if table.shape[1] != len(names):
        raise InputError(f"X has {table.shape[1]} columns, but was fitted with {len(names)}.")
    return table.set_axis(names, axis=1)


def with_groups(features: Features, groups: np.ndarray | None) -> Features:
    if groups is None or isinstance(features, Images):
        return features
    return features.assign(**{GROUP: pd.Categorical(groups)})


def encode(
    encoding: Encoding, features: Features, device: torch.device, *, warn: bool = False
) -> Rows:
    if isinstance(encoding, ImageEncoding) and isinstance(features, Images):
        return ImageRows(features, encoding, device)
    if isinstance(encoding, ImageEncoding) or isinstance(features, Images):
        fitted = "images" if isinstance(encoding, ImageEncoding) else "a table"
        raise InputError(f"This model was fitted on {fitted}, and needs the same to predict.")
    compact = encoding.compact(features)
    unseen = {n: k for n, k in encoding.count_unseen(compact).items() if n != GROUP} if warn else {}
    if unseen:
        counts = ", ".join(f"{name!r}: {count:,}" for name, count in unseen.items())
        message = f"Rows with a category that was absent or too rare in training: {counts}."
        warnings.warn(message, UnseenCategoryWarning, stacklevel=2)
    return TableRows(compact, encoding.layout, device)
