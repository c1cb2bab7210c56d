"""Diff-Fair's denoisers (equations 6 to 9), each cut in two at its representation.

An encoder maps noised rows and timestep embeddings to the representation `z` and to the state that
its decoder turns into an estimate of the noise.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrep.methods.convolution import (
    Convolution,
    ImageReader,
    add_to_channels,
    double,
    halve,
    per_model,
)
from fairrep.training.layers import MLP, Linear
from fairrep.training.streams import Streams


class TableEncoder(nn.Module):
    """The representation is the first hidden layer or, at `depth` 2, the second."""

    def __init__(self, n_in: int, time: int, width: int, depth: int, streams: Streams) -> None:
        super().__init__()
        self.layers = MLP((n_in + time, *[width] * depth), streams)

    def forward(self, x: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
        z = self.layers(torch.cat([x, time], dim=2)).relu_()
        return z, z


class MapEncoder(nn.Module):
    """The paper's: two time-conditioned convolutions with pooling, from 3x64x64 to 128x16x16."""

    def __init__(self, time: int, channels: Sequence[int], streams: Streams) -> None:
        super().__init__()
        self.first = Convolution(3, channels[0], streams)
        self.time = Linear(time, channels[0], streams)
        self.second = Convolution(channels[0], channels[1], streams)

    def forward(self, x: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
        hidden = add_to_channels(halve(self.first(x)), self.time(time)).relu()
        z = halve(self.second(hidden)).relu().float()
        return z, z


class MapDecoder(nn.Module):
    def __init__(self, channels: Sequence[int], streams: Streams) -> None:
        super().__init__()
        outer, latent, hidden = channels
        self.widen = Convolution(latent, hidden, streams)
        self.narrow = Convolution(hidden, outer, streams, size=1)
        self.last = NoiseHead(outer, streams)

    def forward(self, z: Tensor) -> Tensor:
        return self.last(double(self.narrow(self.widen(z).relu()).relu()))


class VectorEncoder(nn.Module):
    """The quick one. The representation is a vector, which the decoder gets beside the first map.

    Colour and texture, which denoising needs, can so go round the representation.
    """

    def __init__(
        self, size: int, time: int, channels: Sequence[int], width: int, streams: Streams
    ) -> None:
        super().__init__()
        self.reader = ImageReader(size, channels, width, streams)
        self.time = Linear(time, channels[0], streams)
        self.context = Linear(width, channels[0], streams)

    def forward(self, x: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
        first = add_to_channels(self.reader.first(x), self.time(time)).relu()
        z = self.reader.from_map(first).relu()
        return z, add_to_channels(first, self.context(z))


class NoiseHead(nn.Module):
    """From a map of half the image's size to the noise of its pixels."""

    def __init__(self, channels: int, streams: Streams) -> None:
        super().__init__()
        self.convolution = Convolution(channels, 3 * 2 * 2, streams, size=1)

    def forward(self, x: Tensor) -> Tensor:
        return per_model(
            lambda maps: functional.pixel_shuffle(maps, 2), self.convolution(x)
        ).float()
