"""Three searches behind one interface.

A search is a generator: it yields a batch of weights to try, and is sent their outcomes. It is
seeded, so one that restarts asks for the same trials again, and finds them finished.
"""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch

from fairrep.experiments.trials.trial import Outcome

Weights = dict[str, float]
Proposals = Generator[list[Weights], list[Outcome], None]
Loss = Callable[[Outcome], float]

DIFFFAIR_RANGES = {
    "classification_weight": (0.1, 2.0),
    "information_weight": (0.001, 1.0),
    "intersection_weight": (0.001, 1.0),
    "false_positive_weight": (0.001, 1.0),
}
# Each of PFA's weights, and the loss that it scales.
PFA_LOSSES = {
    "prediction_weight": "prediction",
    "fairness_weight": "fairness",
    "privacy_weight": "fooling",
}
_ADAM_START = 0.5
_RANDOM_TRIALS = 10


@dataclass(frozen=True)
class Search:
    method: str
    proposals: Callable[[Loss], Proposals]


def tpe(n_trials: int, batch: int, seed: int) -> Search:
    """hyperopt's tree of Parzen estimators over Diff-Fair's four weights, on a log scale."""

    def proposals(loss: Loss) -> Proposals:
        import hyperopt as ho

        space = {n: ho.hp.loguniform(n, *np.log(ends)) for n, ends in DIFFFAIR_RANGES.items()}
        domain, trials, rng = ho.Domain(None, space), ho.Trials(), np.random.default_rng(seed)
        for start in range(0, n_trials, batch):
            # TPE proposes one point a call, however many ids it is given.
            for _ in range(min(batch, n_trials - start)):
                ids, draw = trials.new_trial_ids(1), rng.integers(2**31)
                point = ho.tpe.suggest(
                    ids, domain, trials, draw, n_startup_jobs=_RANDOM_TRIALS, verbose=False
                )
                trials.insert_trial_docs(point)
                trials.refresh()
            asked = trials.trials[start:]
            outcomes = yield [
                {name: _tidy(each["misc"]["vals"][name][0]) for name in space} for each in asked
            ]
            for each, outcome in zip(asked, outcomes, strict=True):
                result = {"status": ho.STATUS_OK, "loss": loss(outcome)}
                each.update(state=ho.JOB_STATE_DONE, result=result)
            trials.refresh()

    return Search("difffair", proposals)


def modified_adam(n_steps: int, learning_rate: float) -> Search:
    """PFA's search: train, take minus each loss's share of the total as its weight's gradient,
    and make an Adam step."""

    def proposals(_: Loss) -> Proposals:
        weights = torch.full((len(PFA_LOSSES),), _ADAM_START, dtype=torch.float64)
        adam = torch.optim.Adam([weights], lr=learning_rate)
        for _step in range(n_steps):
            (outcome,) = yield [dict(zip(PFA_LOSSES, map(_tidy, weights.tolist()), strict=True))]
            if outcome.error is not None:
                return  # without losses there is no gradient
            weights.grad = -torch.from_numpy(loss_shares(outcome))
            adam.step()

    return Search("pfa", proposals)


def grid(values: Sequence[float]) -> Search:
    """Every combination of the values for PFA's three weights."""

    def proposals(_: Loss) -> Proposals:
        lattice = product(values, repeat=len(PFA_LOSSES))
        yield [dict(zip(PFA_LOSSES, point, strict=True)) for point in lattice]

    return Search("pfa", proposals)


def loss_shares(outcome: Outcome) -> np.ndarray:
    losses = np.array([outcome.found["losses"][term] for term in PFA_LOSSES.values()])
    return losses / math.fsum(losses)


def _tidy(weight: float) -> float:
    return float(f"{weight:.4g}")
