"""How often each of several classes is missed, as far as that may be shown."""

from collections.abc import Sequence
from typing import Any

from fairrep.auditing.intervals import share_of
from fairrep.auditing.withholding.pooling import blur
from fairrep.auditing.withholding.tables import Disclosure
from fairrep.experiments.withholding.figures import withheld


def class_errors(disclosure: Disclosure, names: Sequence[str]) -> dict[str, Any] | None:
    """For each class whose size may be seen, the share of its rows that got another class."""
    audit, shown = disclosure.audit, disclosure.overall
    if len(names) <= 2:
        return None
    errors: dict[str, Any] = {}
    for j in audit.columns("equal_opportunity"):  # a recall for each class
        _, k = audit.rates.names[j]
        rows = audit.predictions.labels == k
        if k is not None and shown.labels[0, k] and rows.any():
            error = share_of(audit.predictions.decisions[rows] != k, audit.subjects[rows])
            errors[names[k]] = error if shown.rates[0, j] else withheld(blur(error, rows.sum()))
    return errors
