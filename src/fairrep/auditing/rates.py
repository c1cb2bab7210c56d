"""Every group's rates, from one group x label x prediction table of counts."""

from dataclasses import dataclass

import numpy as np

from fairrep.auditing.criteria import Rates, rates_of
from fairrep.auditing.intervals import Shares, divide, effective_draws
from fairrep.auditing.predictions import Predictions


@dataclass(frozen=True)
class GroupRates:
    """Arrays are [group, rate], with the rates in the order of `every_rate`."""

    rows: np.ndarray  # [group]
    totals: np.ndarray  # rows in each rate's condition
    shares: Shares


def every_rate(n_classes: int, positive: int) -> Rates:
    """Selection, true-positive, false-positive and error rates: all that any criterion uses."""
    covering = ("demographic_parity", "equalized_odds", "error_rate")
    parts = [rates_of(criterion, n_classes, positive) for criterion in covering]
    return Rates(
        tuple(name for part in parts for name in part.names),
        np.concatenate([part.condition for part in parts], axis=-1),
        np.concatenate([part.event for part in parts], axis=-1),
    )


def group_rates(
    rates: Rates, predictions: Predictions, groups: np.ndarray, subjects: np.ndarray
) -> GroupRates:
    n_groups, n_classes = int(groups.max()) + 1, len(predictions.classes)
    strata = groups * n_classes + predictions.labels
    counts = np.bincount(
        strata * n_classes + predictions.decisions, minlength=n_groups * n_classes**2
    ).reshape(n_groups, n_classes, n_classes)
    totals = counts.sum(axis=2) @ rates.condition
    events = counts.reshape(n_groups, -1) @ rates.event.reshape(n_classes**2, -1)
    draws = totals
    if subjects.max() + 1 < len(subjects):
        pairs = _label_pairs(groups, predictions.labels, subjects, n_classes)
        draws = effective_draws(totals, (pairs @ rates.condition * rates.condition).sum(axis=1))
    return GroupRates(counts.sum(axis=(1, 2)), totals, Shares(divide(events, totals), draws))


def _label_pairs(
    groups: np.ndarray, labels: np.ndarray, subjects: np.ndarray, n_classes: int
) -> np.ndarray:
    """[group, label, label]: how many ordered pairs of rows belong to one subject."""
    from scipy.sparse import csr_array

    n_groups = int(groups.max()) + 1
    _, person = np.unique(subjects * n_groups + groups, return_inverse=True)
    ones, n_people = np.ones(len(person)), person.max() + 1
    by_stratum = csr_array(
        (ones, (groups * n_classes + labels, person)), shape=(n_groups * n_classes, n_people)
    )
    by_label = csr_array((ones, (person, labels)), shape=(n_people, n_classes))
    return (by_stratum @ by_label).toarray().reshape(n_groups, n_classes, n_classes)
