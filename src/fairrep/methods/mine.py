"""The mutual-information neural estimator (MINE) of Diff-Fair's equations 14 and 15."""

import math

import torch
from torch import Tensor, nn

from fairrep.training.layers import MLP, Linear
from fairrep.training.streams import Streams


class Critic(nn.Module):
    """`T(z, s)`. Its first layer is split in two, so that `z` passes through it only once."""

    def __init__(self, reader: nn.Module, width: int, n_groups: int, streams: Streams) -> None:
        super().__init__()
        self.reader = reader
        self.group = Linear(n_groups, width, streams)
        self.head = MLP((width, width, 1), streams)

    def forward(self, z: Tensor, groups: Tensor) -> Tensor:
        """The Donsker-Varadhan lower bound on `I(z; s)`. `groups` is one-hot.

        A batch is in random order, so each row's neighbour gives it a group at random.
        """
        models, rows, _ = groups.shape
        embedded = self.group(torch.cat([groups, groups.roll(1, dims=1)], dim=1))
        hidden = embedded.view(models, 2, rows, -1) + self.reader(z).unsqueeze(1)
        joint, shuffled = self.head(hidden.relu_().flatten(1, 2)).view(models, 2, rows).unbind(1)
        return joint.mean(1) - shuffled.logsumexp(1) + math.log(rows)
