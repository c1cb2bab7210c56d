"""Forward diffusion and the denoiser of tables: Diff-Fair's equations 5 to 9."""

import torch
from torch import Tensor, nn

from fairrep.training.layers import MLP
from fairrep.training.streams import Streams

TIMESTEPS = 1000


class Diffusion(nn.Module):
    """The noise level `alpha_t` and the sinusoidal embedding of each timestep.

    `1 - alpha_t` is `noise * (t / T) ** power`. Power 0 is the paper's constant level; a higher one
    keeps most rows nearly clean, as they are at prediction.
    """

    levels: Tensor
    embeddings: Tensor

    def __init__(self, noise: float, power: float, width: int) -> None:
        super().__init__()
        time = torch.arange(TIMESTEPS + 1) / TIMESTEPS
        variance = noise * time**power
        levels = torch.stack([1 - variance, variance], dim=1).sqrt()
        angles = time[:, None] * torch.logspace(-1, 1, width // 2)
        self.register_buffer("levels", levels, persistent=False)
        self.register_buffer("embeddings", torch.cat([angles.sin(), angles.cos()], 1))

    def forward(self, x: Tensor, timesteps: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The noised rows, and their timesteps' embeddings."""
        levels = nn.functional.embedding(timesteps, self.levels)
        signal, spread = levels.view(*timesteps.shape, *[1] * (x.ndim - 2), 2).unbind(-1)
        noised = (x * signal).addcmul_(noise, spread)
        return noised, nn.functional.embedding(timesteps, self.embeddings)

    def start(self, x: Tensor) -> Tensor:
        """The embedding of `t = 0`, for each row."""
        return self.embeddings[0].expand(*x.shape[:2], -1)


class TableEncoder(nn.Module):
    """The denoiser up to its representation: its first hidden layer, or its second."""

    def __init__(self, n_in: int, time: int, width: int, depth: int, streams: Streams) -> None:
        super().__init__()
        self.layers = MLP((n_in + time, *[width] * depth), streams)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        return self.layers(torch.cat([x, time], dim=2)).relu_()
