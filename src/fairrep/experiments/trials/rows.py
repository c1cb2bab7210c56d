"""What experiments do to rows. Subjects always stay whole."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairrep.data.cohort import Cohort
from fairrep.data.groups import intersection
from fairrep.data.inputs import subject_codes
from fairrep.data.labels import encode_labels
from fairrep.errors import InputError


def validation_split(train: Cohort, share: float, seed: int) -> tuple[Cohort, Cohort]:
    """Rows to fit on and rows to choose on, both cut from the training rows."""
    # A split that the source fixed marks the test rows, and none of those are here.
    fit, validation = replace(train, held_out=None).split(share, seed)
    if not len(fit) or not len(validation):
        raise InputError(f"{train.provenance.name} has too few people for validation rows.")
    return fit, validation


def sample_mask(cohort: Cohort, n_people: int, seed: int) -> np.ndarray:
    """The rows of at most `n_people` people, drawn evenly from each class and group."""
    share = n_people / (subject_codes(cohort.subjects, len(cohort)).max() + 1)
    return cohort.sample(share, seed) if share < 1 else np.ones(len(cohort), dtype=bool)


def with_label_noise(cohort: Cohort, share: float, seed: int) -> Cohort:
    """That share of the labels replaced, each by one of the other classes."""
    labels, classes = encode_labels(cohort.label)
    rng = np.random.default_rng(seed)
    wrong = rng.permutation(len(labels))[: round(share * len(labels))]
    labels[wrong] = (labels[wrong] + rng.integers(1, len(classes), len(wrong))) % len(classes)
    label = pd.Series(classes[labels], cohort.label.index, cohort.label.dtype, cohort.label.name)
    return replace(cohort, label=label)


def balanced(cohort: Cohort, seed: int) -> Cohort:
    """As many people from each value of the first protected attribute as the rarest has."""
    people = subject_codes(cohort.subjects, len(cohort))
    groups = intersection(cohort.sensitive.iloc[:, :1]).codes
    members = pd.Series(people).groupby(groups).unique()
    rng, fewest = np.random.default_rng(seed), members.map(len).min()
    kept = np.concatenate([rng.permutation(group)[:fewest] for group in members])
    return cohort.take(np.isin(people, kept))
