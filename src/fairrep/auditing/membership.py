"""Whether a model's outputs tell who was in its training data."""

import numpy as np

from fairrep.auditing.intervals import Estimate
from fairrep.auditing.performance import auc


def membership_auc(members: np.ndarray, others: np.ndarray) -> Estimate:
    """The AUC of guessing that people whom the model fits well were in its training data.

    Each array holds, for one row of each person, the probability given to the true label.
    Chance is 0.5.
    """
    fit = np.concatenate([others, members])
    member = (np.arange(len(fit)) >= len(others)).astype(int)
    return auc(member, np.column_stack([-fit, fit]), np.arange(len(fit)))
