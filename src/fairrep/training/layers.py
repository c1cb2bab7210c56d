"""Layers that hold several models at once. Tensors are `[models, rows, features]`."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrep.training.streams import Streams


class Linear(nn.Module):
    def __init__(self, n_in: int, n_out: int, streams: Streams) -> None:
        super().__init__()
        self.weight = nn.Parameter(streams.weights(n_in**-0.5, n_in, n_out))
        self.bias = nn.Parameter(streams.weights(n_in**-0.5, 1, n_out))

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        """If `frozen`, gradients reach `x` but not the weights."""
        if frozen:
            return torch.baddbmm(self.bias.detach(), x, self.weight.detach())
        return torch.baddbmm(self.bias, x, self.weight)


class LayerNorm(nn.Module):
    def __init__(self, width: int, streams: Streams) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(len(streams), 1, width))
        self.bias = nn.Parameter(torch.zeros(len(streams), 1, width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.bias, functional.layer_norm(x, x.shape[-1:]), self.weight)


class MLP(nn.Module):
    """Linear layers of the given widths, with an activation between each and the next."""

    def __init__(
        self,
        widths: Sequence[int],
        streams: Streams,
        activation: Callable[[Tensor], Tensor] = torch.relu_,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Linear(a, b, streams) for a, b in pairwise(widths))
        self.activation = activation

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        first, *rest = self.layers
        x = first(x, frozen)
        for layer in rest:
            x = layer(self.activation(x), frozen)
        return x


def scale_gradient(x: Tensor, factor: Tensor) -> Tensor:
    """`x` itself, but the gradient that flows back through it is multiplied by a model's factor."""
    alias = x.view_as(x)
    if alias.requires_grad:
        alias.register_hook(lambda gradient: gradient * factor.view(-1, *[1] * (x.ndim - 1)))
    return alias
