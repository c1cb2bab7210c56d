"""Whether a budget was met, missed, or cannot be judged on these rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairrep.auditing import disparities
from fairrep.auditing.intervals import ALPHA, Estimate, Shares, difference_limit, divide
from fairrep.errors import InputError

Outcome = Literal["met", "missed", "not_enough_data"]
Reason = Literal["within", "beyond", "one_class", "one_group", "undefined", "too_few"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: Reason
    gap: Estimate  # `gap.high` is the largest upper bound: the gap is at most this
    limiting_group: str | None  # the less certain group of the pair that sets that bound
    rows_needed: float = np.nan  # in all, to settle it, if every rate stays as observed
    rows_needed_if_equal: float = np.nan  # in all, to show it met, if the groups truly are equal


def judge(
    shares: Shares,
    coarser: Sequence[Shares],
    groups: Sequence[str],
    *,
    max_gap: float,
    rows: int,
    one_class: bool,
) -> Verdict:
    """Met if the gap's upper bound is within the budget, missed if its lower bound is beyond."""
    if not 0 <= max_gap <= 1:
        raise InputError(f"max_gap is a difference of two rates, from 0 to 1, not {max_gap}.")
    gap = disparities.gap(shares, coarser)
    if len(groups) < 2:
        return Verdict("not_enough_data", "one_group", gap, None)
    limiting = groups[_limiting_group(shares)]
    defined = not np.isnan(gap.value)
    if gap.low > max_gap:
        return Verdict("missed", "beyond", gap, limiting)
    if defined and gap.high <= max_gap:
        # Treating everyone alike by ignoring the data keeps any budget, and is no achievement.
        if one_class:
            return Verdict("missed", "one_class", gap, limiting)
        return Verdict("met", "within", gap, limiting)
    # A group with no row in a condition is taken to be about one doubling away from its first.
    draws = np.maximum(shares.draws, 0.5)
    pooled = divide(np.nansum(shares.value * shares.draws, axis=0), shares.draws.sum(axis=0))
    equal = Shares(np.broadcast_to(np.nan_to_num(pooled, nan=0.5), draws.shape), draws)
    observed = Shares(np.where(np.isnan(shares.value), equal.value, shares.value), draws)
    tail = disparities.corrected_tail([shares, *coarser])
    needed = [float(np.ceil(rows * _growth(table, max_gap, tail))) for table in (observed, equal)]
    return Verdict("not_enough_data", "too_few" if defined else "undefined", gap, limiting, *needed)


def _limiting_group(shares: Shares) -> int:
    undefined = np.isnan(shares.value).sum(axis=1)
    if undefined.any():
        return int(undefined.argmax())
    candidates = []
    for a, b in disparities.pairs(shares):
        limits = disparities.between_groups(difference_limit(a, b, ALPHA))
        first, second, rate = np.unravel_index(np.nanargmax(limits), limits.shape)
        smaller = first if a.draws[first, 0, rate] <= b.draws[0, second, rate] else second
        candidates.append((limits[first, second, rate], int(smaller)))
    return max(candidates)[1]


def _growth(shares: Shares, max_gap: float, tail: float) -> float:
    """By what factor every group must grow for a verdict, to within a few percent."""
    to_miss = np.ptp(shares.value, axis=0).max() > max_gap

    def settled(factor: float) -> bool:
        blocks = disparities.pairs(Shares(shares.value, shares.draws * factor))
        if to_miss:
            return any((-difference_limit(a, b, tail) > max_gap).any() for a, b in blocks)
        limits = (disparities.between_groups(difference_limit(a, b, ALPHA)) for a, b in blocks)
        return not any((limit > max_gap).any() for limit in limits)

    low, high = 1.0, 1e7
    if not settled(high):
        return np.nan  # the gap sits on the budget itself
    while high > 1.04 * low:
        middle = (low * high) ** 0.5
        low, high = (low, middle) if settled(middle) else (middle, high)
    return high
