"""PFairDP's pipeline (Ficiu, Lawrence and Paleyes, arXiv 2311.15691)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from fairrep.baselines.base import NetworkBaseline
from fairrep.baselines.parts.columns import Columns, one_hot
from fairrep.baselines.parts.dpsgd import PrivateLearner, calibrate
from fairrep.baselines.parts.people import People, Task
from fairrep.baselines.parts.reject_option import fit_offsets
from fairrep.baselines.parts.repair import Repair
from fairrep.baselines.parts.torch_layers import perceptron
from fairrep.training.streams import Streams


@dataclass(kw_only=True, eq=False, repr=False)
class PFairDP(NetworkBaseline):
    """Repair of the numbers, DP-SGD, and a reject option for demographic parity.

    The guarantee is for the network's weights and for one training row. It does not cover the
    encoding, the repair, or the held-out rows on which the reject option is fitted.
    """

    search: ClassVar[dict[str, list[Any]]] = {"repair": [0.0, 0.5, 1.0]}
    shortened: ClassVar[dict[str, Any]] = {
        "epochs": 30,
        "max_steps": 600,
        "batch_size": 512,
        "learning_rate": 0.03,
        "one_cycle": True,
    }
    library = "opacus"

    epsilon: float = 1.0
    delta: float = 1e-5
    clip: float = 2.0
    repair: float = 0.0
    reject_option: bool = True
    max_gap: float = 0.05
    width: int = 6
    epochs: int = 20
    batch_size: int = 20

    @property
    def holds_out(self) -> bool:
        return self.reject_option

    def _reads_groups(self, images: bool) -> bool:
        return self.reject_option or self.repair > 0

    def _learn(self, task: Task) -> None:
        training, held = task.data.training, task.data.validation
        schedule = self._schedule(len(training))
        rate = schedule.batch_size / len(training)
        self.noise_, self.epsilon_ = calibrate(self.epsilon, self.delta, rate, schedule.steps)

        self.columns_ = Columns(task.encoding, task.features.iloc[training])
        numbers = self.columns_.read(task.features)[0][training]
        self.repair_ = Repair(numbers, task.groups[training], self.repair)
        self.centre_, self.scale_ = numbers.mean(0), numbers.std(0) + 1e-6
        x = self._inputs(task)
        widths = (x.shape[1], self.width, self.width, task.n_classes)
        learner = PrivateLearner(
            perceptron(widths, nn.ReLU, Streams([task.seed])),
            x[training],
            task.data.labels[training],
            rate=rate,
            noise=self.noise_,
            clip=self.clip,
            learning_rate=self.learning_rate,
            rng=np.random.default_rng([task.seed, 1]),
        )
        for step in range(schedule.steps):
            learner.step(schedule.rate_at(step))
        self.network_ = learner.finish()

        self.offsets_ = np.zeros((task.n_groups, task.n_classes))
        if self.reject_option:
            logits = self.network_(x[held]).double().numpy()
            self.offsets_ = fit_offsets(
                logits, task.labels[held], task.groups[held], task.n_groups, self.max_gap
            )

    def _probabilities(self, people: People) -> np.ndarray:
        logits = self.network_(self._inputs(people)).double().numpy()
        return softmax(logits + self.offsets_[people.groups], axis=1)

    def _inputs(self, people: People) -> Tensor:
        numbers, codes = self.columns_.read(people.features)
        scores = (self.repair_(numbers, people.groups) - self.centre_) / self.scale_
        return torch.from_numpy(np.hstack([scores, one_hot(codes, self.columns_.sizes)]))
