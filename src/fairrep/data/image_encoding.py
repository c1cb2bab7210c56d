"""The size and scale at which a network sees images, learned from training rows only."""

from dataclasses import dataclass
from typing import Self

from fairrep.data.images.store import Images

_FULL_SIZE = 64
_SAMPLE_PIXELS = 1 << 21


@dataclass(frozen=True)
class ImageEncoding:
    image_size: int
    mean: float
    scale: float

    @classmethod
    def learn(cls, images: Images, *, full_size: bool) -> Self:
        """Unless `full_size`, small images keep their size, to the multiple of 4 that is needed."""
        side = images.shape[-1]
        size = _FULL_SIZE if full_size else min(-(-side // 4) * 4, _FULL_SIZE)
        sample = images.read(slice(None, None, len(images) * side**2 // _SAMPLE_PIXELS + 1))
        return cls(size, float(sample.mean()), max(float(sample.std()), 1.0))
