"""The papers' presets beside their plain transcriptions, for equal steps on the same inputs."""

from dataclasses import replace

import numpy as np
import torch

from benchmarks import transcriptions
from benchmarks.timing import side_by_side, speedup
from fairrep import PFA, DiffFair
from fairrep.estimators.preparation import prepare
from fairrep.training.loop import train
from fairrep.training.streams import Streams

TRANSCRIPTIONS = {DiffFair: transcriptions.train_difffair, PFA: transcriptions.train_pfa}


def contenders(method, X, y, groups, *, steps, models=1, device="cpu"):
    """Two functions that train `models` models: stacked in fairrep, and plainly one by one."""
    place, estimator = torch.device(device), method(preset="paper")
    options = {"positive": None, "validate": False, "reads_groups": estimator.reads_groups}
    data = prepare(X, y, groups, None, **options, device=place).data
    design = estimator.design(data.shape, len(y))
    schedule = replace(estimator.schedule(data.shape, len(y)), steps=steps, checks=1)
    everyone = torch.arange(len(y), device=place)
    inputs = torch.from_numpy(X) if data.shape.is_image else data.rows.take(everyone)
    tensors = [tensor.cpu() for tensor in (inputs, data.labels, data.groups)]

    def ours():
        streams = Streams(range(models), place)
        networks = estimator.networks(data.shape, design, [estimator] * models, streams)
        train(networks, data, schedule, streams)

    def theirs():
        for _ in range(models):
            TRANSCRIPTIONS[method](*tensors, steps, device)

    return ours, theirs


def rows():
    from benchmarks.cohorts import load_adult  # needs more than the core libraries

    adult = load_adult("sex", "race")
    groups = {
        2: adult.sensitive["sex"],
        4: adult.sensitive,
        16: adult.sensitive.assign(quarter=np.arange(len(adult)) % 4),
    }
    for method, models, n_groups, target in [
        (DiffFair, 1, 4, 3),
        (DiffFair, 1, 16, 3),
        (DiffFair, 8, 4, 8),
        (DiffFair, 8, 16, 8),
        (PFA, 8, 2, 3),
    ]:
        steps = 400 if models == 1 else 150
        pair = contenders(
            method, adult.features, adult.label, groups[n_groups], steps=steps, models=models
        )
        ours, theirs = (time / steps / models for time in side_by_side(*pair, repeats=2))
        stack = "one model" if models == 1 else f"{models} models"
        work = f"{method.__name__} step, {stack}, {n_groups} groups"
        yield speedup(work, ours, theirs, "plain PyTorch", target)
