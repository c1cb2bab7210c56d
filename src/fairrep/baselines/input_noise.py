"""Gaussian and Laplace noise on the features, in training and at prediction."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

from fairrep.baselines.base import Baseline
from fairrep.baselines.parts.classifiers import Classifier
from fairrep.baselines.parts.columns import Columns, one_hot
from fairrep.baselines.parts.people import People, Task


@dataclass(kw_only=True, eq=False, repr=False)
class InputNoise(Baseline):
    """Noisy numbers in [0, 1] and noisy indicators, and a plain network trained on them.

    The guarantee is for one release of one row's features. It does not cover the labels, or the
    bounds and categories of the encoding. With `per_feature`, each column spends `epsilon`: that
    is `feature_epsilon_`, and `epsilon_` is `None`, since a row spends far more.
    """

    search: ClassVar[dict[str, list[Any]]] = {"epsilon": [1.0, 10.0, 30.0, 100.0]}

    epsilon: float = 10.0
    per_feature: bool = False

    def _scale(self, distance: np.ndarray) -> np.ndarray:
        """The scale of noise that hides a change of up to 1 in each of `distance` values."""
        raise NotImplementedError

    def _noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        raise NotImplementedError

    def _learn(self, task: Task) -> None:
        self.columns_ = Columns(task.encoding, task.features)
        n_numbers, sizes = self.columns_.n_numbers, self.columns_.sizes
        # A change of category moves two indicators.
        distance = np.repeat([1, 2], [n_numbers, sum(sizes)])
        if not self.per_feature:
            distance[:] = n_numbers + 2 * len(sizes)
        self.scale_ = self._scale(distance)
        self.epsilon_ = None if self.per_feature else self.epsilon
        self.feature_epsilon_ = self.epsilon if self.per_feature else None
        noisy = self._release(task)
        self.classifier_ = Classifier("network", noisy, task.labels, task.n_classes, task.seed)

    def _release(self, people: People) -> np.ndarray:
        numbers, codes = self.columns_.read(people.features)
        clean = np.hstack([numbers, one_hot(codes, self.columns_.sizes)])
        return (clean + self.scale_ * self._noise(people.rng(), clean.shape)).astype(np.float32)

    def _probabilities(self, people: People) -> np.ndarray:
        return self.classifier_(self._release(people))


@dataclass(kw_only=True, eq=False, repr=False)
class LaplaceNoise(InputNoise):
    """The Laplace mechanism. See `InputNoise`."""

    def _scale(self, distance: np.ndarray) -> np.ndarray:
        return distance / self.epsilon

    def _noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return rng.laplace(size=shape)


@dataclass(kw_only=True, eq=False, repr=False)
class GaussianNoise(InputNoise):
    """The Gaussian mechanism. See `InputNoise`."""

    delta: float = 1e-5

    def _scale(self, distance: np.ndarray) -> np.ndarray:
        return np.sqrt(distance) * gaussian_scale(self.epsilon, self.delta)

    def _noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return rng.standard_normal(shape)


def gaussian_scale(epsilon: float, delta: float) -> float:
    """The deviation for a sensitivity of 1: classical below epsilon 1, where its proof holds.

    From there on it is the exact one (Balle and Wang, 2018).
    """
    if epsilon < 1:
        return math.sqrt(2 * math.log(1.25 / delta)) / epsilon

    def excess(scale: float) -> float:
        half, shift = 0.5 / scale, epsilon * scale
        return ndtr(half - shift) - math.exp(epsilon + log_ndtr(-half - shift)) - delta

    return brentq(excess, 1e-2 / math.sqrt(epsilon), 100) * (1 + 1e-6)  # rounded to the safe side
