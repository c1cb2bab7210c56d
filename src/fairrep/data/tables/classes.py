"""A label's classes in the user's own values, and which of them is positive."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fairrep.data.labels import encode_labels
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.tables.categories import likeness, merge_alike, tidy
from fairrep.data.tables.cells import Cells
from fairrep.data.tables.kinds import FEW_VALUES
from fairrep.data.values import spelling
from fairrep.errors import InputError

# Pairs whose positive class, the second, needs no saying.
_EVIDENT = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]
_WHOLE = r"0|-?[1-9]\d{0,14}"


def read_classes(*columns: pd.Series) -> list[pd.Series]:
    """Columns that share their classes, spelt as in the first: as integers if all are, or text."""
    parts = [merge_alike(_without_markers(Cells.of(column))) for column in columns]
    names = [part.cat.categories for part in parts]
    if all(re.fullmatch(_WHOLE, name) for own in names for name in own):
        return [part.cat.rename_categories(int).astype("Int64") for part in parts]
    spelt = dict(zip(likeness(names[0]), names[0], strict=True))
    return [
        part.cat.rename_categories(list(map(spelt.get, likeness(own), own))).astype("str")
        for part, own in zip(parts, names, strict=True)
    ]


def check_classes(label: pd.Series) -> list[Any]:
    """The classes of a label that has no blanks, unless they look like measurements or slips."""
    codes, classes = encode_labels(label)
    fractions = pd.Series(classes).astype("str").str.fullmatch(r"-?\d*[.,]\d+")
    if len(classes) > FEW_VALUES and fractions.any():
        raise InputError(f"column {label.name!r} holds measurements. Cut them into classes first.")
    rare = np.bincount(codes) < MIN_SUBJECTS
    if rare.any() and (~rare).sum() == 2 and rare[codes].mean() < 0.05:
        row = label.index[rare[codes].argmax()] + 1
        raise InputError(
            f"column {label.name!r}, data row {row}: a rare value beside the classes "
            f"{classes[~rare].tolist()}. Correct it or leave it blank."
        )
    return classes.tolist()


def positive_class(classes: list[Any], stated: Any, name: str) -> Any:
    """The class that the user named, or the evident one. Only two classes have one."""
    if len(classes) > 2:
        if stated is not None:
            raise InputError(
                f"column {name!r} has {len(classes)} classes, and --positive applies only to two."
            )
        return None
    by_text = {spelling(value).casefold(): value for value in classes}
    if stated is not None:
        wanted = (
            tidy(Cells.of(pd.Series([str(stated)]))).astype("str").fillna("").iloc[0].casefold()
        )
        if wanted not in by_text:
            raise InputError(f"--positive {stated!r} is not a class of {name!r}: {classes}.")
        return by_text[wanted]
    for pair in _EVIDENT:
        if set(pair) == set(by_text):
            return by_text[pair[1]]
    raise InputError(f"column {name!r} has the classes {classes}. Name one with --positive.")


def _without_markers(cells: Cells) -> pd.Series:
    """NA is a class among words, but a blank among numbers or beside yes and no."""
    column = tidy(cells)
    markers = column[cells.marker[cells.codes]].unique().tolist()
    others = {name.casefold() for name in column.cat.categories.drop(markers)}
    if all(re.fullmatch(_WHOLE, name) for name in others):
        return column.cat.remove_categories([m for m in markers if m.casefold() != "none"])
    if any(others == set(pair) for pair in _EVIDENT):
        return column.cat.remove_categories(markers)
    return column
