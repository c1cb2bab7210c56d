"""FairDisCo's penalty: the squared distance between p(z, s) and p(z) p(s)."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def dependence(mean: Tensor, variance: Tensor, groups: Tensor) -> Tensor:
    """The distance within a batch of Gaussian codes, `[rows, dimensions]`. It is never negative."""
    members = functional.one_hot(groups).to(mean.dtype)
    centred = (members - members.mean(0)) / len(groups)
    return _WeightedOverlap.apply(mean, variance, centred @ centred.T)


class _WeightedOverlap(torch.autograd.Function):
    """The sum over pairs of `weights[i, j]` times the integral of the two densities' product.

    Gradients are in closed form, which takes a third of autograd's passes over the pairs.
    """

    @staticmethod
    def forward(ctx: Any, mean: Tensor, variance: Tensor, weights: Tensor) -> Tensor:
        mean, variance = mean.T.contiguous(), variance.T.contiguous()
        exponent, scale = torch.zeros_like(weights), weights * (2 * math.pi) ** (-len(mean) / 2)
        volume, slopes, precisions = torch.ones_like(weights), [], []
        for m, v in zip(mean, variance, strict=True):  # a dimension at a time stays in the cache
            precision, distance = (v[:, None] + v).reciprocal_(), m[:, None] - m
            slopes.append(distance * precision)
            precisions.append(precision)
            exponent.addcmul_(distance, slopes[-1], value=-0.5)
            volume.mul_(precision)
        # Smaller terms change nothing, and subnormal floats are slow.
        terms = exponent.clamp_(min=-40).exp_().mul_(volume.sqrt_()).mul_(scale)
        by_mean, by_variance = [], []
        for slope, precision in zip(slopes, precisions, strict=True):
            by_variance.append(precision.addcmul_(slope, slope, value=-1).mul_(terms).sum(1))
            by_mean.append(slope.mul_(terms).sum(1))
        ctx.save_for_backward(-2 * torch.stack(by_mean, 1), -torch.stack(by_variance, 1))
        return terms.sum()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        by_mean, by_variance = ctx.saved_tensors
        return gradient * by_mean, gradient * by_variance, None
