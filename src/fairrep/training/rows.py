"""Rows that can be indexed into batches, wherever they are kept."""

import hashlib
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairrep.data.encoding import Layout
from fairrep.data.image_encoding import ImageEncoding
from fairrep.data.images.store import Images

_MAX_WIDENED_VALUES = 1 << 26


class Rows(Protocol):
    shape: tuple[int, ...]  # of one row, as a network reads it
    index_device: torch.device  # where an index must be for `take` not to wait on the device

    def __len__(self) -> int: ...

    def take(self, index: Tensor) -> Tensor:
        """Floats of shape `[*index.shape, *self.shape]`, on the training device."""

    def fingerprint(self) -> str: ...


class TableRows:
    """An encoded table in device memory. A large one stays compact, and is widened by the batch."""

    def __init__(self, compact: np.ndarray, layout: Layout, device: torch.device) -> None:
        self.shape: tuple[int, ...] = (len(layout.source),)
        self.index_device = device
        self._layout = layout
        self._source = torch.from_numpy(layout.source).to(device)
        self._offset = torch.from_numpy(layout.offset).to(device)
        self._values = torch.from_numpy(np.ascontiguousarray(compact)).to(device)
        self._is_wide = len(compact) * self.shape[0] <= _MAX_WIDENED_VALUES
        if self._is_wide:
            self._values = self._widen(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def take(self, index: Tensor) -> Tensor:
        rows = self._values.index_select(0, index.reshape(-1))
        return (rows if self._is_wide else self._widen(rows)).view(*index.shape, *self.shape)

    def fingerprint(self) -> str:
        return hashlib.sha256(self._values.cpu().numpy().data).hexdigest()

    def _widen(self, compact: Tensor) -> Tensor:
        wide = compact.gather(1, self._source.expand(len(compact), -1)).sub_(self._offset)
        wide[:, self._layout.n_scores :].abs_().neg_().add_(1).clamp_(min=0)
        return wide


class ImageRows:
    """Images read from their cache one batch at a time, resized, and standardised."""

    index_device = torch.device("cpu")

    def __init__(self, images: Images, encoding: ImageEncoding, device: torch.device) -> None:
        self.shape: tuple[int, ...] = (3, encoding.image_size, encoding.image_size)
        self._images, self._encoding, self._device = images, encoding, device

    def __len__(self) -> int:
        return len(self._images)

    def take(self, index: Tensor) -> Tensor:
        pixels = torch.from_numpy(self._images.read(index.flatten().cpu().numpy()))
        if self._device.type == "cuda":
            pixels = pixels.pin_memory().to(self._device, non_blocking=True)
        x = pixels.contiguous(memory_format=torch.channels_last).float()
        x.sub_(self._encoding.mean).div_(self._encoding.scale)
        if x.shape[1:] != self.shape:
            x = functional.interpolate(x, self.shape[1:], mode="bilinear", antialias=True)
        return x.unflatten(0, index.shape)

    def fingerprint(self) -> str:
        return self._images.fingerprint
