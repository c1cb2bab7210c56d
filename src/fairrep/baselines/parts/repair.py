"""The Disparate Impact Remover (Feldman et al., 2015)."""

import numpy as np

_LEVELS = np.linspace(0, 1, 1_001)


class Repair:
    """Moves each number towards the median, over groups, of the value at its rank in its group.

    New rows are ranked among the training rows. Ranking them among themselves would let test rows
    shape their own encoding.
    """

    def __init__(self, numbers: np.ndarray, groups: np.ndarray, amount: float) -> None:
        self._amount = amount
        self._quantiles = {
            group: np.quantile(numbers[groups == group], _LEVELS, axis=0).T
            for group in np.unique(groups)
        }
        self._target = np.median(list(self._quantiles.values()), axis=0)

    def __call__(self, numbers: np.ndarray, groups: np.ndarray) -> np.ndarray:
        repaired = numbers.copy()
        for group, columns in self._quantiles.items():
            rows = groups == group
            for i, quantiles in enumerate(columns):
                values = numbers[rows, i]
                # Tied values take the middle of the ranks that they share.
                ends = [np.searchsorted(quantiles, values, side) for side in ("left", "right")]
                rank = (ends[0] + ends[1] - 1) / 2
                target = np.interp(rank, np.arange(len(_LEVELS)), self._target[i])
                repaired[rows, i] += self._amount * (target - values)
        return repaired
