"""Which of an audit's counts and rates may be shown, across all of its tables at once.

A rate with its interval gives away both its numerator and its denominator, so each is a pair of
sums over the cells of the group x label x prediction table. Empty cells are taken to be known.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fairrep.auditing.audits import Audit
from fairrep.auditing.withholding.pooling import is_small, pool_rare_values
from fairrep.auditing.withholding.subtraction import Sum, safe_to_show
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.values import categorize

MAX_LISTED_CLASSES = 12
# Where there are small counts, each table shows about this many figures at most, to bound the time.
_MAX_FIGURES = 3000
_OVERALL = None  # the key of the table whose one group is everybody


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

    Sizes and label counts come before anything that depends on the model, so that the reports of
    several models on the same people agree about them, and cannot be played against each other.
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
    cells = _Cells(audit, classes, listed)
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
        for g in ([0] if name is _OVERALL else np.argsort(-audit.tables[name].rows, kind="stable"))
    ]
    secrets = cells.secrets()
    most = _MAX_FIGURES // (len(classes) + len(listed)) if secrets else len(groups)
    leading = [
        group for _, table in groupby(groups, itemgetter(0)) for group in islice(table, most)
    ]
    first = [j for j in audit.columns(criterion) if j in listed]
    queue: list[tuple[str, str | None, int, int]] = [("size", *group, 0) for group in groups]
    queue += [("label", *group, k) for group in leading for k in classes]
    queue += [("rate", _OVERALL, 0, audit.columns("error_rate")[0])]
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
    return Disclosure(audit, listed, shown[_OVERALL], tables)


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


class _Cells:
    """The table's occupied cells, and the kinds of count that add some of them up."""

    def __init__(self, audit: Audit, classes: list[int], listed: list[int]) -> None:
        rows, n_classes = audit.predictions, len(audit.classes)
        finest = list(audit.groupings.values())[-1].codes
        # No figure tells unlisted classes apart, except by whether the prediction was right.
        merged = np.where(np.isin(np.arange(n_classes), classes), np.arange(n_classes), n_classes)
        parts = finest, merged[rows.labels], merged[rows.decisions], rows.labels == rows.decisions
        keys = np.ravel_multi_index(parts, (finest.max() + 1, n_classes + 1, n_classes + 1, 2))
        _, example, cell = np.unique(keys, return_index=True, return_inverse=True)
        self.rows = np.bincount(cell)
        labels, decisions = rows.labels[example], rows.decisions[example]
        self.members: dict[str | None, list[np.ndarray]] = {_OVERALL: [np.arange(len(example))]}
        for name, grouping in audit.groupings.items():
            codes = grouping.codes[example]
            self.members[name] = [np.flatnonzero(codes == g) for g in range(len(grouping.labels))]

        # Each count is a mask of the cells, under its family and its class or rate.
        counts = {("size", 0): np.ones(len(example), dtype=bool)}
        counts |= {("label", k): labels == k for k in classes}
        for j in listed:
            kind, _ = audit.rates.names[j]
            condition = audit.rates.condition[labels, j] > 0
            event = audit.rates.event[labels, decisions, j] > 0
            counts[f"{kind} of", j], counts[f"{kind} with", j] = condition, event
            counts[f"{kind} without", j] = condition & ~event
        self.counts, self.kinds = counts, [kind for kind, _ in audit.rates.names]

        # Eleven people of a cell are enough to tell whether any sum of cells is small.
        pairs = pd.DataFrame({"cell": cell, "subject": audit.subjects}).drop_duplicates()
        pairs = pairs.groupby("cell").head(MIN_SUBJECTS)
        self.people = csr_array(
            (np.ones(len(pairs), dtype=np.float32), (pairs["cell"], pairs["subject"]))
        )

    def revealed(self, figure: str, name: str | None, group: int, column: int) -> list[Sum]:
        cells = self.members[name][group]
        families = [figure]
        if figure == "rate":
            families = [f"{self.kinds[column]} of", f"{self.kinds[column]} with"]
        return [cells[self.counts[family, column][cells]] for family in families]

    def secrets(self) -> list[Sum]:
        """Every small count, and every small total of small counts: 2 = 1 + 1 gives both away."""
        masks = np.array(list(self.counts.values()))
        families = pd.get_dummies([family for family, _ in self.counts]).to_numpy().T
        small_cells = is_small(self.people.sum(axis=1))
        totals = [masks & small_cells]
        for groups in self.members.values():
            small = np.zeros_like(masks)
            for cells in groups:
                small[:, cells] = masks[:, cells] & self._small(masks[:, cells], cells)[:, None]
            totals += [small, np.array([small[family].any(axis=0) for family in families])]
        found = [*np.flatnonzero(small_cells)[:, None], *self._small_sums(totals)]
        return list({cells.tobytes(): cells for cells in found}.values())

    def _small_sums(self, totals: list[np.ndarray]) -> Iterator[Sum]:
        for groups in self.members.values():
            for cells in groups:
                masks = np.concatenate([total[:, cells] for total in totals])
                yield from (cells[mask] for mask in masks[self._small(masks, cells)])

    def _small(self, masks: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """For each mask of these cells, whether it covers 1 to 10 people."""
        covered = csr_array(masks, dtype=np.float32) @ self.people[cells]
        return is_small(np.diff(covered.indptr))
