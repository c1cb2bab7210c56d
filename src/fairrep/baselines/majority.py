"""The majority guess: the floor of accuracy, with no gap and no leak."""

from dataclasses import dataclass

import numpy as np

from fairrep.baselines.base import Baseline
from fairrep.baselines.parts.people import People, Task


@dataclass(kw_only=True, eq=False, repr=False)
class Majority(Baseline):
    """Gives everyone the commonest class of the training rows."""

    takes_images = True

    def _learn(self, task: Task) -> None:
        self.shares_ = np.bincount(task.labels) / len(task)

    def _probabilities(self, people: People) -> np.ndarray:
        return np.tile(self.shares_, (len(people), 1))
