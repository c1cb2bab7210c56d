"""Labels, predictions and scores, brought to one numbering of the classes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairrep.data.inputs import as_column, as_frame
from fairrep.data.labels import distinct_classes
from fairrep.data.limits import MAX_CLASSES
from fairrep.data.values import categorize, spelling
from fairrep.errors import InputError

_FRACTION = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?|-?\d+e-\d+")


@dataclass(frozen=True)
class Predictions:
    """Each row's true and predicted class, as indexes into `classes`."""

    labels: np.ndarray
    decisions: np.ndarray
    classes: tuple[Any, ...]
    positive: int
    scores: np.ndarray | None  # [row, class]


def read_predictions(
    y_true: Any, y_pred: Any, scores: Any = None, positive: Any = None, classes: Any = None
) -> Predictions:
    truth, guess = as_column(y_true, "y_true"), as_column(y_pred, "y_pred")
    if truth.empty:
        raise InputError("There are no rows to audit.")
    label_codes, label_values = distinct_classes(truth)
    guess_codes, guess_values = distinct_classes(guess)
    known = {_key(value): value for value in ([] if classes is None else list(classes))}
    labelled = {_key(value): value for value in label_values.tolist()} | known
    guessed = {_key(value): value for value in guess_values.tolist()}
    _check_comparable(set(labelled), set(guessed), truth.name, guess.name)
    found = guessed | labelled
    ordered = [*known.values(), *_sorted([found[key] for key in found if key not in known])]
    index = {_key(value): position for position, value in enumerate(ordered)}
    if positive is not None and _key(positive) not in index:
        raise InputError(f"The positive class {positive!r} is not a value of {truth.name!r}.")
    chosen = len(known or index) - 1 if positive is None else index[_key(positive)]
    if scores is not None:
        scores = for_every_class(_score_table(scores, list(known or index), chosen), len(index))
    return Predictions(
        np.array([index[_key(value)] for value in label_values])[label_codes],
        np.array([index[_key(value)] for value in guess_values])[guess_codes],
        tuple(ordered),
        chosen,
        scores,
    )


def for_every_class(scores: np.ndarray, n_classes: int) -> np.ndarray:
    """Add scores of zero for classes that the model never met, which come after its own."""
    return np.pad(scores, [(0, 0), (0, n_classes - scores.shape[1])])


def _key(value: Any) -> str:
    """The same text for values that differ only in type: 1, 1.0, "1" and True."""
    text = spelling(value)
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def _check_comparable(labelled: set[str], guessed: set[str], label: Any, prediction: Any) -> None:
    strange = guessed - labelled
    if any(_FRACTION.fullmatch(key) for key in strange):
        raise InputError(
            f"{prediction!r} looks like scores, not classes of {label!r}. Turn them into "
            "decisions first, with the threshold that you use."
        )
    # Beside two classes, a third that takes the place of one of them is another spelling of it.
    replaced = len(labelled) == 2 and strange and labelled - guessed
    recased = {key.casefold() for key in strange} & {key.casefold() for key in labelled}
    if strange == guessed or replaced or recased:
        raise InputError(
            f"{prediction!r} and {label!r} do not share their classes. Spell each class the same "
            "way in both."
        )
    if len(labelled | guessed) > MAX_CLASSES:
        raise InputError(f"{label!r} and {prediction!r} hold over {MAX_CLASSES} classes in all.")


def _sorted(values: list[Any]) -> list[Any]:
    """In scikit-learn's order, which is that of the columns of its `predict_proba`."""
    if len({isinstance(value, str) for value in values}) <= 1:
        return sorted(values)
    ranks, _ = categorize(pd.Series([_key(value) for value in values]))
    return [values[position] for position in np.argsort(ranks)]


def _score_table(scores: Any, keys: list[str], positive: int) -> np.ndarray:
    frame = as_frame(scores, "scores")
    named = [_key(column) for column in frame.columns]
    unnamed = isinstance(getattr(scores, "columns", None), pd.RangeIndex)
    if sorted(named) == sorted(keys) and not unnamed:
        frame = frame.iloc[:, [named.index(key) for key in keys]]
    table = frame.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(table).all():
        raise InputError("The scores must be finite numbers, with no blanks.")
    if table.shape[1] == 1 and len(keys) == 2:
        return np.hstack([1 - table, table] if positive else [table, 1 - table])
    if table.shape[1] != len(keys):
        raise InputError(
            f"The scores have {table.shape[1]} columns for {len(keys)} classes. Give one for "
            "each class or, with two classes, the positive one's alone."
        )
    return table
