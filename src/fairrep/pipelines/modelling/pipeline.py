from collections.abc import Callable
from typing import Any

from kedro.pipeline import Node, Pipeline

from fairrep.pipelines.modelling import nodes

# Each method's training node, and the parameters that only it reads.
TRAINERS: dict[str, tuple[Callable[..., Any], list[str]]] = {
    "plain": (nodes.train_plain, []),
    "difffair": (nodes.train_difffair, ["params:difffair"]),
    "pfa": (nodes.train_pfa, ["params:pfa"]),
}


def create_pipeline(method: str) -> Pipeline:
    trainer, own = TRAINERS[method]
    model, metrics, report = (f"{method}.{part}" for part in ("model", "metrics", "report"))
    settings = ["params:model", "params:report", "params:seed"]
    reference = [] if method == "plain" else ["plain.metrics"]
    shared = ["train", "params:cohort", "params:model"]
    steps = [
        Node(
            trainer,
            [*shared, *own, "params:seed", "params:checkpoint_dir"],
            model,
            name=f"train_{method}",
        ),
        Node(
            nodes.assess_model,
            [model, "train", "test", *settings, *reference],
            metrics,
            name=f"assess_{method}",
        ),
        Node(nodes.write_report, metrics, report, name=f"report_{method}"),
    ]
    return Pipeline(steps)
