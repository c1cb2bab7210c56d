"""Fused AdamW, with a group lasso on the inputs and a running average of the weights."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fairrep.training.schedule import Schedule


class Optimizer:
    """Adam works element by element, so stacked models do not feel each other.

    This calls PyTorch's kernel itself. The class takes over a second to import its compiler, and
    its bookkeeping is a twentieth of a small network's step.
    """

    def __init__(self, weights: Sequence[Tensor], average: Sequence[Tensor], schedule: Schedule):
        self._weights, self._average, self._schedule = list(weights), list(average), schedule
        self._means = [torch.zeros_like(weight) for weight in weights]
        self._squares = [torch.zeros_like(weight) for weight in weights]
        self._count = torch.zeros((), device=weights[0].device)

    @property
    def state(self) -> list[Tensor]:
        return [*self._weights, *self._average, *self._means, *self._squares]

    def descend(self, objective: Tensor, step: int) -> None:
        gradients = torch.autograd.grad(objective.sum(), self._weights, materialize_grads=True)
        rate = self._schedule.rate_at(step)
        with torch.no_grad():
            torch._fused_adamw_(
                self._weights,
                [gradient.contiguous() for gradient in gradients],
                self._means,
                self._squares,
                [],
                [self._count.fill_(step + 1)] * len(gradients),
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                lr=rate,
                weight_decay=self._schedule.weight_decay,
            )
            if self._schedule.lasso:
                _shrink_inputs(self._weights[0], rate * self._schedule.lasso)
            if self._schedule.averaging:
                # Early on, the window is a part of the steps so far, or it would recall the start.
                window = min(self._schedule.averaging * self._schedule.steps, step / 4)
                torch._foreach_lerp_(self._average, self._weights, 1 / max(window, 1))


def _shrink_inputs(weight: Tensor, amount: float) -> None:
    """Take `amount` off the root mean square of each input's weights: `[models, inputs, units]`."""
    size = weight.norm(dim=2, keepdim=True).clamp_(min=1e-12) / weight.shape[2] ** 0.5
    weight.mul_((1 - amount / size).clamp_(min=0))
