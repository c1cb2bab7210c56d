"""Column names as people type them."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from fairrep.data.values import some_of
from fairrep.errors import InputError

_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")


def resolve(columns: Iterable[str], names: Iterable[str], file: str | Path) -> list[str]:
    """The file's own spelling of each name, whatever its letter case, spaces or underscores."""
    alike = defaultdict(list)
    for column in columns:
        alike[_folded(column)].append(column)
    found, missing = [], []
    for name in names:
        matches = alike.get(_folded(name), [])
        if len(matches) > 1 and name.strip() not in matches:
            raise InputError(f"{file}: {name!r} could mean any of {matches}. Spell it exactly.")
        if matches:
            found.append(name.strip() if len(matches) > 1 else matches[0])
        else:
            missing.append(name)
    if missing:
        # No list of all the columns: in a file without a header, they would be a person's row.
        close = difflib.get_close_matches(_folded(missing[0]), alike, n=1, cutoff=0.7)
        hint = f"Did you mean {alike[close[0]][0]!r}?" if close else "Check the file's header row."
        raise InputError(f"{file} has no column {some_of(missing)}. {hint}")
    return found


def header_names(header: Iterable[str], file: str | Path) -> list[str]:
    """A header's cells as unique names. A blank one is named as pandas names it."""
    names = [cell.strip() or f"Unnamed: {place}" for place, cell in enumerate(header)]
    first: dict[str, int] = {}
    for place, name in enumerate(names, start=1):
        if first.setdefault(name, place) != place:
            raise InputError(
                f"{file}: columns {first[name]} and {place} have the same name. Rename or remove "
                "one, and check that the table has one header row."
            )
    return names


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
