"""Where training runs."""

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
