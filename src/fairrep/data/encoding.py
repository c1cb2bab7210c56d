"""The encoding of a whole table, learned from training rows only."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fairrep.data.columns import CategoryColumn, NumberColumn, learn_column
from fairrep.data.limits import MAX_ENCODED_WIDTH, MIN_SUBJECTS
from fairrep.data.values import Positions, some_of
from fairrep.errors import InputError

_MAX_LEARNING_ROWS = 100_000


class Layout(NamedTuple):
    """How compact rows widen into a network's inputs.

    Input `i` reads `v = compact[source[i]] - offset[i]`. The first `n_scores` inputs are `v`
    itself. The rest are `max(0, 1 - |v|)`: the indicator of a category, or nearness to a knot.
    """

    source: np.ndarray
    offset: np.ndarray
    n_scores: int


@dataclass(frozen=True)
class TableEncoding:
    """Tables are kept compact, a few numbers a column, and are widened one batch at a time."""

    numbers: list[NumberColumn]
    categories: list[CategoryColumn]

    @classmethod
    def learn(
        cls, table: pd.DataFrame, rows: np.ndarray, labels: np.ndarray, subjects: np.ndarray
    ) -> Self:
        """Learn from the given `rows` alone."""
        _check_width(table.shape[1])
        if len(rows) > _MAX_LEARNING_ROWS:
            rows = np.random.default_rng(0).choice(rows, _MAX_LEARNING_ROWS, replace=False)
        table, labels, subjects = table.iloc[rows], labels[rows], subjects[rows]
        columns = [learn_column(column, labels, subjects) for _, column in table.items()]
        if not any(columns):
            raise InputError(
                f"No feature is left to learn from: in each, fewer than {MIN_SUBJECTS} people "
                "differ from the rest or share a category."
            )
        encoding = cls(
            [column for column in columns if isinstance(column, NumberColumn)],
            [column for column in columns if isinstance(column, CategoryColumn)],
        )
        _check_width(len(encoding.layout.source))
        return encoding

    @property
    def columns(self) -> list[NumberColumn | CategoryColumn]:
        return [*self.numbers, *self.categories]

    @cached_property
    def layout(self) -> Layout:
        scores = [(3 * i, 0) for i in range(len(self.numbers))]
        peaks = []
        for i, number in enumerate(self.numbers):
            if len(number.knots) > 2:  # between two knots, the standard score says it all
                peaks += [(3 * i + 1, knot) for knot in range(len(number.knots))]
            if number.has_blanks:
                peaks.append((3 * i + 2, 1))
        for i, category in enumerate(self.categories, start=3 * len(self.numbers)):
            peaks += [(i, code) for code in range(len(category.categories))]
        source, offset = np.array(scores + peaks).T
        return Layout(source.copy(), offset.astype(np.float32), len(scores))

    def compact(self, table: pd.DataFrame) -> np.ndarray:
        """`[rows, a few numbers a column]`. Columns are found by name, in any order or case."""
        found = self._find_columns(table)
        # For one row, `items` is quicker than `table[name]`, but it builds spare columns too.
        given = dict(table.items()) if len(found) == table.shape[1] else table
        out = np.empty((3 * len(self.numbers) + len(self.categories), len(table)), np.float32)
        start = 0
        for column, name in zip(self.columns, found, strict=True):
            column.encode(given[name], out[start:])
            start += 3 if isinstance(column, NumberColumn) else 1
        return out.T

    def count_unseen(self, compact: np.ndarray) -> dict[str, int]:
        """For each column, the rows whose category was absent from training or too rare in it."""
        counts = (compact[:, 3 * len(self.numbers) :] < 0).sum(axis=0)
        return {column.name: int(n) for column, n in zip(self.categories, counts, strict=True) if n}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            [NumberColumn(**column) for column in stored["numbers"]],
            [CategoryColumn(**column) for column in stored["categories"]],
        )

    def _find_columns(self, table: pd.DataFrame) -> list[str]:
        given = table.columns.tolist()
        if set(given).issuperset(exact := [column.name for column in self.columns]):
            return exact
        positions = Positions(name.strip() for name in given)
        wanted = [column.name.strip() for column in self.columns]
        found = {name: positions.of(name) for name in wanted}
        missing = [name for name, at in found.items() if at < 0]
        if missing:
            raise InputError(f"The model needs columns that are missing: {some_of(missing)}.")
        return [given[found[name]] for name in wanted]


def _check_width(width: int) -> None:
    if width > MAX_ENCODED_WIDTH:
        raise InputError(
            f"The features need {width:,} inputs or more; the limit is {MAX_ENCODED_WIDTH:,}. "
            "Drop columns, or merge categories."
        )
