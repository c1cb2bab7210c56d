"""Every baseline, by the name that a comparison knows it by."""

from fairrep.baselines.adversarial import Adversarial
from fairrep.baselines.base import Baseline
from fairrep.baselines.catboost import CatBoost
from fairrep.baselines.exponentiated_gradient import ExponentiatedGradient
from fairrep.baselines.fairdisco import FairDisCo
from fairrep.baselines.fairdp import FairDP
from fairrep.baselines.fldgm import FLDGM
from fairrep.baselines.fsns import FSNS
from fairrep.baselines.input_noise import GaussianNoise, LaplaceNoise
from fairrep.baselines.majority import Majority
from fairrep.baselines.pfairdp import PFairDP
from fairrep.baselines.tabfairgan import TabFairGAN
from fairrep.baselines.threshold_optimizer import ThresholdOptimizer

BASELINES: dict[str, type[Baseline]] = {
    "majority": Majority,
    "catboost": CatBoost,
    "exponentiated_gradient": ExponentiatedGradient,
    "threshold_optimizer": ThresholdOptimizer,
    "adversarial": Adversarial,
    "fairdisco": FairDisCo,
    "fsns": FSNS,
    "tabfairgan": TabFairGAN,
    "fldgm": FLDGM,
    "pfairdp": PFairDP,
    "fairdp": FairDP,
    "gaussian_noise": GaussianNoise,
    "laplace_noise": LaplaceNoise,
}
