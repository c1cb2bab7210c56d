"""FairDP (Tran et al., arXiv 2305.16474)."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from fairrep.baselines.base import Baseline
from fairrep.baselines.parts.dpsgd import PrivateLearner, calibrate
from fairrep.baselines.parts.people import People, Task
from fairrep.baselines.parts.torch_layers import perceptron
from fairrep.training.streams import Streams


class _UnitLength(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.normalize(x, dim=1)


@dataclass(kw_only=True, eq=False, repr=False)
class FairDP(Baseline):
    """Each round, every group takes a DP-SGD step, and all count equally in the new weights.

    Groups share no rows, so their costs do not add. The guarantee is for the weights and for one
    training row. It does not cover the encoding, or the groups' names and sizes.
    """

    search: ClassVar[dict[str, list[Any]]] = {"epsilon": [0.1, 0.5, 2.0]}
    shortened: ClassVar[dict[str, Any]] = {"rounds": 30}
    library = "opacus"

    epsilon: float = 1.0
    delta: float = 1e-4
    rounds: int = 50
    sampling_rate: float = 0.08
    clip: float = 0.04
    learning_rate: float = 0.1
    weight_bound: float | None = None  # on the norm of the last layer

    def _learn(self, task: Task) -> None:
        rate, x = self.sampling_rate, task.encoded()
        self.noise_, self.epsilon_ = calibrate(self.epsilon, self.delta, rate, self.rounds)
        start = perceptron((x.shape[1], 32, 32, task.n_classes), nn.ReLU, Streams([task.seed]))
        start.insert(len(start) - 1, _UnitLength())
        rng = np.random.default_rng([task.seed, 1])
        learners = [
            PrivateLearner(
                copy.deepcopy(start),
                x[task.groups == group],
                task.data.labels[task.groups == group],
                rate=rate,
                noise=self.noise_,
                clip=self.clip,
                learning_rate=self.learning_rate,
                rng=rng,
            )
            for group in range(task.n_groups)
        ]
        for _ in range(self.rounds):
            for learner in learners:
                learner.step()
            self._share([learner.network for learner in learners])
        self.network_ = learners[0].finish()

    @torch.no_grad()
    def _share(self, networks: list[nn.Module]) -> None:
        copies = list(zip(*(network.parameters() for network in networks), strict=True))
        means = [torch.stack(weights).mean(0) for weights in copies]
        if self.weight_bound is not None:
            last = means[-2:]
            excess = max(float(nn.utils.get_total_norm(last)) / self.weight_bound, 1)
            means[-2:] = [mean / excess for mean in last]
        for weights, mean in zip(copies, means, strict=True):
            for weight in weights:
                weight.copy_(mean)

    def _probabilities(self, people: People) -> np.ndarray:
        return self.network_(people.encoded()).double().softmax(1).numpy()
