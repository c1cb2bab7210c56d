"""FLDGMs (Ramachandranpillai, Sikder and Heintz, ECAI 2023), completed with a label."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch

from fairrep.baselines.fairdisco import FairDisCo
from fairrep.baselines.parts.latent_models import diffusion_codes, gan_codes
from fairrep.baselines.parts.people import MatrixRows, Task
from fairrep.estimators.recipes import steps_in
from fairrep.training.streams import Streams

# The published epochs and learning rate of each generator.
_RECIPES = {
    "least_squares": (20_000, 2e-4),
    "wasserstein": (20_000, 2e-4),
    "diffusion": (5_000, 1e-4),
}


@dataclass(kw_only=True, eq=False, repr=False)
class FLDGM(FairDisCo):
    """FairDisCo, then a generative model of its codes, then a classifier of generated codes.

    Real rows are encoded by FairDisCo. `synthetic_` holds the generated codes and class numbers.
    """

    shortened: ClassVar[dict[str, Any]] = FairDisCo.shortened | {
        "generator": "diffusion",  # in so few steps, the GANs do not converge
        "generator_steps": 300,
        "generator_rate": 2e-3,
        "sampling_steps": 6,
    }

    generator: str = "least_squares"
    generator_steps: int | None = None
    generator_rate: float | None = None
    sampling_steps: int = 1_000  # of diffusion

    def _lessons(self, codes: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
        epochs, rate = _RECIPES[self.generator]
        schedule, streams = self._schedule(len(task)), Streams([task.seed + 1])
        schedule = replace(
            schedule,
            steps=self.generator_steps or steps_in(epochs, len(task), schedule.batch_size),
            learning_rate=self.generator_rate or rate,
        )
        # Batch normalisation needs mixed batches, and a table may be sorted by its label.
        order = streams.shuffle(np.arange(len(task)))[0].numpy()
        labels = task.labels[order]
        data = replace(task.data_from(MatrixRows(codes[order])), labels=torch.from_numpy(labels))
        if self.generator == "diffusion":
            made = diffusion_codes(data, schedule, streams, sampling_steps=self.sampling_steps)
        else:
            made = gan_codes(data, schedule, streams, wasserstein=self.generator == "wasserstein")
        self.synthetic_ = made, labels
        return self.synthetic_
