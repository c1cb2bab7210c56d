"""Each stacked model's own early stopping."""

from collections.abc import Sequence

import torch
from torch import Tensor


class Stopping:
    """Keeps each model's best weights. Once a model has stopped, later steps cannot change them."""

    def __init__(self, weights: Sequence[Tensor], patience: int | None) -> None:
        self._weights, self._patience = list(weights), patience
        self._best = [weight.detach().clone() for weight in weights]
        self._score = self._best[0].new_full((len(self._best[0]),), torch.inf)
        self._waited = torch.zeros_like(self._score)

    @property
    def state(self) -> list[Tensor]:
        return [*self._best, self._score, self._waited]

    @property
    def running(self) -> Tensor:
        return self._waited < (self._patience or 1)

    @torch.no_grad()
    def update(self, score: Tensor) -> None:
        better = self.running & ((score < self._score) | (self._patience is None))
        for best, weight in zip(self._best, self._weights, strict=True):
            best[better] = weight[better]
        self._score[better] = score[better]
        self._waited.add_(1)[better] = 0

    @torch.no_grad()
    def restore_best(self) -> None:
        torch._foreach_copy_(self._weights, self._best)
