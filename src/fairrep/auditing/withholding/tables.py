"""Which of an audit's counts and rates may be shown, across all of its tables at once."""

from dataclasses import dataclass, replace
from itertools import compress, groupby, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from fairrep.auditing.audits import Audit
from fairrep.auditing.withholding.cells import OVERALL, Cells
from fairrep.auditing.withholding.pooling import pool_rare_values
from fairrep.auditing.withholding.subtraction import safe_to_show
from fairrep.data.values import categorize

MAX_LISTED_CLASSES = 12
# Where there are small counts, each table shows about this many figures at most, to bound the time.
_MAX_FIGURES = 3000

_Figure = tuple[str, str | None, int, int]  # its kind, table and group, and its class or rate


@dataclass(frozen=True)
class Shown:
    """For one grouping, whether each figure may be shown."""

    sizes: np.ndarray  # [group]
    labels: np.ndarray  # [group, class]: how many truly belong to the class
    rates: np.ndarray  # [group, rate]


@dataclass(frozen=True)
class Disclosure:
    audit: Audit  # with rare protected values pooled
    listed: list[int]  # the rates that tables hold
    overall: Shown
    tables: dict[str, Shown]


def disclose(exact: Audit, criterion: str, *, other_rates: bool = True) -> Disclosure:
    """Show as much as is safe: sizes first, then accuracy, the criterion's rates, and the rest.

    Sizes and label counts are first checked without regard to the model, so that reports of several
    models on the same people do not each show a different half of a subtraction.
    """
    audit = Audit(
        exact.predictions, pool_rare_values(exact.groupings, exact.subjects), exact.subjects
    )
    classes = _listed_classes(audit, criterion)
    names = audit.rates.names
    rank, _ = categorize(pd.Series(audit.classes))
    listed = [
        names.index((kind, k))
        for kind in dict.fromkeys(kind for kind, _ in names)
        for k in [None, *sorted(classes, key=lambda k: rank[k])]
        if (kind, k) in names
    ]
    cells = Cells(audit, classes, listed)
    shown = {
        name: Shown(
            np.zeros(len(groups), dtype=bool),
            np.zeros((len(groups), len(audit.classes)), dtype=bool),
            np.zeros((len(groups), len(names)), dtype=bool),
        )
        for name, groups in cells.members.items()
    }
    # Everybody, then attributes, then intersections. In each, the larger groups keep their figures.
    groups = [
        (name, int(g))
        for name in shown
        for g in ([0] if name is OVERALL else np.argsort(-audit.tables[name].rows, kind="stable"))
    ]
    secrets = cells.secrets()
    most = _MAX_FIGURES // (len(classes) + len(listed)) if secrets else len(groups)
    leading = [
        group for _, table in groupby(groups, itemgetter(0)) for group in islice(table, most)
    ]
    first = [j for j in audit.columns(criterion) if j in listed]
    queue: list[_Figure] = [("size", *group, 0) for group in groups]
    queue += [("label", *group, k) for group in leading for k in classes]
    if secrets:
        queue = _safe_whatever_the_model(audit, classes, queue)
    queue += [("rate", OVERALL, 0, audit.columns("error_rate")[0])]
    # Everybody's rates appear in no table, so they yield to the groups' that do.
    queue += [("rate", *group, j) for group in [*leading[1:], leading[0]] for j in first]
    if other_rates:
        queue += [("rate", *group, j) for group in leading for j in listed if j not in first]
    answers = safe_to_show((cells.revealed(*item) for item in queue), secrets, cells.rows)
    for (kind, name, g, column), safe in zip(queue, answers, strict=True):
        table = shown[name]
        if kind == "size":
            table.sizes[g] = safe
        else:
            (table.labels if kind == "label" else table.rates)[g, column] = safe & table.sizes[g]
    tables = {name: shown[name] for name in audit.groupings}
    return Disclosure(audit, listed, shown[OVERALL], tables)


def _safe_whatever_the_model(
    audit: Audit, classes: list[int], queue: list[_Figure]
) -> list[_Figure]:
    """The sizes and label counts that are safe in the table of groups by label alone."""
    truth = replace(audit.predictions, decisions=audit.predictions.labels)
    cells = Cells(Audit(truth, audit.groupings, audit.subjects), classes, [])
    answers = safe_to_show((cells.revealed(*item) for item in queue), cells.secrets(), cells.rows)
    return list(compress(queue, answers))


def _listed_classes(audit: Audit, criterion: str) -> list[int]:
    """The commonest classes, and that with the widest gap."""
    sizes = np.bincount(audit.predictions.labels, minlength=len(audit.classes))
    order = np.argsort(-sizes, kind="stable").tolist()
    if len(order) <= MAX_LISTED_CLASSES:
        return order
    columns = audit.columns(criterion)
    values = list(audit.tables.values())[-1].shares.value[:, columns]
    widths = np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values))
    _, worst = audit.rates.names[columns[widths.argmax()]]
    leading = order[: MAX_LISTED_CLASSES - 1]
    return order[:MAX_LISTED_CLASSES] if worst is None or worst in leading else [*leading, worst]
