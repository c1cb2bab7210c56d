"""Columns that name a row or a person, and say nothing about them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.tables.categories import tidy
from fairrep.data.tables.cells import Cells

_MANY_VALUES = 20
_ID = r"id|uuid|guid|key|mrn|ssn|nbr"
_SERIAL = r"no|nr|num|number|ref|index|row|rownames"
_PERSON = "patient|subject|person|customer|client|member|user|applicant|borrower|employee|student"


def named_as_id(name: str) -> bool:
    """Whether the name says that the values are codes, even if they are written as numbers."""
    return names_a_person(name) or bool(re.fullmatch(rf"(.* )?({_ID})|id .*", _words(name)))


def names_a_person(name: str) -> bool:
    return bool(re.fullmatch(rf"({_PERSON}) ?({_ID}|no|number)|mrn|ssn", _words(name)))


def why_useless(column: pd.Series) -> str | None:
    """The reason to leave a typed column out of the features, if there is one."""
    if column.dtype == "category":
        return _why_useless_category(column)
    values = column.dropna().to_numpy()
    if not len(values) or (len(values) == len(column) and values.min() == values.max()):
        return "the same in every row"
    if column.dtype.kind == "f" and len(values) > _MANY_VALUES and (values % 1 == 0).all():
        distinct = len(pd.unique(values))
        serial = distinct > np.ptp(values) / 2
        long = values.min() >= 1e7 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}")
        named = re.fullmatch(rf"(.* )?({_SERIAL})", _words(str(column.name)))
        if distinct > 0.95 * len(values) and (serial or long or named):
            return "an identifier"
    return None


def find_subjects(cells: pd.DataFrame, stated: str | None, free: Iterable[str]) -> pd.Series | None:
    """The ids in the `stated` column, or else in one such as patient_id whose values recur."""
    if stated is not None:
        ids = Cells.of(cells[stated])
        ids.refuse(ids.missing, "no subject id. Fill it in, or remove the row.")
        return tidy(ids).astype("str")
    for name in filter(names_a_person, free):
        ids = Cells.of(cells[name])
        subjects = tidy(ids).astype("str").mask(ids.missing[ids.codes])
        if subjects.nunique() > _MANY_VALUES and subjects.dropna().duplicated().any():
            # A row without an id is a person of its own. Real ids never start with a space.
            return subjects.fillna(" " + cells.index.to_series().astype("str"))
    return None


def _why_useless_category(column: pd.Series) -> str | None:
    counts = column.value_counts()
    if len(counts) + column.hasnans < 2:
        return "the same in every row"
    if len(counts) <= _MANY_VALUES:
        return None
    words = counts.index.astype("str").str.count(" ").to_numpy() + 1
    if words.mean() >= 4 and (counts == 1).mean() > 0.5:
        return "free text"
    shared = counts[counts >= MIN_SUBJECTS].sum() / counts.sum()
    if names_a_person(str(column.name)) or len(counts) > counts.sum() / 2 or shared < 0.05:
        return "an identifier, or text that few rows share"
    return None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
