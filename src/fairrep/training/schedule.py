"""How long and how fast to train."""

import math
from dataclasses import dataclass

_MIN_STEPS_BETWEEN_CHECKS = 5


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    # How fast each input's weights in a table's first layer shrink to zero, together.
    lasso: float = 0.0
    one_cycle: bool = False
    # The share of the run over which weights are averaged. The average is what is kept.
    averaging: float = 0.0
    # A model stops after this many checks without a better validation score, and keeps its best.
    # `None` trains to the end and keeps the last.
    patience: int | None = None
    checks: int = 25
    jitter: int = 0  # each batch of images is shifted at random, by up to this many pixels

    def rate_at(self, step: int) -> float:
        """A short linear warm-up and a cosine decay, or a constant rate."""
        if not self.one_cycle:
            return self.learning_rate
        warm_up = min(1.0, (step + 1) / (0.1 * self.steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2

    def is_check(self, steps_done: int) -> bool:
        interval = max(math.ceil(self.steps / self.checks), _MIN_STEPS_BETWEEN_CHECKS)
        return steps_done == self.steps or steps_done % interval == 0
