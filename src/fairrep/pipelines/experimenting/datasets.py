"""The experiments' own dataset types."""

from pathlib import Path
from typing import Any

import yaml

from fairrep.experiments.trials.store import TrialStore
from fairrep.pipelines.datasets import OutputDataset, PathDataset


class TrialsDataset(PathDataset):
    """A folder of finished trials. They are written one by one, so that they outlive a kill."""

    def load(self) -> TrialStore:
        return TrialStore(self.path)


class RunOptionsDataset(OutputDataset):
    """The YAML file that `kedro run --config` takes, for the environment that made it."""

    def __init__(self, path: str, environment: str, metadata: dict[str, Any] | None = None) -> None:
        super().__init__(path, metadata=metadata)
        self._environment = environment

    def _read(self, path: Path) -> dict[str, Any]:
        return yaml.safe_load(path.read_text(encoding="utf-8"))["run"]

    def _write(self, path: Path, data: dict[str, Any]) -> None:
        options = {"run": {"env": self._environment} | data}
        path.write_text(yaml.safe_dump(options, sort_keys=False), encoding="utf-8")
