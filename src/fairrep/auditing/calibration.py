"""Whether predicted probabilities come true, group by group."""

from dataclasses import dataclass

import numpy as np

from fairrep.auditing.intervals import Estimate, share_of
from fairrep.auditing.predictions import Predictions
from fairrep.auditing.withholding.pooling import pool_bins
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.people import count_people

_MAX_BINS, _ROWS_PER_BIN = 10, 80


@dataclass(frozen=True)
class Point:
    predicted: float
    observed: Estimate


def forecasts(scores: np.ndarray, rows: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The probability of the positive class or, with many, of the decided one; and if it held."""
    target = np.full(len(scores), rows.positive) if scores.shape[1] == 2 else rows.decisions
    return scores[np.arange(len(scores)), target], rows.labels == target


def calibration_curve(
    predicted: np.ndarray, happened: np.ndarray, subjects: np.ndarray
) -> list[Point]:
    """Bins of equal size, merged until each has 11 people with the outcome and 11 without.

    Bins are cut by rank, with ties in random order, so that no bin lines up with a decision or
    with another group's bin and can be subtracted from it.
    """
    n_rows = len(predicted)
    n_bins = int(np.clip(n_rows // _ROWS_PER_BIN, 1, _MAX_BINS))
    order = np.lexsort((np.random.default_rng(0).random(n_rows), predicted))
    bins = np.argsort(order) * n_bins // n_rows

    def enough(rows: np.ndarray) -> bool:
        sides = (subjects[rows & happened], subjects[rows & ~happened])
        return all(count_people(side) >= MIN_SUBJECTS for side in sides)

    runs = [(bins >= run.start) & (bins < run.stop) for run in pool_bins(bins, n_bins, enough)]
    return [
        Point(round(float(predicted[rows].mean()), 2), share_of(happened[rows], subjects[rows]))
        for rows in runs
    ]
