"""Where a command finds its configuration and leaves its runs."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def project_folder() -> Path:
    """The enclosing folder that has fairrep's `conf/`, or else the working directory."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if _has_conf(folder)), here)


def conf_folder(project: Path) -> Path:
    """The project's own `conf/`, or else the one that came with the package."""
    # A wheel carries it inside the package; an editable install has it beside src/.
    candidates = (project, _PACKAGE, _PACKAGE.parents[1])
    return next(folder for folder in candidates if _has_conf(folder)) / "conf"


def _has_conf(folder: Path) -> bool:
    """Another Kedro project's conf/ does not count."""
    catalog = folder / "conf" / "base" / "catalog.yml"
    return catalog.is_file() and b"fairrep.pipelines" in catalog.read_bytes()
