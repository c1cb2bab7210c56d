"""Small counts merged with their neighbours, so that there is nothing left to subtract."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairrep.auditing.intervals import Estimate
from fairrep.data.groups import Grouping
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.people import count_people, people_by

RARE = "(rare values)"
OTHERS = "(others)"
_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)


def is_small(count: Any) -> Any:
    return (count > 0) & (count < MIN_SUBJECTS)


def public_names(attribute: Grouping, subjects: np.ndarray) -> dict[str, str]:
    """What to call each value. Those of under 11 people lose their names, and are pooled.

    If the pool is itself small, it joins the smallest other value. Withholding that value instead
    would tell no less, since the two together are the total minus the rest.
    """
    people = people_by(attribute.codes, subjects, len(attribute.labels))
    rare, name = is_small(people), RARE
    if is_small(count_people(subjects[rare[attribute.codes]])) and not rare.all():
        host = np.where(rare, np.inf, people).argmin()
        rare[host] = True
        # A name vouches for 11 people, which in a pool of 12 would leave exactly one for the rest.
        if count_people(subjects[rare[attribute.codes]]) >= 2 * MIN_SUBJECTS - 1:
            name = f"{attribute.labels[host]} + {RARE}"
    return {label: name if rare[g] else label for g, label in enumerate(attribute.labels)}


def pool_rare_values(groupings: dict[str, Grouping], subjects: np.ndarray) -> dict[str, Grouping]:
    """The same groupings, with each attribute's values under their public names."""
    attributes = [grouping for grouping in groupings.values() if len(grouping.parts[0]) == 1]
    names = {attribute.name: public_names(attribute, subjects) for attribute in attributes}
    pooled = {}
    for key, grouping in groupings.items():
        renamings = [names[key]] if key in names else list(names.values())
        renamed = [
            tuple(renaming[value] for renaming, value in zip(renamings, part, strict=True))
            for part in grouping.parts
        ]
        # Pools go last: their place in the order would hint at the names that they hide.
        parts = sorted(dict.fromkeys(renamed), key=lambda part: [RARE in value for value in part])
        codes = np.array([parts.index(part) for part in renamed])[grouping.codes]
        labels = tuple(" & ".join(part) for part in parts)
        pooled[key] = Grouping(key, codes, labels, tuple(parts))
    return pooled


def pool_bins(bins: np.ndarray, n_bins: int, enough: Callable[[np.ndarray], bool]) -> list[range]:
    """Runs of neighbouring bins that cover them all, each with `enough` of a mask of the rows."""
    runs: list[range] = []
    start = 0
    for stop in range(1, n_bins + 1):
        if enough((bins >= start) & (bins < stop)):
            runs.append(range(start, stop))
            start = stop
    return [*runs[:-1], range(runs[-1].start, n_bins)] if runs else []


def pool_tally(tally: dict[str, int], *, total_is_secret: bool = False) -> dict[str, int | None]:
    """Small entries lose their names and are added up, with the next smallest if need be."""
    entries = sorted((count, name) for name, count in tally.items() if count)
    pooled = 0
    while entries and (
        is_small(entries[0][0]) or is_small(pooled) or (total_is_secret and not pooled)
    ):
        pooled += entries.pop(0)[0]
    kept: dict[str, int | None] = {name: count for count, name in reversed(entries)}
    if pooled:
        kept[OTHERS] = None if is_small(pooled) or total_is_secret else pooled
    return kept


def pool_steps(remaining: Sequence[int]) -> list[int | None]:
    """Rows left after each step, less those that would show a step to have removed a few."""
    shown: list[int | None] = []
    later = 0
    for count in reversed(remaining):
        safe = not is_small(count - later)
        shown.append(count if safe else None)
        later = count if safe else later
    return shown[::-1]


def blur(estimate: Estimate, rows: float) -> Estimate:
    """Wider bounds and no value, for a figure that rests on a withheld share of so many rows.

    The value is placed in a window at least 11 rows wide, and the margins are added to the window,
    so that the two bounds together tell no more than one.
    """
    step = next((step for step in _STEPS if step * rows >= MIN_SUBJECTS), 1)
    if math.isnan(estimate.value):
        return Estimate(math.nan, math.floor(estimate.low / step) * step, 1.0)
    window = math.floor(estimate.value / step)
    below = math.ceil((estimate.value - estimate.low) / step)
    above = math.ceil((estimate.high - estimate.value) / step)
    low = 0.0 if estimate.low == 0 else max(0.0, (window - below) * step)
    return Estimate(math.nan, low, min(1.0, (window + 1 + above) * step))
