"""Losses that compare groups, for stacked models and with no loop over groups.

`cells` is `[models, groups, classes, rows]`, 1 where a row is of that group and class. A group that
a batch lacks is left out of its averages. Each function returns one value a model.
"""

import torch
from torch import Tensor


def intersection_loss(z: Tensor, cells: Tensor, overall: Tensor, by_class: Tensor) -> Tensor:
    """Diff-Fair's equation 17, its two terms weighted by `overall` and `by_class`.

    The first pulls each group's mean latent vector to the overall mean, and the second does so
    within each class. Each difference of means is a weighted sum of rows: one matrix product.
    """
    # "Any class" joins the classes as one more, so that both terms are computed together.
    members = torch.cat([cells.sum(2, keepdim=True), cells], dim=2)
    sizes = members.sum(3, keepdim=True)
    pooled = members.sum(1, keepdim=True) / sizes.sum(1, keepdim=True).clamp(min=1)
    present = sizes.clamp(max=1)
    contrasts = members / sizes.clamp(min=1) - present * pooled
    differences = torch.bmm(contrasts.flatten(1, 2), z)
    weights = torch.stack([overall, *[by_class] * cells.shape[2]], dim=1) / present[:, :, 0].sum(1)
    weights = weights.repeat(1, cells.shape[1]).unsqueeze(2)
    return (differences.square() * weights).sum((1, 2))


def false_positive_loss(probabilities: Tensor, cells: Tensor) -> Tensor:
    """Diff-Fair's equations 18 and 19: the variance across groups of each kind of mistake."""
    models, groups, classes, _ = cells.shape
    sizes = cells.sum(3, keepdim=True)
    present = sizes.clamp(max=1)
    share = present / present.sum(1, keepdim=True).clamp(min=1)
    means = (cells / sizes.clamp(min=1)).flatten(1, 2)
    rates = torch.bmm(means, probabilities).view(models, groups, classes, classes)
    deviations = rates - (rates * share).sum(1, keepdim=True)
    mistakes = 1 - torch.eye(classes, device=cells.device)
    return (deviations.square() * (share * mistakes)).sum((1, 2, 3))


def group_rates(
    predictions: Tensor, cells: Tensor, condition: Tensor, event: Tensor
) -> tuple[Tensor, Tensor]:
    """A criterion's rates `[models, groups, j]` for soft or hard predictions, and their rows."""
    table = torch.bmm(cells.flatten(1, 2), predictions).view(*cells.shape[:2], -1)
    sizes = cells.sum(3) @ condition
    return table @ event.flatten(0, 1) / sizes.clamp(min=1), sizes


def disparity_loss(rates: Tensor, sizes: Tensor) -> Tensor:
    """PFA's fairness loss: with two groups, the absolute difference of each rate, summed.

    With more, each group's distance from the pooled rate counts by its size, so that a group with
    one row in the batch does not drown the rest in noise.
    """
    share = sizes / sizes.sum(1, keepdim=True).clamp(min=1)
    distance = (rates - (rates * share).sum(1, keepdim=True)).abs()
    mixing = (share * (1 - share)).sum(1, keepdim=True)  # makes it |r0 - r1| for two groups
    return (distance * (share / mixing.clamp(min=1e-6))).sum((1, 2))
