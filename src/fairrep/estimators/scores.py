"""The outputs for one block of rows, each computed only if it is asked for."""

from functools import cached_property

import numpy as np
from torch import Tensor

from fairrep.estimators.predictor import Predictor
from fairrep.training.rows import Rows


class Scores:
    def __init__(
        self,
        predictor: Predictor,
        classes: np.ndarray,
        rows: Rows,
        index: Tensor,
        groups: np.ndarray | None,
    ) -> None:
        self._predictor, self._release, self._classes = predictor, predictor.release, classes
        self._rows, self._index, self._groups = rows, index, groups
        self.latent, self.risk = predictor.scorer(rows, index)

    @property
    def decision(self) -> np.ndarray:
        return self._classes[self._decided]

    @property
    def probabilities(self) -> np.ndarray:
        if self._release is None or self._release.probabilities is None:
            return self.risk
        return self._release.probabilities[self._coded, self._decided]

    @property
    def code(self) -> np.ndarray:
        return self.latent if self._release is None else self._release.codes[self._coded]

    def relaxed(self, strength: float) -> np.ndarray:
        assert self._release is not None
        return self._classes[self._release.relaxed(strength).decide(self.risk, self._membership)]

    @cached_property
    def _membership(self) -> np.ndarray | None:
        if self._release is None or self._release.code_prices is None:
            return None
        return self._predictor.membership(self._rows, self._index, self._groups)

    @cached_property
    def _coded(self) -> np.ndarray:
        assert self._release is not None
        return self._release.code(self.risk, self._membership)

    @cached_property
    def _decided(self) -> np.ndarray:
        if self._release is None:
            return self.risk.argmax(1)
        known = vars(self).get("_coded")  # only if another output has already needed them
        return self._release.decide(self.risk, self._membership, known)
