"""Losses that compare groups, for stacked models and with no loop over groups.

`cells` is `[..., groups, classes, rows]`, 1 where a row is of that group and class. A group that a
batch lacks is left out of its averages. Each loss has one value a model.

Diff-Fair's two losses square differences of means. Such a difference is a weighted sum of rows, a
contrast, whose weights depend on `cells` alone.
"""

import torch
from torch import Tensor


def centroid_contrasts(cells: Tensor, overall: Tensor, by_class: Tensor) -> Tensor:
    """For equation 17, its two terms weighted by each model's `overall` and `by_class`.

    The first sets each group's mean latent vector against the overall mean, and the second does so
    within each class.
    """
    # "Any class" joins the classes as one more, so that both terms are computed together.
    members = torch.cat([cells.sum(-2, keepdim=True), cells], dim=-2)
    sizes = members.sum(-1, keepdim=True)
    present = sizes.clamp(max=1)
    pooled = members.sum(-3, keepdim=True) / sizes.sum(-3, keepdim=True).clamp(min=1)
    weights = torch.stack([overall, *[by_class] * cells.shape[-2]], dim=1)[:, None, :, None]
    weights = weights * present / present[..., :1, :].sum(-3, keepdim=True)
    return members.div_(sizes.clamp(min=1)).sub_(pooled).mul_(weights.sqrt()).flatten(-3, -2)


def intersection_loss(z: Tensor, contrasts: Tensor) -> Tensor:
    differences = torch.bmm(contrasts, z)
    return (differences * differences).sum((1, 2))


def rate_contrasts(cells: Tensor) -> Tensor:
    """For equations 18 and 19: within each class, each group's mean against that of the groups."""
    sizes = cells.sum(-1, keepdim=True)
    present = sizes.clamp(max=1)
    share = present / present.sum(-3, keepdim=True).clamp(min=1)
    means = cells / sizes.clamp(min=1)
    return means.sub_((means * share).sum(-3, keepdim=True)).mul_(share.sqrt()).flatten(-3, -2)


def mistakes(n_groups: int, n_classes: int) -> Tensor:
    """`[groups * classes, predictions]`: 1 where the prediction is not the class."""
    return (1 - torch.eye(n_classes)).repeat(n_groups, 1)


def false_positive_loss(probabilities: Tensor, contrasts: Tensor, wrong: Tensor) -> Tensor:
    """The variance across groups of each kind of mistake, summed. `wrong` is from `mistakes`."""
    deviations = torch.bmm(contrasts, probabilities) * wrong
    return (deviations * deviations).sum((1, 2))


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
