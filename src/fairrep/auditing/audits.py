"""`audit`: how well any model's predictions do, and how evenly across groups."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairrep.auditing import disparities, performance
from fairrep.auditing.criteria import rates_of
from fairrep.auditing.intervals import UNDEFINED, Estimate, Shares
from fairrep.auditing.predictions import Predictions, read_predictions
from fairrep.auditing.rates import GroupRates, every_rate, group_rates
from fairrep.auditing.verdicts import Verdict, judge
from fairrep.data.groups import Grouping, groupings
from fairrep.data.inputs import check_aligned, subject_codes
from fairrep.data.values import spelling
from fairrep.errors import InputError


def audit(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    scores: Any = None,
    subjects: Any = None,
    positive: Any = None,
    classes: Any = None,
) -> "Audit":
    """Measure predictions for each protected attribute and for their intersections.

    Args:
        y_true, y_pred: True and predicted classes. `1`, `1.0` and `"1"` are one class.
        sensitive_features: One or more protected columns. A blank is a group of its own.
        scores: For the AUC: a column for each class in sorted order or, with two classes, the
            positive one's alone.
        subjects: Whom each row describes. A person's rows count as one draw in every interval.
        positive: With two classes, the one whose rates are compared. By default the last.
        classes: The model's own classes, in the order of `scores`, if these rows may lack some.
    """
    check_aligned(
        y_true=y_true,
        y_pred=y_pred,
        sensitive_features=sensitive_features,
        scores=scores,
        subjects=subjects,
    )
    predictions = read_predictions(y_true, y_pred, scores, positive, classes)
    people = subject_codes(subjects, len(predictions.labels))
    return Audit(predictions, groupings(sensitive_features), people)


class Audit:
    """Exact figures, with nothing withheld. Without `attribute`, they are for intersections."""

    def __init__(
        self, predictions: Predictions, groupings: dict[str, Grouping], subjects: np.ndarray
    ) -> None:
        self.predictions, self.groupings, self.subjects = predictions, groupings, subjects
        self.classes = predictions.classes
        self.positive = self.classes[predictions.positive] if len(self.classes) <= 2 else None
        self.rates = every_rate(len(self.classes), predictions.positive)
        self.tables: dict[str, GroupRates] = {
            name: group_rates(self.rates, predictions, grouping.codes, subjects)
            for name, grouping in groupings.items()
        }

    def __repr__(self) -> str:
        return f"<Audit of {len(self.subjects):,} rows by {', '.join(self.groupings)}>"

    @cached_property
    def accuracy(self) -> Estimate:
        rows = self.predictions
        return performance.accuracy(rows.labels, rows.decisions, self.subjects)

    @cached_property
    def balanced_accuracy(self) -> Estimate:
        rows = self.predictions
        return performance.balanced_accuracy(rows.labels, rows.decisions, self.subjects)

    @cached_property
    def majority_share(self) -> Estimate:
        return performance.majority_share(self.predictions.labels, self.subjects)

    @cached_property
    def auc(self) -> Estimate:
        """Undefined without scores."""
        rows = self.predictions
        if rows.scores is None:
            return UNDEFINED
        return performance.auc(rows.labels, rows.scores, self.subjects)

    @cached_property
    def one_class(self) -> bool:
        """Whether every row received the same prediction."""
        return bool(np.ptp(self.predictions.decisions) == 0)

    @cached_property
    def by_group(self) -> pd.DataFrame:
        return self.by()

    def by(self, attribute: str | None = None) -> pd.DataFrame:
        """Each group's rows, and its rates with their intervals.

        With more than two classes, a rate's name ends with its class: `selection_rate[long]`.
        """
        name = self._name(attribute)
        table = self.tables[name]
        ends = dict(zip(("_low", "_high"), table.shares.limits(), strict=True))
        columns, many = {"rows": table.rows}, len(self.classes) > 2
        for suffix, values in {"": table.shares.value, **ends}.items():
            for j, (kind, k) in enumerate(self.rates.names):
                label = f"[{spelling(self.classes[k])}]" if k is not None and many else ""
                columns[f"{kind}{suffix}{label}"] = values[:, j]
        return pd.DataFrame(columns, index=pd.Index(self.groupings[name].labels, name=name))

    def gap(self, criterion: str = "demographic_parity", attribute: str | None = None) -> Estimate:
        """The largest difference between two groups, in the criterion's worst rate and class."""
        return disparities.gap(*self._shares(criterion, attribute))

    def ratio(
        self, criterion: str = "demographic_parity", attribute: str | None = None
    ) -> Estimate:
        """The lowest group's rate over the highest's, in the criterion's worst rate and class."""
        return disparities.ratio(*self._shares(criterion, attribute))

    def verdict(
        self,
        criterion: str = "demographic_parity",
        max_gap: float = 0.05,
        attribute: str | None = None,
    ) -> Verdict:
        """Whether the gap is shown to be within `max_gap`, shown to be beyond it, or neither."""
        return judge(
            *self._shares(criterion, attribute),
            self.groupings[self._name(attribute)].labels,
            max_gap=max_gap,
            rows=len(self.subjects),
            one_class=self.one_class,
        )

    def average_false_positive_rate(self, attribute: str | None = None) -> Estimate:
        """Diff-Fair's figure: the plain mean over groups and, with more than two, over classes."""
        shares, _ = self._shares("false_positive_rate", attribute)
        return shares.mean()

    def columns(self, criterion: str) -> list[int]:
        """Where the criterion's rates stand among `rates`."""
        used = rates_of(criterion, len(self.classes), self.predictions.positive)
        return [self.rates.names.index(name) for name in used.names]

    def _shares(self, criterion: str, attribute: str | None) -> tuple[Shares, list[Shares]]:
        """The grouping's rates and, for the intersection, those of each attribute."""
        name, columns = self._name(attribute), self.columns(criterion)
        shares = {key: table.shares[:, columns] for key, table in self.tables.items()}
        own = shares.pop(name)
        return own, list(shares.values()) if name == self._name(None) else []

    def _name(self, attribute: str | None) -> str:
        if attribute is None:
            return list(self.groupings)[-1]
        if str(attribute) not in self.groupings:
            raise InputError(f"No attribute {attribute!r}. Choose from {list(self.groupings)}.")
        return str(attribute)
