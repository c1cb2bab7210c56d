"""How the rates that the solver sees differ from those of new people. Arrays are `[groups, j]`."""

import numpy as np

from fairrep.auditing.criteria import Rates

_MIN_ROWS_TO_CORRECT = 30
_NEGLIGIBLE = 1e-4


def estimation_error(
    estimated: np.ndarray, groups: np.ndarray, labels: np.ndarray, cells: np.ndarray, rates: Rates
) -> np.ndarray:
    """Each true rate minus its estimate, on validation rows, as far as it can be believed.

    Correcting in full would chase the noise of small groups. So each difference is shrunk by
    empirical Bayes: the more its standard error exceeds the errors that are evident overall, the
    less of it is kept.
    """
    real = np.zeros_like(estimated)
    real[np.arange(len(cells)), groups, labels] = 1
    error, variance, sizes = np.zeros((3, estimated.shape[1], rates.event.shape[2]))
    for j in range(error.shape[1]):
        rate, influence, sizes[:, j] = _measure(real, cells, rates, j)
        guess, guessed_influence, _ = _measure(estimated, cells, rates, j)
        error[:, j], variance[:, j] = rate - guess, ((influence - guessed_influence) ** 2).sum(0)
    sizes[sizes < _MIN_ROWS_TO_CORRECT] = 0
    precision = sizes**2
    evident = (precision * (error**2 - variance)).sum() / max(precision.sum(), 1)
    if evident <= _NEGLIGIBLE**2:
        return np.zeros_like(error)
    return error * evident / (evident + variance) * (sizes > 0)


def _measure(
    membership: np.ndarray, cells: np.ndarray, rates: Rates, j: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rate `j` of each group, each row's influence on it, and the rows in its condition."""
    within = np.einsum("igc,c->ig", membership, rates.condition[:, j])
    hits = np.einsum("igc,ic->ig", membership, rates.event[:, cells, j].T)
    sizes = np.maximum(within.sum(0), 1e-9)
    rate = hits.sum(0) / sizes
    return rate, (hits - rate * within) / sizes, sizes
