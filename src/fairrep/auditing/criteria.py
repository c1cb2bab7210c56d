"""The five fairness criteria, each as a list of rates that groups should share.

The audit, the losses and the solver all read this one definition.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fairrep.errors import InputError

Criterion = Literal[
    "demographic_parity", "equal_opportunity", "false_positive_rate", "equalized_odds", "error_rate"
]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)

_KINDS = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("true_positive_rate",),
    "false_positive_rate": ("false_positive_rate",),
    "equalized_odds": ("true_positive_rate", "false_positive_rate"),
    "error_rate": ("error_rate",),
}


@dataclass(frozen=True)
class Rates:
    """Rates `j`, each the share of a condition's rows in which an event happens.

    For a table of counts `n[group, label, prediction]`, rate `j` of a group is
    `sum(n * event[..., j]) / sum(n.sum(prediction) * condition[..., j])`.
    """

    names: tuple[tuple[str, int | None], ...]  # the kind of each rate, and its class
    condition: np.ndarray  # [label, j]
    event: np.ndarray  # [label, prediction, j]; zero outside the condition


def rates_of(criterion: str, n_classes: int, positive: int) -> Rates:
    """With two classes, the positive one's rates. With more, each class's against the rest."""
    if criterion not in _KINDS:
        raise InputError(f"Unknown criterion {criterion!r}. Choose from {', '.join(CRITERIA)}.")
    label, prediction = np.indices((n_classes, n_classes))
    everyone = np.ones_like(label, dtype=bool)
    rates: dict[tuple[str, int | None], tuple[np.ndarray, np.ndarray]] = {}
    for kind in _KINDS[criterion]:
        if kind == "error_rate":
            rates[kind, None] = everyone, prediction != label
            continue
        for k in [positive] if n_classes == 2 else range(n_classes):
            given = {"true_positive_rate": label == k, "false_positive_rate": label != k}
            rates[kind, k] = given.get(kind, everyone), prediction == k
    condition = np.stack([given[:, 0] for given, _ in rates.values()], axis=-1)
    event = np.stack([given & event for given, event in rates.values()], axis=-1)
    return Rates(tuple(rates), condition.astype(float), event.astype(float))
