"""Which sums over a table's cells can be shown without giving away some other, secret sums.

Subtraction, however roundabout, is linear algebra: a sum can be worked out if and only if it is
the same in every table that agrees with what has been shown.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

_TOLERANCE = 1e-7
# Bounds memory and time. Once the basis is full, only what follows from it is shown.
_MAX_BASIS_ENTRIES = 5_000_000

Sum = np.ndarray  # the indexes of the cells that it adds up


def safe_to_show(figures: Iterable[Sequence[Sum]], secrets: list[Sum], n_cells: int) -> list[bool]:
    """Take the figures in order, each with the sums it reveals, and show all that are safe.

    No figure that is left out could be added without giving a secret away.
    """
    if not secrets:
        return [True for _ in figures]
    starts = np.cumsum([0, *map(len, secrets)])
    hidden = csr_array(
        (np.ones(starts[-1]), np.concatenate(secrets), starts), shape=(len(secrets), n_cells)
    )
    # Two random changes to the table that keep every shown sum. They move whatever is still free.
    changes = np.random.default_rng(0).normal(size=(n_cells, 2))
    basis = np.zeros((min(n_cells, _MAX_BASIS_ENTRIES // n_cells), n_cells))
    rank, shown = 0, []
    for sums in figures:
        trial, trial_rank, safe = changes, rank, True
        for cells in sums:
            if _is_fixed(trial[cells].sum(axis=0)):
                continue
            if trial_rank == len(basis):
                safe = False
                break
            known = basis[:trial_rank]
            news = -known[:, cells].sum(axis=1) @ known
            news[cells] += 1
            news /= np.linalg.norm(news)
            basis[trial_rank], trial_rank = news, trial_rank + 1
            trial = trial - np.outer(news, news @ trial)
        if safe and trial_rank > rank:
            safe = not _is_fixed(hidden @ trial).any()
        if safe:
            changes, rank = trial, trial_rank
        shown.append(safe)
    return shown


def _is_fixed(movement: np.ndarray) -> np.ndarray:
    return (np.abs(movement) < _TOLERANCE).all(axis=-1)
