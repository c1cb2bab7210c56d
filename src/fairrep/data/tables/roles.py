"""What fitting and auditing both need of a user's table: the label, the groups and the subjects."""

from collections.abc import Mapping, Sequence

import pandas as pd
from pydantic import Field

from fairrep.data.tables.notation import Notation
from fairrep.errors import InputError


class Roles(Notation):
    """Columns are named in any letter case."""

    target: str
    positive: str | bool | int | float | None = None  # needed unless it is evident, as in 0 and 1
    sensitive: list[str] = Field(min_length=1)
    subject: str | None = None
    bands: dict[str, list[float]] = Field(default_factory=dict)  # edges, by protected column
    categorical: list[str] = Field(default_factory=list)  # numbers that are codes


def check_distinct(roles: Mapping[str, Sequence[str]]) -> None:
    """Refuse a column that two options both claim."""
    claimed: dict[str, str] = {}
    for option, names in roles.items():
        for name in names:
            if claimed.setdefault(name, option) != option:
                raise InputError(f"column {name!r} is named by both {claimed[name]} and {option}.")


def rows_with(*columns: pd.Series) -> tuple[pd.Series, dict[str, int]]:
    """A mask of the rows that have a value in each column, and the count left after each."""
    kept = pd.Series(True, columns[0].index)
    flow = {"Rows read": len(kept)}
    for column in columns:
        if column.hasnans:
            kept &= column.notna()
            flow[f"With a value for {column.name}"] = int(kept.sum())
            if not kept.any():
                raise InputError(f"column {column.name!r} is blank in every row.")
    return kept, flow


def plain(column: pd.Series) -> pd.Series:
    """A column of classes with no blanks left, in a type that NumPy knows."""
    return column.astype("int64") if column.dtype == "Int64" else column
