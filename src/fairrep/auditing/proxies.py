"""Which features stand in most for a protected attribute."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrep.auditing.attackers import Task, frequency_table, numbers_of
from fairrep.auditing.attacks import split_people, usable_groups
from fairrep.auditing.intervals import Estimate
from fairrep.auditing.performance import balanced_accuracy
from fairrep.data.groups import Grouping

_BINS = 16


@dataclass(frozen=True)
class Proxy:
    feature: str
    balanced_accuracy: Estimate  # of guessing the group from this feature alone
    chance: float


def proxies(
    features: pd.DataFrame, grouping: Grouping, subjects: np.ndarray, seed: int = 0, top: int = 8
) -> list[Proxy]:
    """The features that best reveal the group alone, strongest first, if they beat chance.

    They are chosen on some people and scored on others, so that luck does not inflate the best.
    """
    parts = split_people(grouping.codes, subjects, seed)
    usable = usable_groups(grouping, subjects, *parts)
    if usable.sum() < 2:
        return []
    fit, check, scored = (rows[usable[grouping.codes[rows]]] for rows in parts)
    groups = (usable.cumsum() - 1)[grouping.codes]

    def score(feature: str, rows: np.ndarray) -> Estimate:
        task = Task(groups, fit, check, rows, seed)
        given = frequency_table(_cells(features[feature], fit), task)
        return balanced_accuracy(groups[rows], (given / task.prior).argmax(axis=1), subjects[rows])

    chosen = sorted(features, key=lambda feature: -score(feature, check).value)[:top]
    found = [Proxy(str(name), score(name, scored), 1 / int(usable.sum())) for name in chosen]
    telling = [proxy for proxy in found if proxy.balanced_accuracy.low > proxy.chance]
    return sorted(telling, key=lambda proxy: -proxy.balanced_accuracy.value)


def _cells(column: pd.Series, fit: np.ndarray) -> np.ndarray:
    """Categories as they are, and numbers by quantile. A blank is a cell of its own."""
    values = numbers_of(column)
    if values is None or len(pd.unique(values[fit])) <= _BINS:
        return pd.factorize(column)[0] + 1
    edges = np.unique(np.nanquantile(values[fit], np.linspace(0, 1, _BINS + 1)[1:-1]))
    # A value on an edge has its own cell, so that a common one, such as zero, stands apart.
    cells = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return np.where(np.isnan(values), 0, cells + 1)
