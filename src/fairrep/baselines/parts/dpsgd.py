"""DP-SGD and its accounting, both by Opacus."""

import warnings
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairrep.errors import InputError

# Opacus's own Renyi orders stop at 63, too low to certify an epsilon near 0.1.
_ORDERS = [1.25, 1.5, 1.75, 2.5, *np.unique(np.geomspace(2, 1_024, 32).round()).tolist()]


@cache
def calibrate(epsilon: float, delta: float, rate: float, steps: int) -> tuple[float, float]:
    """The noise multiplier that spends just under `epsilon`, and what it spends.

    Renyi accounting is an upper bound. Gaussian-DP accounting is an estimate that can be too low.
    """
    from opacus.accountants import RDPAccountant
    from opacus.accountants.utils import get_noise_multiplier

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Optimal order")  # said of noise that the search rejects
        try:
            noise = get_noise_multiplier(
                target_epsilon=epsilon,
                target_delta=delta,
                sample_rate=rate,
                steps=steps,
                epsilon_tolerance=epsilon / 100,
                alphas=_ORDERS,
            )
        except ValueError:
            raise InputError(f"epsilon={epsilon} is too small to certify. Raise it.") from None
        accountant = RDPAccountant()
        accountant.history = [(noise, rate, steps)]
        return noise, float(accountant.get_epsilon(delta, alphas=_ORDERS))


class PrivateLearner:
    """A network, and its noisy steps on Poisson samples of its own rows."""

    def __init__(
        self,
        network: nn.Module,
        x: Tensor,
        labels: Tensor,
        *,
        rate: float,
        noise: float,
        clip: float,
        learning_rate: float,
        rng: np.random.Generator,
    ) -> None:
        from opacus import GradSampleModule
        from opacus.optimizers import DPOptimizer

        self.network = network
        self._x, self._labels, self._rate, self._rng = x, labels, rate, rng
        self._module = GradSampleModule(network, loss_reduction="sum")
        self._optimizer = DPOptimizer(
            torch.optim.Adam(network.parameters(), learning_rate, fused=True),
            noise_multiplier=noise,
            max_grad_norm=clip,
            expected_batch_size=max(round(rate * len(x)), 1),
            generator=torch.Generator().manual_seed(int(rng.integers(1 << 63))),
        )

    def step(self, learning_rate: float | None = None) -> None:
        # The accounting assumes that each row is drawn independently, so the size must vary too.
        size = self._rng.binomial(len(self._x), self._rate)
        index = torch.from_numpy(self._rng.choice(len(self._x), size, replace=False))
        self._optimizer.zero_grad(set_to_none=True)
        # Without a gradient for its input, PyTorch warns of the hook that Opacus sets on a layer.
        logits = self._module(self._x[index].requires_grad_())
        functional.cross_entropy(logits, self._labels[index], reduction="sum").backward()
        if learning_rate is not None:
            self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()

    def finish(self) -> nn.Module:
        """The network alone, without the last batch's gradients."""
        self._optimizer.zero_grad(set_to_none=True)
        return self._module.to_standard_module().requires_grad_(False)
