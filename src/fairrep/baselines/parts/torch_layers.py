"""PyTorch's own layers, for libraries that cannot drive the project's stacked ones."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn

from fairrep.training.streams import Streams


def perceptron(
    widths: Sequence[int], activation: type[nn.Module], streams: Streams
) -> nn.Sequential:
    """Its weights come from `streams`, so fits in other threads cannot disturb them."""
    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(widths):
        layer = nn.Linear(n_in, n_out, device="meta")
        layer.weight = nn.Parameter(streams.weights(n_in**-0.5, n_out, n_in)[0])
        layer.bias = nn.Parameter(streams.weights(n_in**-0.5, n_out)[0])
        layers += [layer, activation()]
    return nn.Sequential(*layers[:-1])
