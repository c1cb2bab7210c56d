"""Forward diffusion: Diff-Fair's equation 5."""

import torch
from torch import Tensor, nn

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
