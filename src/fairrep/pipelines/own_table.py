"""The same pipelines, pointed at a user's table and a folder of their choice."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kedro.framework.context import KedroContext
from kedro.framework.project import configure_project

from fairrep.pipelines.session import Session
from fairrep.publishing import RUN_FILES


def fit_table(
    table: Path,
    out: Path,
    method: str,
    parameters: dict[str, Any],
    *,
    sheet: str | None = None,
    overwrite: bool = False,
) -> None:
    """Run `method`'s pipeline with `parameters` over the defaults, and write its files to `out`."""
    configure_project("fairrep")
    checkpoints = out.absolute() / ".checkpoints"  # where the same command will look again
    with TemporaryDirectory() as scratch, _LiteralSession.create(env="base") as session:
        assert isinstance(session, _LiteralSession)
        raw = {
            "type": "fairrep.pipelines.datasets.TableDataset",
            "path": str(table.absolute()),
            "sheet": sheet,
        }
        # No copy of the user's rows is left on disk, and the reference is kept in MLflow alone.
        in_memory = {"type": "MemoryDataset", "copy_mode": "assign"}
        session.parameters = parameters | {
            "cohort": parameters["cohort"] | {"image_cache": scratch},
            "checkpoint_dir": str(checkpoints),
        }
        session.catalog = {
            "raw": raw,
            **dict.fromkeys(("cohort", "train", "test"), in_memory),
            **_outputs("plain", Path(scratch), overwrite=True),
            **_outputs(method, out, overwrite=overwrite),
        }
        session.run(pipeline_names=[method])
    with suppress(OSError):
        checkpoints.rmdir()


def _outputs(method: str, folder: Path, *, overwrite: bool) -> dict[str, dict[str, Any]]:
    return {
        f"{method}.{part}": {
            "type": f"fairrep.pipelines.datasets.{part.title()}Dataset",
            "path": str(folder.absolute() / name),
            "overwrite": overwrite,
        }
        for part, name in RUN_FILES.items()
    }


class _LiteralSession(Session):
    """Takes values as they are. As runtime parameters, a column named `${x}` would be resolved."""

    parameters: dict[str, Any]
    catalog: dict[str, Any]

    def load_context(self) -> KedroContext:
        context = super().load_context()
        loader = context.config_loader
        defaults = loader["parameters"] | {"cohort": {}}
        loader["parameters"] = defaults | {
            key: defaults[key] | value if isinstance(value, dict) else value
            for key, value in self.parameters.items()
        }
        loader["catalog"] = self.catalog
        return context
