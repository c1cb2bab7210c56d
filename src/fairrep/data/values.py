"""One spelling for each category, however a file or a dtype happened to store it."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

Kind = Literal["number", "date", "category"]

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def spelling(value: Any) -> str:
    """A value as text: `2`, `2.0` and `" 2.0"` are all `"2"`."""
    text = str(value).strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def categorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's code and the spelling of each code, in the values' order. A blank is -1."""
    codes, values = pd.factorize(column)
    texts = [spelling(value) for value in values]
    names = sorted(set(texts) - {""}, key=_natural_order)
    position = {name: code for code, name in enumerate(names)}
    recode = np.array([*(position.get(text, -1) for text in texts), -1])
    return recode[codes], names


def _natural_order(text: str) -> tuple[float, bool, str]:
    """Text that starts with a number goes by that number: under 7, then 7-14, then 14+."""
    number = re.match(r"(under )?(-?\d+(\.\d+)?)", text)
    return (float(number[2]) if number else np.inf, not text.startswith("under "), text)


class Positions:
    """Finds a name among others: by its exact spelling and, failing that, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        exact = {name: position for position, name in enumerate(names)}
        self._known = {name.casefold(): position for name, position in exact.items()} | exact

    def of(self, name: str) -> int:
        """Its position, or -1."""
        return self._known.get(name, self._known.get(name.casefold(), -1))


def some_of(names: list[str]) -> str:
    """The first ten, for a message."""
    return ", ".join(map(repr, names[:10])) + (" and more" if names[10:] else "")
