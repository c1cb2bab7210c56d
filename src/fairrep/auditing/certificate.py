"""`certify`: a bound on what any attacker can learn about groups from a release alone.

The best attacker on the population is one fixed rule from cells to groups. On a sample it scores
no better than the rule fitted to that sample, and by Hoeffding's inequality not much worse than
its true score. So the fitted score plus Hoeffding's margin bounds every attacker. The same holds
for the classifier and the pair of groups with the widest parity gap: they are fixed before the
sample is drawn, so the confidence need not be divided among pairs.

The bounds do not cover someone who also holds the features or the true label, or who links
several rows of one person. They are not differential privacy.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fairrep.auditing.releases import cells_of, one_row_each, read_release
from fairrep.data.groups import Grouping
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.errors import InputError


@dataclass(frozen=True)
class Certificate:
    """Upper bounds, each of which holds with the stated confidence."""

    balanced_accuracy: float  # of any attacker
    chance: float
    parity_gap: float  # of any classifier built on the release: the total variation distance


def certify(
    release: Any, *, sensitive_features: Any, subjects: Any = None, confidence: float = 0.95
) -> dict[str, float]:
    """For each attribute and their intersection, a bound on any attacker's balanced accuracy.

    Pass rows that played no part in fitting or choosing the model. Only one row of each subject
    is used. The bound is near 1 for a continuous release, and 1 if a group has under 11 people.
    """
    found = certificates(
        release, sensitive_features=sensitive_features, subjects=subjects, confidence=confidence
    )
    return {name: certificate.balanced_accuracy for name, certificate in found.items()}


def certificates(
    release: Any, *, sensitive_features: Any, subjects: Any = None, confidence: float = 0.95
) -> dict[str, Certificate]:
    """As `certify`, with chance and the bound on downstream parity gaps."""
    frame, groupings, people = read_release(release, sensitive_features, subjects)
    return certify_cells(cells_of(frame), groupings, people, confidence)


def certify_cells(
    cells: np.ndarray,
    groupings: dict[str, Grouping],
    subjects: np.ndarray,
    confidence: float = 0.95,
) -> dict[str, Certificate]:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, not {confidence}.")
    rows = one_row_each(subjects)
    return {
        name: _bounds(cells[rows], grouping.codes[rows], len(grouping.labels), 1 - confidence)
        for name, grouping in groupings.items()
    }


def _bounds(cells: np.ndarray, groups: np.ndarray, n_groups: int, risk: float) -> Certificate:
    sizes = np.bincount(groups, minlength=n_groups)
    if n_groups < 2 or sizes.min() < MIN_SUBJECTS:
        return Certificate(1.0, 1 / n_groups, 1.0)

    def margin(inverse_sizes: np.ndarray) -> np.ndarray:
        return np.sqrt(np.log(1 / risk) * inverse_sizes / 2)

    shares = csr_array((1 / sizes[groups], (groups, cells)))
    attacker = (shares.max(axis=0).sum() + margin((1 / sizes).sum())) / n_groups
    distances = 1 - _overlaps(shares) + margin(1 / sizes[:, None] + 1 / sizes)
    parity_gap = distances[np.triu_indices(n_groups, 1)].max()
    return Certificate(min(1.0, float(attacker)), 1 / n_groups, min(1.0, float(parity_gap)))


def _overlaps(shares: csr_array) -> np.ndarray:
    """For each pair of groups, the sum over cells of the smaller of their two shares."""
    by_cell = shares.tocsc()
    overlaps = []
    for start, stop in zip(shares.indptr[:-1], shares.indptr[1:], strict=True):
        others = by_cell[:, shares.indices[start:stop]].tocoo()
        smaller = np.minimum(others.data, shares.data[start:stop][others.col])
        overlaps.append(np.bincount(others.row, smaller, minlength=shares.shape[0]))
    return np.array(overlaps)
