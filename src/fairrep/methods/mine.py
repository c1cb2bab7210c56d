"""The mutual-information neural estimator (MINE) of Diff-Fair's equations 14 and 15."""

import math

import torch
from torch import Tensor, nn

from fairrep.training.layers import MLP
from fairrep.training.streams import Streams


def with_shuffled(groups: Tensor) -> Tensor:
    """One-hot groups `[..., groups, rows]`, followed by the same rows with a group at random.

    A batch is in random order, so each row can take its neighbour's.
    """
    return torch.cat([groups, groups.roll(1, dims=-1)], dim=-1).mT


class Critic(nn.Module):
    """`T(z, s)`. Its first layer is split in two, so that `z` passes through it only once."""

    def __init__(self, reader: nn.Module, width: int, n_groups: int, streams: Streams) -> None:
        super().__init__()
        self.reader = reader
        self.groups = nn.Parameter(streams.weights(n_groups**-0.5, n_groups, width))
        self.head = MLP((width, width, 1), streams)

    def forward(self, z: Tensor, pairings: Tensor) -> Tensor:
        """The Donsker-Varadhan lower bound on `I(z; s)`. `pairings` is from `with_shuffled`."""
        models, rows = z.shape[:2]
        embedded = torch.bmm(pairings, self.groups).view(models, 2, rows, -1)
        hidden = (embedded + self.reader(z).unsqueeze(1)).relu_().flatten(1, 2)
        joint, shuffled = self.head(hidden).view(models, 2, rows).unbind(1)
        # Any score less its log-softmax is the log-sum-exp, in a tenth of the operations.
        return (joint - shuffled + shuffled.log_softmax(1)).mean(1) + math.log(rows)
