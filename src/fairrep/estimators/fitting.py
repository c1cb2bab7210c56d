"""Fitting one estimator, or several stacked into one batched step."""

import secrets
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from fairrep.auditing.criteria import rates_of
from fairrep.errors import InputError
from fairrep.estimators.checks import check_parameters
from fairrep.estimators.predictor import Predictor, Scorer
from fairrep.estimators.preparation import Prepared, prepare
from fairrep.estimators.recipes import quick_schedule
from fairrep.methods import side
from fairrep.methods.multipliers import AdaptiveBudget
from fairrep.release.calibration import Calibration
from fairrep.release.release import Budget, Release
from fairrep.release.solver import Truth
from fairrep.training.batches import TrainingData
from fairrep.training.devices import pick_device
from fairrep.training.loop import train
from fairrep.training.method import Method
from fairrep.training.streams import Streams

if TYPE_CHECKING:
    from fairrep.estimators.base import FairClassifier

_FREE_IN_A_STACK = ("random_state", "max_gap", "n_codes")
_MAX_SOLVER_ROWS = 100_000
_MAX_SOLVER_VALUES = 1 << 25


def fit_stacked(
    models: Sequence["FairClassifier"],
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    subjects: Any = None,
) -> None:
    """Fit several models of one method together, each as it would be fitted alone.

    They may differ in `random_state`, loss weights, `max_gap` and `n_codes`.
    """
    first = _check_stack(models)
    device = pick_device(first.device)
    prepared = prepare(
        X,
        y,
        sensitive_features,
        subjects,
        positive=first.positive,
        validate=first.preset == "default",
        reads_groups=first.reads_groups,
        device=device,
    )
    data, classes = prepared.data, prepared.classes
    positive = data.shape.positive
    if any(model.n_codes is not None and model.n_codes < len(classes) for model in models):
        raise InputError(f"n_codes must be at least the number of classes, {len(classes)}.")
    seeds = [secrets.randbits(32) if m.random_state is None else m.random_state for m in models]
    budgets = [Budget(m.constraint, m.max_gap, positive) if m.constraint else None for m in models]

    streams = Streams(seeds, device)
    design = first.design(data.shape, len(data.training))
    schedule = first.schedule(data.shape, len(data.training))
    constraint = None
    if first.constraint and first.preset == "default" and not first.adjusts:
        rates = rates_of(first.constraint, len(classes), positive)
        aims = [budget.aim for budget in budgets if budget]
        constraint = AdaptiveBudget(rates, aims, data, schedule.steps)
    networks, histories = train(
        first.networks(data.shape, design, models, streams),
        data,
        schedule,
        streams,
        constraint=constraint,
        progress=type(first).__name__ if first.verbose else None,
    )
    if first.preset == "paper":
        identity = Calibration.identity(len(classes))
        scorers = [
            Scorer(networks.single(i), data.shape, design, identity) for i in range(len(models))
        ]
    else:
        # A shift would move the threshold that the multipliers have placed.
        scorers = _calibrated(networks, data, design, shift=constraint is None)
    sides = _train_side_networks(first, data, seeds, budgets[0])

    for model, scorer, side_scorer, budget, history in zip(
        models, scorers, sides, budgets, histories, strict=True
    ):
        predictor = Predictor(
            prepared.encoding, prepared.groups, scorer, side_scorer, None, first.reads_groups
        )
        if model.preset == "default":
            predictor = replace(predictor, release=_fit_release(model, predictor, prepared, budget))
        model.adopt(
            predictor,
            classes=classes,
            positive=classes.tolist()[positive] if len(classes) == 2 else None,
            feature_names=prepared.feature_names,
            history=history,
            metadata={},
        )


def _check_stack(models: Sequence["FairClassifier"]) -> "FairClassifier":
    if not models:
        raise InputError("fit_stacked needs at least one model.")
    first = models[0].get_params()
    for model in models:
        if type(model) is not type(models[0]):
            raise InputError("Stacked models must all be of one method.")
        check_parameters(model.get_params())
        for name, value in model.get_params().items():
            if (
                value != first[name]
                and name not in _FREE_IN_A_STACK
                and not name.endswith("_weight")
            ):
                raise InputError(f"Stacked models must share their {name}.")
    return models[0]


def _calibrated(
    networks: Method, data: TrainingData, design: Any, *, shift: bool = True
) -> list[Scorer]:
    index = torch.from_numpy(data.validation).to(data.labels.device)
    labels = data.labels[index].cpu().numpy()
    all_logits = networks.logits(data.rows, index).double().cpu().numpy()
    return [
        Scorer(networks.single(i), data.shape, design, Calibration.fit(logits, labels, shift=shift))
        for i, logits in enumerate(all_logits)
    ]


def _train_side_networks(
    model: "FairClassifier", data: TrainingData, seeds: list[int], budget: Budget | None
) -> Sequence[Scorer | None]:
    """Networks that estimate the group, with the label if the budget needs it.

    They read the features: the method's latent vector has been scrubbed of just this.
    """
    by_label = budget is not None and budget.needs_labels
    if not model.adjusts or (model.group_use == "observed" and not by_label):
        return [None] * len(seeds)
    n_labels = data.shape.n_classes if by_label else 1
    shape = replace(data.shape, n_classes=data.shape.n_groups * n_labels)
    cells = data.groups * n_labels + (data.labels if by_label else 0)
    task = replace(data, labels=cells, shape=shape)
    streams, design = Streams(seeds, data.labels.device), side.Design()
    networks, _ = train(
        side.SideNetwork(shape, design, streams),
        task,
        quick_schedule(len(data.training)),
        streams,
        progress="Groups" if model.verbose else None,
    )
    return _calibrated(networks, task, design)


def _fit_release(
    model: "FairClassifier", predictor: Predictor, prepared: Prepared, budget: Budget | None
) -> Release:
    data = prepared.data
    n_cells = data.shape.n_groups * data.shape.n_classes
    room = min(_MAX_SOLVER_ROWS, _MAX_SOLVER_VALUES // n_cells)
    rng = np.random.default_rng(0)
    validation = rng.permutation(data.validation)[: room // 2]
    rows = np.concatenate([validation, rng.permutation(data.training)[: room - len(validation)]])
    index = torch.from_numpy(rows).to(data.labels.device)
    risk = predictor.scorer(data.rows, index)[1]
    n_codes = model.n_codes or max(16, 2 * data.shape.n_classes)

    if model.adjusts:
        groups, labels = (values[index].cpu().numpy() for values in (data.groups, data.labels))
        observed = groups if model.group_use == "observed" else None
        membership = predictor.membership(data.rows, index, observed)
        held = np.arange(len(validation))
        truth = Truth(held, groups[held], labels[held] % membership.shape[2])
        release = Release.solved(
            risk, membership, truth, n_codes, budget, decide_by_code=model.decides_by_code
        )
    else:
        membership, release = None, Release.unadjusted(risk, n_codes, budget)
    if np.ptp(release.decide(risk, membership)) == 0:
        message = "The model predicts one class for everyone. That is not fair, only uninformative."
        warnings.warn(message, stacklevel=4)
    return release
