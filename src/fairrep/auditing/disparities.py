"""The worst gap and ratio between groups, with bounds that allow for its being the worst.

The largest of many noisy gaps is biased upwards, so the two ends are built differently. The end
that says "no worse than this" must hold for the truly worst pair alone, so it needs no correction.
The end that says "at least this bad" could be set by any pair, so Bonferroni's correction applies.
Each end holds with 95% confidence. All shares here are [group, rate].
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fairrep.auditing.intervals import (
    ALPHA,
    UNDEFINED,
    Estimate,
    Shares,
    difference_limit,
    divide,
    ratio_limit,
)

Limit = Callable[[Shares, Shares, float], np.ndarray]
_PAIRS_AT_ONCE = 250_000


def gap(shares: Shares, coarser: Sequence[Shares] = ()) -> Estimate:
    """The largest difference between two groups in any rate.

    `coarser` holds the same rates for unions of these groups. A union's rate lies between those
    of its members, so a gap proven between two unions is proven here too.
    """
    if len(shares.value) < 2:
        return UNDEFINED
    tables = [shares, *coarser]
    tail = corrected_tail(tables)
    low = max(0.0, *(-_extreme(np.fmin, difference_limit, table, tail) for table in tables))
    if np.isnan(shares.value).any():
        return Estimate(np.nan, low, 1.0)
    high = _extreme(np.fmax, difference_limit, shares, ALPHA)
    return Estimate(float(np.ptp(shares.value, axis=0).max()), low, high)


def gap_among(shares: Shares, included: np.ndarray) -> Estimate:
    """The gap over some of the rates only. At least one must be included for two groups."""
    some = Shares(np.where(included, shares.value, np.nan), shares.draws)
    value = np.nanmax(np.fmax.reduce(some.value) - np.fmin.reduce(some.value))
    low = -_extreme(np.fmin, difference_limit, some, corrected_tail([shares]))
    return Estimate(float(value), max(0.0, low), _extreme(np.fmax, difference_limit, some, ALPHA))


def ratio(shares: Shares, coarser: Sequence[Shares] = ()) -> Estimate:
    """The smallest ratio between two groups in any rate. A rate of zero for all has no ratio."""
    occurs = (shares.value != 0).any(axis=0)
    if len(shares.value) < 2 or not occurs.any():
        return UNDEFINED
    tables = [table[:, occurs] for table in (shares, *coarser)]
    tail = corrected_tail(tables)
    high = 1 / max(1.0, *(_extreme(np.fmax, ratio_limit, table, tail) for table in tables))
    values = tables[0].value
    if np.isnan(values).any():
        return Estimate(np.nan, 0.0, high)
    low = _extreme(np.fmin, ratio_limit, tables[0], ALPHA)
    return Estimate(float(divide(values.min(axis=0), values.max(axis=0)).min()), low, high)


def corrected_tail(tables: Sequence[Shares]) -> float:
    """The error allowed to each ordered pair of groups, in each rate."""
    return ALPHA / sum(table.value.size * (len(table.value) - 1) for table in tables)


def pairs(shares: Shares) -> Iterator[tuple[Shares, Shares]]:
    """All ordered pairs, as shares that broadcast to [group, group, rate], some rates at a time."""
    n_groups, n_rates = shares.value.shape
    step = max(1, _PAIRS_AT_ONCE // n_groups**2)
    for start in range(0, n_rates, step):
        block = shares[:, start : start + step]
        yield block[:, None], block[None, :]


def between_groups(values: np.ndarray) -> np.ndarray:
    """Blank out the comparison of each group with itself."""
    same = np.arange(len(values))
    values[same, same] = np.nan
    return values


def _extreme(pick: np.ufunc, limit: Limit, shares: Shares, tail: float) -> float:
    """The largest or smallest limit over the pairs that are defined, or NaN if none is."""
    found = [pick.reduce(between_groups(limit(a, b, tail)), axis=None) for a, b in pairs(shares)]
    return float(pick.reduce(found))
