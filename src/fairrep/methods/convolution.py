"""Networks for images. Tensors are `[models, rows, channels, height, width]`."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrep.training.devices import convolution_dtype
from fairrep.training.layers import Linear
from fairrep.training.streams import Streams


class Convolution(nn.Module):
    """Stacked models take turns: a convolution is large enough to gain nothing from batching."""

    def __init__(
        self, n_in: int, n_out: int, streams: Streams, size: int = 3, stride: int = 1
    ) -> None:
        super().__init__()
        # Stored with the input channels last, which is the fast layout on CPUs and GPUs alike.
        bound = (6 / (n_in * size**2)) ** 0.5
        self.weight = nn.Parameter(streams.weights(bound, n_out, size, size, n_in))
        self.bias = nn.Parameter(torch.zeros(len(streams), n_out))
        self.stride, self.padding = stride, (size - 1) // 2

    def forward(self, x: Tensor) -> Tensor:
        dtype = convolution_dtype(x)
        weights, biases = self.weight.permute(0, 1, 4, 2, 3).to(dtype), self.bias.to(dtype)
        return per_model(self._convolve, x.to(dtype), weights, biases)

    def _convolve(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(x, weight, bias, self.stride, self.padding)


def per_model(function: Callable[..., Tensor], *stacked: Tensor) -> Tensor:
    if len(stacked[0]) == 1:
        return function(*(tensor.squeeze(0) for tensor in stacked)).unsqueeze(0)
    return torch.stack([function(*tensors) for tensors in zip(*stacked, strict=True)])


def add_to_channels(maps: Tensor, vectors: Tensor) -> Tensor:
    return maps + vectors[..., None, None].to(maps.dtype)


def halve(x: Tensor) -> Tensor:
    return per_model(lambda maps: functional.max_pool2d(maps, 2), x)


def double(x: Tensor) -> Tensor:
    return per_model(lambda maps: functional.interpolate(maps, scale_factor=2), x)


class ImageReader(nn.Module):
    """Strided convolutions and one linear layer, from an image to a vector."""

    def __init__(self, size: int, channels: Sequence[int], width: int, streams: Streams) -> None:
        super().__init__()
        self.first = Convolution(3, channels[0], streams, size=4, stride=2)
        # Filters start out seeing mostly brightness, as trained ones do, so that a shape learned
        # in one colour is known in the others.
        filters = self.first.weight.data
        filters.copy_(filters[..., :1] + 0.1 * filters)
        self.rest = nn.ModuleList(
            Convolution(a, b, streams, stride=2) for a, b in pairwise(channels)
        )
        side = -(-size // 2 ** len(channels))
        self.linear = Linear(channels[-1] * side**2, width, streams)

    def forward(self, x: Tensor) -> Tensor:
        return self.from_map(self.first(x).relu())

    def from_map(self, x: Tensor) -> Tensor:
        for convolution in self.rest:
            x = convolution(x).relu()
        return self.linear(x.movedim(2, -1).flatten(2).float())


class MapReader(nn.Module):
    """Convolutions and global pooling, from a latent map to a vector."""

    def __init__(self, channels: int, width: int, streams: Streams) -> None:
        super().__init__()
        self.first = Convolution(channels, width, streams)
        self.second = Convolution(width, width, streams)

    def forward(self, z: Tensor) -> Tensor:
        return self.second(halve(self.first(z).relu())).relu().float().mean((3, 4))


def first_layer(
    row: tuple[int, ...], channels: Sequence[int], width: int, streams: Streams
) -> nn.Module:
    """From a table's row or from an image to a vector, before any activation."""
    if len(row) == 1:
        return Linear(row[0], width, streams)
    return ImageReader(row[1], channels, width, streams)
