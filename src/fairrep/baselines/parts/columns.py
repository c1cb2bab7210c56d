"""A table as plain numbers and category codes, for methods that prescribe their own encoding."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairrep.data.encoding import TableEncoding

_MAX_TREE_VALUES = 255  # scikit-learn's limit on bins and on categories


class Columns:
    """The columns that the project's encoding keeps, with its bounds and its categories."""

    def __init__(self, encoding: TableEncoding, training: pd.DataFrame) -> None:
        self._encoding = encoding
        self.n_numbers = len(encoding.numbers)
        self._flagged = [i for i, column in enumerate(encoding.numbers) if column.has_blanks]
        # Each category column has one more code, for rare and unseen values.
        self.sizes = [len(c.categories) + 1 for c in encoding.categories] + [2] * len(self._flagged)
        numbers, all_codes = self.read(training)
        self._edges = [_bin_edges(column) for column in numbers.T]
        self._ranks = [
            np.argsort(np.argsort(-np.bincount(codes, minlength=size), kind="stable"))
            for codes, size in zip(all_codes.T, self.sizes, strict=True)
        ]

    def read(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Numbers in [0, 1], and codes. A blank number is the mean, and has a code that says so."""
        compact, end = self._encoding.compact(table), 3 * self.n_numbers
        numbers = np.empty((len(table), self.n_numbers), np.float32)
        for i, column in enumerate(self._encoding.numbers):
            low, span = column.knots[0], column.knots[-1] - column.knots[0] or 1
            numbers[:, i] = compact[:, 3 * i] * (column.scale / span) + (column.mean - low) / span
        codes = np.hstack([compact[:, end:] + 1, compact[:, 2:end:3][:, self._flagged]])
        return numbers.clip(0, 1), codes.astype(int)

    def for_trees(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as bins, then codes. Categories past the commonest 254 share a code.

        scikit-learn would bin again in every fit, which is very slow with weighted rows.
        """
        numbers, codes = self.read(table)
        bins = [e.searchsorted(column) for e, column in zip(self._edges, numbers.T, strict=True)]
        ranks = [rank[column] for rank, column in zip(self._ranks, codes.T, strict=True)]
        return np.column_stack([*bins, *ranks]).clip(max=_MAX_TREE_VALUES - 1).astype(float)


def _bin_edges(column: np.ndarray) -> np.ndarray:
    distinct = np.unique(column)
    if len(distinct) <= _MAX_TREE_VALUES:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.quantile(column, np.arange(1, _MAX_TREE_VALUES) / _MAX_TREE_VALUES))


def one_hot(codes: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """The indicators of `[rows, columns]` codes, side by side."""
    indicators = np.zeros((len(codes), sum(sizes)), np.float32)
    np.put_along_axis(indicators, codes + np.cumsum([0, *sizes])[:-1], 1, axis=1)
    return indicators
