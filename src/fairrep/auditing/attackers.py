"""Learners that guess a row's group from a release.

Each is fitted on the rows `fit`, may stop on the rows `check`, and returns the probability of
each group for the rows `asked`. Groups are numbered from 0, and all of them occur in `fit`.
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

_MAX_CATEGORIES = 40
_MAX_COLUMNS = 1000
# Columns x groups that one boosting round may search. Beyond it, each samples its columns.
_BOOSTING_WIDTH = 160


@dataclass(frozen=True)
class Task:
    groups: np.ndarray  # for every row; -1 where the group has no row in `fit`
    fit: np.ndarray
    check: np.ndarray
    asked: np.ndarray
    seed: int

    @property
    def prior(self) -> np.ndarray:
        return np.bincount(self.groups[self.fit], minlength=self.groups.max() + 1) / len(self.fit)


def frequency_table(cells: np.ndarray, task: Task) -> np.ndarray:
    """Each group's share of the row's cell: the best attack there is on a few distinct values."""
    prior = task.prior
    counts = np.tile(prior, (cells.max() + 1, 1))  # one imagined row, so an unseen cell is neutral
    np.add.at(counts, (cells[task.fit], task.groups[task.fit]), 1)
    return (counts / counts.sum(axis=1, keepdims=True))[cells[task.asked]]


def catboost(x: np.ndarray, task: Task) -> np.ndarray:
    from catboost import CatBoostClassifier, Pool

    start = np.log(task.prior)

    def pool(rows: np.ndarray) -> Pool:
        return Pool(x[rows], task.groups[rows], baseline=np.tile(start, (len(rows), 1)))

    model = CatBoostClassifier(
        loss_function="MultiClass",
        iterations=int(np.clip(2000 // len(start), 20, 150)),
        learning_rate=0.25,
        depth=4,
        border_count=254 if x.shape[1] <= 8 else 32,
        rsm=float(np.clip(_BOOSTING_WIDTH / (x.shape[1] * len(start)), 0.1, 1)),
        bootstrap_type="No",
        early_stopping_rounds=10,
        random_seed=task.seed,
        allow_writing_files=False,
        logging_level="Silent",
    )
    model.fit(pool(task.fit), eval_set=pool(task.check))
    logits = model.predict(x[task.asked], prediction_type="RawFormulaVal") + start
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def neural_network(x: np.ndarray, task: Task) -> np.ndarray:
    from sklearn.neural_network import MLPClassifier

    x = _whitened(x, task.fit)
    model = MLPClassifier(
        (64,),
        alpha=0.05,
        learning_rate_init=5e-3,
        batch_size=int(np.clip(len(task.fit) // 20, 1, 256)),
        random_state=np.random.RandomState(task.seed),
    )
    inputs, targets, classes = x[task.fit], task.groups[task.fit], np.arange(len(task.prior))
    # scikit-learn's own early stopping would put one person's rows on both sides of its split.
    best, best_loss, waited = model, np.inf, 0
    for _ in range(60):
        model.partial_fit(inputs, targets, classes=classes)
        given = model.predict_proba(x[task.check])
        loss = -np.log(given[np.arange(len(given)), task.groups[task.check]] + 1e-9).mean()
        waited = 0 if loss < best_loss - 1e-3 else waited + 1
        if loss < best_loss:
            best, best_loss = deepcopy(model), loss
        if waited == 4:
            break
    return best.predict_proba(x[task.asked])


def nearest_neighbours(x: np.ndarray, task: Task) -> np.ndarray:
    from sklearn.neighbors import KNeighborsClassifier

    k = max(1, round(len(task.fit) ** 0.5 / 2))
    model = KNeighborsClassifier(k).fit(x[task.fit], task.groups[task.fit])
    return (k * model.predict_proba(x[task.asked]) + task.prior) / (k + 1)


LEARNERS = {
    "CatBoost": catboost,
    "neural network": neural_network,
    "nearest neighbours": nearest_neighbours,
}


def numbers_of(column: pd.Series) -> np.ndarray | None:
    """A column of numbers or dates as floats, with NaN for blanks. None for categories."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - column.min()).dt.total_seconds()
    if not pd.api.types.is_numeric_dtype(column):
        return None
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def encode(release: pd.DataFrame, task: Task) -> np.ndarray:
    """Standardised numbers and indicators, learned from the rows `fit`. Constants are dropped."""
    parts = []
    for _, column in release.items():
        values = numbers_of(column)
        if values is None:
            parts += _categories(pd.factorize(column, use_na_sentinel=False)[0], task)
            continue
        blank = np.isnan(values)
        known = values[task.fit][~blank[task.fit]]
        if known.size:
            scaled = (values - np.median(known)) / (known.std() or 1)
            parts.append(np.nan_to_num(scaled).clip(-1e3, 1e3).astype(np.float32))
        parts.append(blank)
    x = np.column_stack(parts).astype(np.float32, copy=False)
    x = x[:, np.ptp(x[task.fit], axis=0) > 0]
    if x.shape[1] <= _MAX_COLUMNS:
        return x
    from sklearn.feature_selection import f_classif

    relevance, _ = f_classif(x[task.fit], task.groups[task.fit])
    return x[:, np.argsort(-relevance)[:_MAX_COLUMNS]]


def _categories(codes: np.ndarray, task: Task) -> list[np.ndarray]:
    """Indicators of the commonest. With many, such as postcodes, also each one's mix of groups."""
    order = np.argsort(-np.bincount(codes[task.fit]), kind="stable")
    indicators = codes[:, None] == order[:_MAX_CATEGORIES]
    if len(order) <= _MAX_CATEGORIES:
        return [indicators]
    # A row's own group must stay out of its mix, or the learners would trust the mix blindly.
    mix = np.empty((len(codes), len(task.prior)), dtype=np.float32)
    mix[task.asked] = frequency_table(codes, task)
    for fold in np.array_split(task.fit, 5):
        others = replace(task, fit=np.setdiff1d(task.fit, fold), asked=fold)
        mix[fold] = frequency_table(codes, others)
    commonest = np.argsort(-task.prior)[:_MAX_CATEGORIES]
    return [indicators, mix[:, commonest] * 4]  # about the spread of a standardised number


def _whitened(x: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """Give faint directions the scale of strong ones: a leak can hide in either."""
    centred = x - x[fit].mean(axis=0)
    variance, directions = np.linalg.eigh(np.atleast_2d(np.cov(centred[fit].T)))
    kept = variance > 1e-10 * variance[-1]
    return (centred @ (directions[:, kept] / variance[kept] ** 0.5).astype(np.float32)).clip(-4, 4)
