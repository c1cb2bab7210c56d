"""The two players of a generative adversarial network, and their turns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from fairrep.errors import TrainingDiverged
from fairrep.training.schedule import Schedule
from fairrep.training.streams import Streams

_GRADIENT_PENALTY = 10

# Scores of `[1, rows, columns]`, as `[1, rows]`.
Critic = Callable[[Tensor], Tensor]


class Player:
    """A network's own Adam, with the low momentum that adversarial training needs."""

    def __init__(self, network: nn.Module, schedule: Schedule) -> None:
        self._weights, self.schedule = list(network.parameters()), schedule
        self._adam = torch.optim.Adam(self._weights, betas=(0.5, 0.999), fused=True)

    def descend(self, loss: Tensor, step: int) -> None:
        if not loss.isfinite():
            raise TrainingDiverged("Training diverged. Lower the learning rate or the weights.")
        self._adam.zero_grad()
        loss.backward(inputs=self._weights)
        self._adam.param_groups[0]["lr"] = self.schedule.rate_at(step)
        self._adam.step()


@dataclass(frozen=True)
class Game:
    """Wasserstein's losses with a gradient penalty, or else least squares.

    Real and generated rows pass through the critic together. Apart, a critic with batch
    normalisation could not see that their means or their spreads differ.
    """

    critic: Critic
    streams: Streams
    wasserstein: bool = True

    def critic_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        on_real, on_fake = self.critic(torch.cat([real, fake], 1)).chunk(2, dim=1)
        if not self.wasserstein:
            return ((on_real - 1).square().mean() + on_fake.square().mean()) / 2
        between = real.lerp(fake, self.streams.uniform(real.shape[1], 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        penalty = (slope.norm(dim=2) - 1).square().mean()
        return on_fake.mean() - on_real.mean() + _GRADIENT_PENALTY * penalty

    def generator_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        on_fake = self.critic(torch.cat([real, fake], 1))[:, real.shape[1] :]
        return -on_fake.mean() if self.wasserstein else (on_fake - 1).square().mean() / 2


def batches(n_rows: int, batch_size: int, streams: Streams) -> Iterator[Tensor]:
    """`[1, batch_size]` row numbers, epoch after epoch."""
    while True:
        yield from streams.shuffle(np.arange(n_rows)).split(batch_size, 1)[: n_rows // batch_size]
