"""The classifiers that baselines put after a representation, or inside a reduction."""

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from fairrep.baselines.parts.people import MatrixRows
from fairrep.data.splits import holdout
from fairrep.estimators.recipes import quick_schedule
from fairrep.methods.plain import Design, PlainNetworks
from fairrep.training.batches import Shape, TrainingData
from fairrep.training.loop import train
from fairrep.training.streams import Streams

_TREES = {"forest": RandomForestClassifier, "tree": DecisionTreeClassifier}


class Classifier:
    """scikit-learn's default `"forest"` or `"tree"`, or the project's plain `"network"`."""

    def __init__(self, kind: str, x: np.ndarray, labels: np.ndarray, n_classes: int, seed: int):
        self._n_classes = n_classes
        self._trees = _TREES[kind](random_state=seed).fit(x, labels) if kind in _TREES else None
        if self._trees is None:
            # One scale for all columns: scaling each would magnify those that hold only noise.
            self._centre, self._scale = x.mean(0), x.std(0).max() or 1
            self._network = _train_network(self._rows(x), labels, n_classes, seed)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Probabilities of all classes, even those that synthetic training rows lacked."""
        if self._trees is None:
            logits = self._network.logits(self._rows(x), torch.arange(len(x)))
            return logits[0].double().softmax(1).numpy()
        probabilities = np.zeros((len(x), self._n_classes))
        probabilities[:, self._trees.classes_] = self._trees.predict_proba(x)
        return probabilities

    def _rows(self, x: np.ndarray) -> MatrixRows:
        return MatrixRows((x - self._centre) / self._scale)


def _train_network(
    rows: MatrixRows, labels: np.ndarray, n_classes: int, seed: int
) -> PlainNetworks:
    held = holdout(labels, np.arange(len(rows)), 0.1, seed)
    shape, streams = Shape(rows.shape, n_classes, 1), Streams([seed])
    targets = torch.from_numpy(labels).long()
    data = TrainingData(
        rows, targets, targets * 0, shape, np.flatnonzero(~held), np.flatnonzero(held)
    )
    schedule = quick_schedule(shape, len(rows))
    return train(PlainNetworks(shape, Design(), streams), data, schedule, streams)[0]


def boosted_trees(x: np.ndarray, n_numbers: int, seed: int) -> HistGradientBoostingClassifier:
    """Unfitted boosting for `x`, whose columns after the numbers are categories.

    Small tables get small trees: a constraint met on memorised rows says nothing of new ones.
    """
    return HistGradientBoostingClassifier(
        max_leaf_nodes=int(np.clip(len(x) // 1_500, 3, 31)),
        categorical_features=np.arange(x.shape[1]) >= n_numbers,
        early_stopping=False,
        random_state=seed,
    )
