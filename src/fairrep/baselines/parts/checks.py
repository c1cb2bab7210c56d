"""Checks of the parameters that only baselines have."""

import math
from numbers import Integral, Real
from typing import Any

from fairrep.errors import InputError
from fairrep.estimators.checks import check_choice, check_parameters

_CHOICES = {
    "classifier": ("forest", "tree", "network"),
    "generator": ("least_squares", "wasserstein", "diffusion"),
    "image_size": (16, 32, 64),
}
_OPTIONAL = (
    "max_steps",
    "generator_steps",
    "generator_rate",
    "weight_bound",
    "one_hot_max_size",
    "hidden_width",
)
_COUNT = (Integral, lambda v: v >= 1, "a whole number of 1 or more")
_POSITIVE = (Real, lambda v: 0 < v < math.inf, "a number above 0")
_SHARE = (Real, lambda v: 0 <= v <= 1, "a number from 0 to 1")
_RULES = {
    **dict.fromkeys(("epochs", "max_steps", "rounds", "iterations", "depth", "width"), _COUNT),
    **dict.fromkeys(("batch_size", "critic_steps", "generator_steps", "sampling_steps"), _COUNT),
    **dict.fromkeys(("epsilon", "clip", "learning_rate", "generator_rate"), _POSITIVE),
    **dict.fromkeys(("repair", "budget_share", "fair_share"), _SHARE),
    **dict.fromkeys(("one_hot_max_size", "hidden_width"), _COUNT),
    "weight_bound": _POSITIVE,
    "delta": (Real, lambda v: 0 < v < 1, "a number above 0 and below 1"),
    "sampling_rate": (Real, lambda v: 0 < v <= 1, "a number above 0 and at most 1"),
}


def check_settings(parameters: dict[str, Any]) -> None:
    check_parameters(parameters)
    for name, value in parameters.items():
        if name in _CHOICES:
            check_choice(name, value, _CHOICES[name])
        elif name in _RULES and not (value is None and name in _OPTIONAL):
            kind, holds, wanted = _RULES[name]
            if not (isinstance(value, kind) and holds(value)):
                raise InputError(f"{name} must be {wanted}, not {value!r}.")
