"""Finished trials on disk, each under a digest of everything that decided its result."""

import ast
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import fairrep
from fairrep.files import write_text

_SOURCE = Path(fairrep.__file__).parents[1]
_LIBRARIES = ("numpy", "pandas", "torch", "scikit-learn", "catboost")


@dataclass(frozen=True)
class TrialStore:
    folder: Path

    def load(self, key: str) -> dict[str, Any] | None:
        try:
            return json.loads((self.folder / f"{key}.json").read_text(encoding="utf-8"))
        except (FileNotFoundError, ValueError):  # a damaged trial is simply run again
            return None

    def save(self, key: str, found: dict[str, Any]) -> None:
        write_text(self.folder / f"{key}.json", json.dumps(found))


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=asdict)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def code_digest(*modules: str) -> str:
    """Changes with the modules, with all of fairrep that they import, and with the libraries."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        stem = _SOURCE.joinpath(*name.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_text(encoding="utf-8")
            waiting += _imports(sources[name])
    return digest(sources, [version(library) for library in _LIBRARIES])


def _imports(source: str) -> Iterator[str]:
    """Imports at the top of a module. Those inside functions pick among methods, or are types."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("fairrep."):
            yield str(node.module)
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
