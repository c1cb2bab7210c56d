"""The one training loop."""

import copy
import math
from typing import Protocol, TypeVar

import torch
from torch import Tensor
from tqdm.auto import tqdm

from fairrep.errors import TrainingDiverged
from fairrep.training.batches import Batch, TrainingData
from fairrep.training.method import Method, cross_entropy
from fairrep.training.optimizer import Optimizer
from fairrep.training.schedule import Schedule
from fairrep.training.stopping import Stopping
from fairrep.training.streams import Streams

History = dict[str, list[float]]
M = TypeVar("M", bound=Method)

# Losses are of order 1. A run that reaches this has blown up, even if it is still finite.
_DIVERGED = 1e4


class Constraint(Protocol):
    """Something that training must respect, beyond the method's own losses."""

    @property
    def state(self) -> list[Tensor]: ...

    def penalty(self, logits: Tensor, batch: Batch) -> Tensor:
        """An addition to each model's objective."""

    def violation(self, logits: Tensor, labels: Tensor, groups: Tensor) -> Tensor:
        """An addition to each model's validation score."""


def train(
    method: M,
    data: TrainingData,
    schedule: Schedule,
    streams: Streams,
    *,
    constraint: Constraint | None = None,
    progress: str | None = None,
) -> tuple[M, list[History]]:
    """Train stacked models, and return the weights that each keeps, with its curves.

    The host waits for the device only at checks. `progress` titles a progress bar.
    """
    method.to(streams.device)
    kept = copy.deepcopy(method).requires_grad_(False)
    optimizer = Optimizer(list(method.parameters()), list(kept.parameters()), schedule)
    stopping = Stopping(list(kept.parameters()), schedule.patience)
    histories: list[History] = [{} for _ in range(len(streams))]
    batch_size = min(schedule.batch_size, len(data.training))
    steps_per_epoch = len(data.training) // batch_size
    recent: list[Tensor] = []

    # `disable=None` keeps the bar out of logs and pipes.
    with tqdm(range(schedule.steps), progress, leave=False, disable=not progress or None) as steps:
        for step in steps:
            if step % steps_per_epoch == 0:
                order = streams.shuffle(data.training)
            batch = data.batch(order.narrow(1, step % steps_per_epoch * batch_size, batch_size))
            logits, objective, terms = method.step(batch, streams)
            if constraint is not None:
                objective = objective + constraint.penalty(logits, batch)
            optimizer.descend(objective, step)
            with torch.no_grad():
                recent.append(torch.stack(list(terms.values())))

            if schedule.is_check(step + 1):
                loss, score = _validate(kept, data, constraint)
                curves = dict(zip(terms, torch.stack(recent).mean(0), strict=True))
                _record(histories, step + 1, curves | {"validation_loss": loss}, stopping.running)
                recent.clear()
                # Until multipliers have settled, a good score may only mean a budget not yet met.
                if constraint is None or step >= schedule.steps // 2:
                    stopping.update(score)
                if not stopping.running.any():
                    break

    stopping.restore_best()
    return kept, histories


def _validate(
    method: Method, data: TrainingData, constraint: Constraint | None
) -> tuple[Tensor, Tensor]:
    """Each model's validation loss, and the score by which it is stopped."""
    index = torch.from_numpy(data.validation).to(data.labels.device)
    logits = method.logits(data.rows, index).float()
    labels, groups = (v[index].expand(len(logits), -1) for v in (data.labels, data.groups))
    loss = cross_entropy(logits, labels)
    return loss, loss if constraint is None else loss + constraint.violation(logits, labels, groups)


def _record(
    histories: list[History], step: int, curves: dict[str, Tensor], running: Tensor
) -> None:
    for model in running.nonzero().flatten().tolist():
        histories[model].setdefault("step", []).append(step)
        for name, values in curves.items():
            value = float(values[model])
            if math.isnan(value) or abs(value) > _DIVERGED:
                raise TrainingDiverged(
                    f"Training diverged: {name!r} reached {value:.3g} by step {step}. "
                    "Lower the learning rate or the loss weights."
                )
            histories[model].setdefault(name, []).append(value)
