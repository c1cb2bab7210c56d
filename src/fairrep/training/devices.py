"""Where training runs, and on how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from fairrep.errors import InputError


def pick_device(name: str) -> torch.device:
    """`"auto"` is a CUDA GPU if there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or (number and not number.isdigit()):
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device={name!r} was asked for, but PyTorch sees {torch.cuda.device_count()} CUDA "
            "GPUs. Use device='auto' or 'cpu', or install a CUDA build of PyTorch."
        )
    return torch.device(name)


@contextmanager
def at_most_threads(count: float) -> Iterator[None]:
    """Limit PyTorch's threads within the block."""
    available = torch.get_num_threads()
    torch.set_num_threads(int(min(max(count, 1), available)))
    try:
        yield
    finally:
        torch.set_num_threads(available)


def convolution_dtype(x: torch.Tensor) -> torch.dtype:
    """Mixed precision: while training on a GPU that has it, convolutions run in bfloat16.

    Weights, losses and predictions stay in float32. With bfloat16's range no loss needs scaling.
    """
    mixed = x.is_cuda and torch.is_grad_enabled() and _has_bfloat16(x.device)
    return torch.bfloat16 if mixed else torch.float32


@cache
def _has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.get_device_capability(device)[0] >= 8
