from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node, Pipeline

from fairrep.pipelines.experimenting import nodes

# Each experiment's main node, and the rows that it may see.
_RUNNERS: dict[str, tuple[Callable[..., Any], list[str]]] = {
    "compare": (nodes.compare_methods, ["train", "test"]),
    "tune": (nodes.search_weights, ["train"]),
    "ablate": (nodes.ablate, ["train", "test"]),
    "robustness": (nodes.stress, ["train", "test"]),
}
_SHARED = ["params:trials", "params:model", "params:difffair", "params:pfa", "params:seed"]


def create_pipeline(experiment: str) -> Pipeline:
    runner, rows = _RUNNERS[experiment]
    metrics, report = f"{experiment}.metrics", f"{experiment}.report"
    steps = [
        Node(nodes.plan_trials, ["finished_trials", *_SHARED], "plan", name="plan_trials"),
        Node(runner, [*rows, "plan", f"params:{experiment}"], metrics, name=f"run_{experiment}"),
        Node(nodes.write_report, metrics, report, name=f"report_{experiment}"),
    ]
    if experiment == "tune":
        inputs = [metrics, "parameters"]
        steps.append(Node(nodes.tuned_run, inputs, "tune.parameters", name="keep_best_weights"))
    return Pipeline(steps)
