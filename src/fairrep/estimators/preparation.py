"""The arguments of `fit`, checked, split and encoded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from fairrep.data.encoding import TableEncoding
from fairrep.data.groups import protected_frame
from fairrep.data.images.store import Images
from fairrep.data.inputs import as_column, check_aligned, subject_codes
from fairrep.data.labels import encode_labels, positive_index
from fairrep.data.limits import MAX_CELLS, MIN_TRAINING_SUBJECTS
from fairrep.data.splits import holdout, strata_of
from fairrep.errors import InputError
from fairrep.estimators.features import (
    Encoding,
    ImageEncoding,
    as_features,
    encode,
    forbidden_columns,
    with_groups,
)
from fairrep.estimators.known_groups import KnownGroups
from fairrep.training.batches import Shape, TrainingData

_VALIDATION_SHARE = 0.2
_MAX_VALIDATION_SUBJECTS = 40_000
_MONITORED_ROWS = 500


@dataclass(frozen=True)
class Prepared:
    data: TrainingData
    encoding: Encoding
    groups: KnownGroups
    classes: np.ndarray
    feature_names: list[str]


def prepare(
    X: Any,
    y: Any,
    sensitive_features: Any,
    subjects: Any,
    *,
    positive: Any,
    validate: bool,
    reads_groups: bool,
    device: torch.device,
) -> Prepared:
    """Nothing here depends on a model's seed, so stacked models can share it.

    The papers' recipes do not `validate`: they train on every row, and on full-sized images.
    """
    if y is None:
        raise InputError("y is required: one label for each row.")
    check_aligned(X=X, y=y, sensitive_features=sensitive_features, subjects=subjects)
    features, sensitive = as_features(X), protected_frame(sensitive_features)
    labels, classes = encode_labels(as_column(y, "y"))
    people = subject_codes(subjects, len(features))
    n_people = int(people.max(initial=-1)) + 1
    if n_people < MIN_TRAINING_SUBJECTS:
        raise InputError(f"Training needs at least {MIN_TRAINING_SUBJECTS} people.")
    if len(classes) < 2:
        raise InputError("The label has one class only, so there is nothing to predict.")
    known, groups = KnownGroups.learn(sensitive, people)
    if len(known) * len(classes) > MAX_CELLS:
        raise InputError(
            f"{len(known)} groups by {len(classes)} classes are too many; the limit is "
            f"{MAX_CELLS:,} combinations. Merge groups or classes."
        )

    if validate:
        share = min(_VALIDATION_SHARE, _MAX_VALIDATION_SUBJECTS / n_people)
        held = holdout(strata_of(labels, groups), people, share, seed=0)
        training, validation = np.flatnonzero(~held), np.flatnonzero(held)
    else:  # the curves still need rows to follow
        training = np.arange(len(features))
        validation = training[:: len(features) // _MONITORED_ROWS + 1].copy()

    encoding: Encoding
    names: list[str] = []
    if isinstance(features, Images):
        encoding = ImageEncoding.learn(features[training], full_size=not validate)
    else:
        names = list(features.columns)
        features = features.drop(columns=forbidden_columns(features, sensitive, y, subjects))
        features = with_groups(features, groups if reads_groups else None)
        encoding = TableEncoding.learn(features, training, labels, people)
    rows = encode(encoding, features, device)
    data = TrainingData(
        rows,
        torch.from_numpy(labels).long().to(device),
        torch.from_numpy(groups).long().to(device),
        Shape(rows.shape, len(classes), len(known), positive_index(classes, positive)),
        training,
        validation,
    )
    return Prepared(data, encoding, known, classes, names)
