"""TabFairGAN (Rajabi and Garibay, 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.preprocessing import QuantileTransformer
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from fairrep.baselines.base import NetworkBaseline
from fairrep.baselines.parts.classifiers import Classifier
from fairrep.baselines.parts.columns import Columns, one_hot
from fairrep.baselines.parts.gan import Game, Player, batches
from fairrep.baselines.parts.people import MatrixRows, People, Task
from fairrep.training.layers import MLP
from fairrep.training.streams import Streams

_TEMPERATURE = 0.2
_QUANTILES = 2_000
_ROWS_PER_DRAW = 4_096


class _Generator(nn.Module):
    """Rows of numbers, then the soft indicators of each category column."""

    def __init__(self, n_numbers: int, sizes: Sequence[int], width: int, streams: Streams) -> None:
        super().__init__()
        self.n_numbers, self.sizes, self.width = n_numbers, list(sizes), width
        self.layers = MLP((width, width, n_numbers + sum(sizes)), streams)

    def forward(self, n_rows: int, streams: Streams) -> Tensor:
        # With the columns first, each softmax runs over contiguous memory.
        output = self.layers(streams.normal(n_rows, self.width))[0].T.contiguous()
        numbers, logits = output[: self.n_numbers], output[self.n_numbers :]
        gumbel = -streams.uniform(*logits.shape)[0].clamp(min=1e-20).log_().neg_().log_()
        columns = ((logits + gumbel) / _TEMPERATURE).split(self.sizes)
        # The floor keeps subnormal floats, which are slow, out of the critic.
        soft = torch.cat([column.softmax(0) for column in columns]).clamp(min=1e-9)
        return torch.cat([numbers.relu(), soft]).T[None]


def label_gap(outcomes: Sequence[Tensor], lean: Tensor | None) -> Tensor:
    """How far the classes' shares differ between groups, from soft indicators of both.

    With two groups and two classes it is the signed difference, positive in the direction `lean`
    of the real rows. Otherwise it is the mean distance from the overall shares.
    """
    labels, groups = outcomes
    shares = groups.T @ labels / groups.sum(0).clamp(min=1)[:, None]
    if lean is not None:
        return lean * (shares[1, 1] - shares[0, 1])
    return (shares - labels.mean(0)).abs().mean()


@dataclass(kw_only=True, eq=False, repr=False)
class TabFairGAN(NetworkBaseline):
    """Synthetic rows whose labels are even across groups, and a classifier trained on them.

    A step is one of the critic's. The last `fair_share` of the steps add the fairness loss.
    """

    search: ClassVar[dict[str, list[Any]]] = {"fairness_weight": [25.0, 50.0, 100.0]}
    shortened: ClassVar[dict[str, Any]] = {
        "epochs": 100,
        "max_steps": 900,
        "batch_size": 128,
        "critic_steps": 2,
        "hidden_width": 96,
        "learning_rate": 8e-3,
        "one_cycle": True,
        "fair_share": 0.4,
        "fairness_weight": 50.0,  # it has far fewer steps in which to act
        "classifier": "network",
    }

    fairness_weight: float = 0.5  # the paper's lambda
    fair_share: float = 0.25
    critic_steps: int = 4
    hidden_width: int | None = None  # by default that of an encoded row
    classifier: str = "tree"
    epochs: int = 200
    learning_rate: float = 2e-4

    def sample(self, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Synthetic rows: their encoded features, class numbers and group numbers."""
        streams, generator = Streams([self.sampling_seed_]), self.generator_
        draws = [generator(_ROWS_PER_DRAW, streams)[0] for _ in range(0, n_rows, _ROWS_PER_DRAW)]
        numbers, *columns = torch.cat(draws)[:n_rows].split(
            [generator.n_numbers, *generator.sizes], 1
        )
        codes = torch.stack([column.argmax(1) for column in columns], 1).numpy()
        features = np.hstack([numbers.clamp(max=1), one_hot(codes[:, :-2], self.columns_.sizes)])
        return features, codes[:, -2], codes[:, -1]

    def _learn(self, task: Task) -> None:
        self.columns_ = Columns(task.encoding, task.features)
        self.quantiles_ = QuantileTransformer(
            n_quantiles=min(_QUANTILES, len(task)), subsample=None
        )
        if self.columns_.n_numbers:
            self.quantiles_.fit(self.columns_.read(task.features)[0])
        self.generator_, self.sampling_seed_ = self._train(task), task.seed + 1
        features, labels, _ = self.sample(len(task))
        self.classifier_ = Classifier(self.classifier, features, labels, task.n_classes, task.seed)

    def _train(self, task: Task) -> _Generator:
        schedule, streams = self._schedule(len(task)), Streams([task.seed])
        tail = [task.n_classes, task.n_groups]
        outcomes = torch.from_numpy(one_hot(np.column_stack([task.labels, task.groups]), tail))
        rows = MatrixRows(np.hstack([self._features(task), outcomes]))
        lean = None
        if tail == [2, 2]:
            lean = label_gap(outcomes.split(tail, 1), torch.ones(())).sign()

        width = self.hidden_width or rows.shape[0]
        generator = _Generator(self.columns_.n_numbers, self.columns_.sizes + tail, width, streams)
        layers = MLP((rows.shape[0], width, width), streams, leaky_relu)
        game = Game(lambda x: leaky_relu(layers(x)).mean(2), streams)
        indexes = batches(len(task), schedule.batch_size, streams)
        n_fair = round(schedule.steps * self.fair_share)
        critic = Player(layers, schedule)
        phases = [
            (replace(schedule, steps=schedule.steps - n_fair), 0.0),
            # The authors' code divides a mean by a sum, which divides lambda by their batch size.
            (
                replace(schedule, steps=n_fair, learning_rate=self.learning_rate / 2),
                self.fairness_weight / 256,
            ),
        ]
        for phase, weight in phases:
            artist, critic.schedule = Player(generator, phase), replace(schedule, steps=phase.steps)
            for step, index in zip(range(phase.steps), indexes, strict=False):
                generator_moves = (step + 1) % self.critic_steps == 0
                with torch.set_grad_enabled(generator_moves):
                    fake = generator(schedule.batch_size, streams)
                critic.descend(game.critic_loss(rows.take(index), fake.detach()), step)
                if generator_moves:
                    gap = label_gap(fake[0, :, -sum(tail) :].split(tail, 1), lean)
                    artist.descend(weight * gap - game.critic(fake).mean(), step)
        return generator.requires_grad_(False)

    def _probabilities(self, people: People) -> np.ndarray:
        return self.classifier_(self._features(people))

    def _features(self, people: People) -> np.ndarray:
        numbers, codes = self.columns_.read(people.features)
        if self.columns_.n_numbers:
            numbers = self.quantiles_.transform(numbers)
        return np.hstack([numbers, one_hot(codes, self.columns_.sizes)])
