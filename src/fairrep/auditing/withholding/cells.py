"""An audit's counts as sums over the cells of its group x label x prediction table.

A rate with its interval gives away both its numerator and its denominator, so it is a pair of such
sums. Empty cells are taken to be known, and left out.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fairrep.auditing.audits import Audit
from fairrep.auditing.withholding.pooling import is_small
from fairrep.auditing.withholding.subtraction import Sum
from fairrep.data.limits import MIN_SUBJECTS

OVERALL = None  # the key of the table whose one group is everybody


class Cells:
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
        self.members: dict[str | None, list[np.ndarray]] = {OVERALL: [np.arange(len(example))]}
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
