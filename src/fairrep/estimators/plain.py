"""The plain network: what the two methods are measured against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fairrep.errors import InputError
from fairrep.estimators.base import FairClassifier
from fairrep.estimators.recipes import channels_for, overridden, quick_schedule
from fairrep.methods.plain import Design, PlainNetworks
from fairrep.training.batches import Shape
from fairrep.training.schedule import Schedule
from fairrep.training.streams import Streams


@dataclass(kw_only=True, eq=False, repr=False)
class PlainNetwork(FairClassifier):
    """A network trained on cross-entropy alone, under the same budget and release as the methods.

    `PlainNetwork(constraint=None, group_use="training_only")` uses groups nowhere: it is the
    unconstrained reference. See `FairClassifier` for the parameters.
    """

    method_name = "plain"
    design_type = Design

    def design(self, shape: Shape, n_rows: int) -> Design:
        return Design(channels=channels_for(shape))

    def schedule(self, shape: Shape, n_rows: int) -> Schedule:
        if self.preset == "paper":
            raise InputError("PlainNetwork comes from no paper: its only preset is 'default'.")
        return overridden(quick_schedule(shape, n_rows), self, n_rows)

    def networks(
        self, shape: Shape, design: Design, stack: Sequence[Self], streams: Streams
    ) -> PlainNetworks:
        return PlainNetworks(shape, design, streams)
