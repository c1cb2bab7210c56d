"""What a finished run published."""

from dataclasses import dataclass
from pathlib import Path

from fairrep.pipelines.datasets import OutputDataset


@dataclass(frozen=True)
class Results:
    datasets: dict[str, OutputDataset]

    def by_method(self) -> dict[str, dict[str, OutputDataset]]:
        """Each method's model, metrics and report, or those of them that a partial run made."""
        methods: dict[str, dict[str, OutputDataset]] = {}
        for name, dataset in self.datasets.items():
            method, _, part = name.rpartition(".")
            if method:
                methods.setdefault(method, {})[part] = dataset
        return methods

    def summary(self) -> str:
        """The methods side by side and where their reports are, or else what was written."""
        from fairrep.report.experiments.markdown import markdown
        from fairrep.report.summary import comparison_table

        methods = self.by_method()
        metrics = [parts["metrics"].load() for parts in methods.values() if "metrics" in parts]
        models = [each for each in metrics if "experiment" not in each]
        tables = [comparison_table(models)] if models else []
        tables += [markdown(each) for each in metrics if "experiment" in each]
        lines = ["", "\n\n".join(tables), ""] if tables else self._cohort_notes()
        if tuned := self.datasets.get("tune.parameters"):
            lines.append(f"Train the winners: kedro run --config {_shortened(tuned.path)}")
        reports = [
            parts["report"]
            for name, parts in methods.items()
            if "report" in parts and name != "plain"
        ]
        if reports:
            return "\n".join([*lines, *(f"Report: {_shortened(one.path)}" for one in reports)])
        return "\n".join(
            [*lines, *(f"Wrote {_shortened(one.path)}" for one in self.datasets.values())]
        )

    def _cohort_notes(self) -> list[str]:
        if "cohort" not in self.datasets:
            return []
        provenance = self.datasets["cohort"].load().provenance
        return [provenance.name, *provenance.notes]


def _shortened(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
