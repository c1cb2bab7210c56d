"""Holding back a run's outputs, so that they take their places together or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kedro.pipeline import Pipeline

from fairrep.pipelines.datasets import OutputDataset
from fairrep.publishing import draft_of, publish, reserved


@contextmanager
def drafting(
    catalog: Any, names: list[str], pipeline: Pipeline
) -> Iterator[Callable[[], dict[str, OutputDataset]]]:
    """Make the pipeline's datasets write drafts. Yields a function to publish and return them.

    `names` are the catalog's entries in their written order. Those with one prefix form a chain.
    """
    used = {_prefix(name) for name in pipeline.datasets()}
    found = {name: catalog.get(name) for name in names if _prefix(name) in used}
    outputs = {name: one for name, one in found.items() if isinstance(one, OutputDataset)}
    chains: dict[str, list[Path]] = defaultdict(list)
    for name, dataset in outputs.items():
        chains[_prefix(name)].append(dataset.path)

    def publish_drafts() -> dict[str, OutputDataset]:
        made = {name: one for name, one in outputs.items() if draft_of(one.path).exists()}
        publish(list(chains.values()))
        return made

    with ExitStack() as stack:
        for chain in sorted(chains.values()):  # one order for every run, so none can deadlock
            stack.enter_context(reserved(chain))
        for name in sorted(pipeline.all_outputs() & outputs.keys()):
            outputs[name].check_replaceable()
            outputs[name].drafting = True
            stack.callback(setattr, outputs[name], "drafting", False)
        yield publish_drafts


def _prefix(name: str) -> str:
    return name.rpartition(".")[0]
