"""A run's whole state on disk, so that a killed run goes on as if unbroken."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from fairrep import __version__
from fairrep.errors import InputError
from fairrep.files import replacing


class Checkpoints:
    """The checkpoints of one fit.

    Each is named by a digest of all that decides its run, so one from other data or settings is
    never resumed.
    """

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder, self._fingerprint = folder, fingerprint
        self._used: list[Path] = []

    def open(self, settings: Any, tensors: Iterable[Tensor]) -> "Checkpoint":
        digest = hashlib.sha256(repr((__version__, self._fingerprint, settings)).encode())
        for tensor in tensors:
            digest.update(tensor.detach().cpu().numpy().tobytes())
        self._used.append(self._folder / f"{digest.hexdigest()[:16]}.safetensors")
        return Checkpoint(self._used[-1])

    def clear(self) -> None:
        for path in self._used:
            path.unlink(missing_ok=True)


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path

    def save(self, tensors: Sequence[Tensor], facts: dict[str, Any]) -> None:
        named = {str(i): tensor.detach().to("cpu", copy=True) for i, tensor in enumerate(tensors)}
        with replacing(self._path) as scratch:
            scratch.write_bytes(safetensors.torch.save(named, {"facts": json.dumps(facts)}))

    @torch.no_grad()
    def restore(self, tensors: Sequence[Tensor]) -> dict[str, Any] | None:
        """Overwrite `tensors` and return the saved facts, if there is a checkpoint."""
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "pt") as stored:
                for i, tensor in enumerate(tensors):
                    tensor.copy_(stored.get_tensor(str(i)))
                return json.loads(stored.metadata()["facts"])
        except SafetensorError:
            raise InputError(f"{self._path} is damaged. Delete it to train afresh.") from None
