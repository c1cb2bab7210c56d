"""The Diff-Fair estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from fairrep.estimators.base import FairClassifier
from fairrep.estimators.recipes import overridden, paper_schedule, quick_schedule, steps_in
from fairrep.methods.difffair import Design, DiffFairNetworks, Weights
from fairrep.training.batches import Shape
from fairrep.training.schedule import Schedule
from fairrep.training.streams import Streams

_PAPER_WEIGHTS = Weights(0.5, 0.1, 0.1, 0.1)  # Table 4's row for COMPAS
# Light, because the solver meets the budget at less cost in accuracy than these losses do.
_QUICK_WEIGHTS = Weights(1.0, 0.01, 0.01, 0.01)


@dataclass(kw_only=True, eq=False, repr=False)
class DiffFair(FairClassifier):
    """A classifier on the hidden layer of a diffusion denoiser, trained to hide groups.

    It minimises the denoising error plus four weighted losses: classification, the mutual
    information between latent vector and group, the distance between groups' centroids, and the
    variance of false-positive rates. A weight of `None` takes the preset's. `latent_layer=2` reads
    the denoiser's second hidden layer. See `FairClassifier` for the other parameters.
    """

    method_name = "difffair"
    design_type = Design

    classification_weight: float | None = None
    information_weight: float | None = None
    intersection_weight: float | None = None
    false_positive_weight: float | None = None
    latent_layer: Literal[1, 2] = 1

    def design(self, shape: Shape, n_rows: int) -> Design:
        design = Design(latent_layer=self.latent_layer)
        if self.preset == "paper":
            return design
        # Noise regularises a small table, and only blurs a large one.
        return replace(design, noise=min(0.5, 1_000 / n_rows), noise_power=4)

    def schedule(self, shape: Shape, n_rows: int) -> Schedule:
        paper = paper_schedule(steps_in(1000, n_rows, 256), 1e-4)
        return overridden(paper if self.preset == "paper" else quick_schedule(n_rows), self, n_rows)

    def networks(
        self, shape: Shape, design: Design, stack: Sequence[Self], streams: Streams
    ) -> DiffFairNetworks:
        return DiffFairNetworks(shape, design, [model.weights() for model in stack], streams)

    def weights(self) -> Weights:
        return self.with_user_weights(_PAPER_WEIGHTS if self.preset == "paper" else _QUICK_WEIGHTS)
