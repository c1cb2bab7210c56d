"""The group that the others' rates are divided by."""

from typing import Any

import numpy as np

from fairrep.data.groups import Grouping
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.people import people_by
from fairrep.data.values import Positions, spelling
from fairrep.errors import InputError


def reference_rows(groupings: dict[str, Grouping], subjects: np.ndarray, wanted: Any) -> np.ndarray:
    """A mask of the rows that match a group's name or `{attribute: value}`. `None` matches all."""
    matches = np.ones(len(subjects), dtype=bool)
    choices = wanted.items() if isinstance(wanted, dict) else [(None, wanted)]
    for attribute, value in choices if wanted is not None else []:
        found = (
            grouping.codes == group
            for name, grouping in groupings.items()
            if attribute in (None, name)
            if (group := Positions(grouping.labels).of(spelling(value))) >= 0
        )
        matches &= next(found, False)
    if matches.any():
        return matches
    finest = list(groupings.values())[-1]
    people = people_by(finest.codes, subjects, len(finest.labels))
    example = f", as in {finest.labels[people.argmax()]!r}" if people.max() >= MIN_SUBJECTS else ""
    raise InputError(
        f"The reference group is not among the groups by {finest.name}. Give a value of one "
        f"attribute, or one of each, joined by ' & '{example}."
    )
