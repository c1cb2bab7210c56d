"""Where a number column's piecewise-linear encoding bends."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fairrep.data.limits import MIN_SUBJECTS

_ROWS_PER_BIN = 2_000
_MAX_BINS = 8
_MAX_LEAVES = 32
# The log-likelihood that a split must gain. The best of many splits of noise gains about 5.
_SIGNIFICANT_GAIN = 8.0


def find_knots(values: np.ndarray, labels: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Sorted knots at quantiles, and on both sides of each step that a tree finds in the label.

    The outer knots have `MIN_SUBJECTS` people at or beyond them, and a value that fewer people
    share is rounded, so that no knot is one person's own. Fewer than two knots: nothing to encode.
    """
    order = np.argsort(values)
    values, labels, subjects = values[order], labels[order], subjects[order]
    low, high = (
        _past_the_first_few(values, subjects),
        _past_the_first_few(values[::-1], subjects[::-1]),
    )
    if not low < high:
        return np.empty(0)
    n_bins = int(np.clip(len(values) // _ROWS_PER_BIN, 1, _MAX_BINS))
    quantiles = values[np.arange(1, n_bins) * len(values) // n_bins]
    inner = np.concatenate([quantiles, _steps(values.clip(low, high), labels)])

    unit = 10.0 ** np.floor(np.log10((high - low) / 1000))

    def blurred(knot: float, rounding: np.ufunc) -> float:
        start = values.searchsorted(knot)
        shared = _past_the_first_few(values[start:], subjects[start:]) == knot
        return knot if shared else rounding(knot / unit) * unit

    low, high = blurred(low, np.ceil), blurred(high, np.floor)
    inner = np.clip([blurred(knot, np.rint) for knot in inner], low, high)
    return np.unique([low, *inner, high])


def _past_the_first_few(values: np.ndarray, subjects: np.ndarray) -> float:
    """The value at which the `MIN_SUBJECTS`-th person appears."""
    seen = set()
    for value, subject in zip(values, subjects, strict=True):
        seen.add(subject)
        if len(seen) == MIN_SUBJECTS:
            return float(value)
    return np.nan


def _steps(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The `values` beside each split of a one-column tree, unless a straight line does as well."""
    # The tree works in float32, which would merge large neighbouring values, so it gets ranks.
    distinct, ranks = np.unique(values, return_inverse=True)
    degrees_of_freedom = max(int(labels.max()), 1)
    gain = _SIGNIFICANT_GAIN + 1.5 * (degrees_of_freedom - 1)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=_MAX_LEAVES,
        min_samples_leaf=MIN_SUBJECTS,
        min_impurity_decrease=gain / (np.log(2) * len(values)),
        random_state=0,
    )
    nodes = tree.fit(ranks[:, None], labels).tree_
    splits = nodes.feature == 0
    if splits.any() and len(distinct) > 2:
        tree_loss = np.log(2) * nodes.impurity[~splits] @ nodes.n_node_samples[~splits]
        if _line_loss(values, labels) - tree_loss > gain + degrees_of_freedom * splits.sum():
            below = nodes.threshold[splits].astype(int)
            return distinct[np.concatenate([below, below + 1])]
    return np.empty(0)


def _line_loss(values: np.ndarray, labels: np.ndarray) -> float:
    scores = ((values - values.mean()) / values.std())[:, None]
    line = LogisticRegression(C=100, tol=1e-3).fit(scores, labels)
    likelihoods = line.predict_proba(scores)[
        np.arange(len(labels)), line.classes_.searchsorted(labels)
    ]
    return -np.log(likelihoods + 1e-12).sum()
