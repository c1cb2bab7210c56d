"""FairDisCo (Liu et al., KDD 2022)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from fairrep.baselines.base import NetworkBaseline
from fairrep.baselines.parts.autoencoders import (
    Autoencoder,
    ImageAutoencoder,
    TableAutoencoder,
)
from fairrep.baselines.parts.classifiers import Classifier
from fairrep.baselines.parts.columns import Columns, one_hot
from fairrep.baselines.parts.people import CPU, MatrixRows, People, Task
from fairrep.data.image_encoding import ImageEncoding
from fairrep.data.images.store import Images
from fairrep.training.loop import train
from fairrep.training.rows import ImageRows, Rows
from fairrep.training.streams import Streams

_BINS = 8
# A column this often at its minimum, such as capital gain, becomes "zero or not".
_MOSTLY_ZERO = 0.9


@dataclass(kw_only=True, eq=False, repr=False)
class FairDisCo(NetworkBaseline):
    """A random code that is independent of the group and never sees the label, then a classifier.

    The code is always sampled. Its mean would reveal the group.
    """

    search: ClassVar[dict[str, list[Any]]] = {"independence_weight": [1e4, 1e5, 1e6]}
    shortened: ClassVar[dict[str, Any]] = {
        "epochs": 150,
        "max_steps": 1_000,
        "batch_size": 192,
        "learning_rate": 0.01,
        "one_cycle": True,
        "independence_weight": 1e5,  # the penalty of a small batch is biased upwards
        "classifier": "network",
        "image_size": 16,
    }
    takes_images = True

    independence_weight: float = 1e7  # the paper's beta
    classifier: str = "forest"
    image_size: int = 64
    epochs: int = 1_000
    batch_size: int = 2_048

    def _reads_groups(self, images: bool) -> bool:
        return not images  # with images, only the decoder reads the group

    def _learn(self, task: Task) -> None:
        streams, common = Streams([task.seed]), (task.n_classes, self.independence_weight)
        network: Autoencoder
        if isinstance(task.features, Images):
            self.image_size_ = self.image_size
            network = ImageAutoencoder(self.image_size, task.n_groups, streams, *common)
        else:
            self.columns_ = Columns(task.encoding, task.features)
            numbers = self.columns_.read(task.features)[0]
            self.floors_ = numbers.min(0)
            self.mostly_zero_ = (numbers == self.floors_).mean(0) >= _MOSTLY_ZERO
            sizes = [*np.where(self.mostly_zero_, 2, _BINS).tolist(), *self.columns_.sizes]
            self.sizes_ = [*sizes, task.n_groups]
            network = TableAutoencoder(sizes, task.n_groups, streams, *common)
        data = task.data_from(self._rows(task))
        self.network_ = train(network, data, self._schedule(len(task)), streams)[0]
        codes, labels = self._lessons(self._release(task), task)
        self.classifier_ = Classifier(self.classifier, codes, labels, task.n_classes, task.seed)

    def _lessons(self, codes: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """The codes and labels that the classifier learns from."""
        return codes, task.labels

    def _release(self, people: People) -> np.ndarray:
        chunks = self.network_.chunks(self._rows(people), torch.arange(len(people)))
        mean, variance = np.hsplit(torch.cat([moments[0] for moments, _ in chunks]).numpy(), 2)
        return mean + np.sqrt(variance) * people.rng().standard_normal(mean.shape, np.float32)

    def _probabilities(self, people: People) -> np.ndarray:
        return self.classifier_(self._release(people))

    def _rows(self, people: People) -> Rows:
        if isinstance(people.features, Images):
            within_one = ImageEncoding(self.image_size_, mean=127.5, scale=127.5)
            return ImageRows(people.features, within_one, CPU)
        numbers, codes = self.columns_.read(people.features)
        bins = np.minimum(numbers * _BINS, _BINS - 1).astype(int)
        bins = np.where(self.mostly_zero_, numbers > self.floors_, bins)
        return MatrixRows(one_hot(np.column_stack([bins, codes, people.groups]), self.sizes_))
