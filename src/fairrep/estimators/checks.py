"""Checks of an estimator's parameters, made when it is fitted."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from fairrep.auditing.criteria import CRITERIA
from fairrep.errors import InputError

_MAX_CODES = 256
_CHOICES = {
    "constraint": (*CRITERIA, None),
    "group_use": ("inferred", "observed", "training_only"),
    "preset": ("default", "paper"),
    "latent_layer": (1, 2),
}
# name: (kind, lowest, highest)
_RANGES = {
    "max_gap": (Real, 0, 1),
    "n_codes": (Integral, 2, _MAX_CODES),
    "epochs": (Integral, 1, math.inf),
    "batch_size": (Integral, 2, math.inf),
    "learning_rate": (Real, 0, math.inf),
    "random_state": (Integral, 0, math.inf),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    for name, value in parameters.items():
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        bounds = (Real, 0, math.inf) if name.endswith("_weight") else _RANGES.get(name)
        if bounds is None or (value is None and name != "max_gap"):
            continue
        kind, low, high = bounds
        if not (isinstance(value, kind) and low <= float(value) <= high):
            what = "a whole number" if kind is Integral else "a number"
            span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
            raise InputError(f"{name} must be {what} {span}, not {value!r}.")


def check_choice(name: str, value: Any, options: Iterable[Any]) -> None:
    if value not in tuple(options):
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def shared_in_a_stack(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters in which stacked models may not differ."""
    free = ("random_state", "max_gap", "n_codes")
    return {k: v for k, v in parameters.items() if k not in free and not k.endswith("_weight")}
