"""The group that the others' rates are divided by."""

from typing import Any

import numpy as np

from fairrep.data.groups import Grouping
from fairrep.data.values import spelling
from fairrep.errors import InputError


def reference_rows(groupings: dict[str, Grouping], wanted: Any) -> np.ndarray:
    """A mask of the rows that match a group's name or `{attribute: value}`. `None` matches all."""
    finest = list(groupings.values())[-1]
    matches = np.ones(len(finest.codes), dtype=bool)
    choices = wanted.items() if isinstance(wanted, dict) else [(None, wanted)]
    for attribute, value in choices if wanted is not None else []:
        having = [
            grouping
            for name, grouping in groupings.items()
            if attribute in (None, name) and spelling(value) in grouping.labels
        ]
        if having:
            matches &= having[0].codes == having[0].labels.index(spelling(value))
        if not having or not matches.any():
            raise InputError(
                f"The reference group is not among the audited rows' groups by {finest.name}. "
                "Give a value of one attribute, or one of each, joined by ' & '."
            )
    return matches
