"""What the experiments' pages call things."""

from decimal import ROUND_CEILING, Context
from typing import Any

from fairrep.report.wording import CRITERIA, METHODS, points

EXPERIMENTS = {
    "compare": "Methods compared",
    "tune": "Tuning",
    "ablate": "Ablations",
    "robustness": "Robustness",
}
SEARCHES = {"tpe": "TPE", "adam": "Modified Adam", "grid": "Grid"}
OBJECTIVES = {
    "accuracy": "the highest accuracy within the budget or, failing that, the smallest gap",
    "false_positive": "the lowest variance plus widest difference of false-positive rates",
}
SHORTENED = "† Shortened schedule: not the published one, which may do better."
_BASELINES = {
    "majority": "Majority guess",
    "catboost": "CatBoost",
    "exponentiated_gradient": "ExponentiatedGradient",
    "threshold_optimizer": "ThresholdOptimizer",
    "adversarial": "Adversarial classifier",
    "fairdisco": "FairDisCo",
    "fsns": "FSNS",
    "tabfairgan": "TabFairGAN",
    "fldgm": "FLDGMs",
    "pfairdp": "PFairDP",
    "fairdp": "FairDP",
    "gaussian_noise": "Gaussian noise",
    "laplace_noise": "Laplace noise",
}
_VARIANTS = {"unconstrained": "no budget", "observed": "observed groups", "paper": "paper's recipe"}
_FIGURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "gap": "Gap",
    "false_positive_rate": "Mean false-positive rate",
    "ratio": "Parity ratio",
    "attack": "Attack",
    "attack_auc": "Attack AUC",
    "label_auc": "Label AUC",
    "seconds": "Training (s)",
}


def entrant(name: str, row: dict[str, Any]) -> str:
    title = (METHODS | _BASELINES).get(row["method"], row["method"])
    variant = name.removeprefix(row["method"]).lstrip("_")
    return f"{title}, {_VARIANTS.get(variant, f'ε = {variant}')}" if variant else title


def figure(name: str, metrics: dict[str, Any]) -> str:
    kind, _, part = name.partition(".")
    if part in CRITERIA:
        return f"{CRITERIA[part]} gap"
    return _FIGURES[kind] + (f", {metrics['data']['attributes'][int(part)]}" if part else "")


def upper_bound(value: float) -> str:
    """Three digits. Rounding never flatters a guarantee."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(f'{value:.9g}')):g}"


def title(metrics: dict[str, Any]) -> str:
    label = "SYNTHETIC: " if metrics["synthetic"] else ""
    return f"{label}{EXPERIMENTS[metrics['experiment']]}: {metrics['data']['name']}"


def protocol(metrics: dict[str, Any]) -> str:
    budget, groups = metrics["budget"], " & ".join(metrics["data"]["attributes"])
    text = f"Budget: {CRITERIA[budget['constraint']].lower()} within {points(budget['max_gap'])}"
    text += f", by {groups}."
    if n_seeds := len(metrics.get("seeds", [])):
        spread = f"mean ± standard deviation over {n_seeds} seeds" if n_seeds > 1 else "one seed"
        text += f" Test rows of one split; {spread}."
    if metrics["training_people"]:
        text += f" Training used at most {metrics['training_people']:,} people."
    return text
