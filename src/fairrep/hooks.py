"""What happens around a run: its files are published together, summarised, and recorded."""

import logging
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, cast

from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from fairrep.pipelines.config import ConfigLoader
from fairrep.pipelines.drafts import drafting
from fairrep.pipelines.experimenting import EXPERIMENTS
from fairrep.pipelines.modelling.pipeline import TRAINERS
from fairrep.pipelines.results import Results
from fairrep.tracking.errors import TrackingFailed

if TYPE_CHECKING:
    from fairrep.tracking.runs import Recorder

logger = logging.getLogger(__name__)


class RunHooks:
    """Keeps nothing from single nodes, so that it also works when they run in other processes."""

    def __init__(self) -> None:
        self._reservation = ExitStack()
        self._unfinished: list[str] = []  # the MLflow runs that a failure would have to record

    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        self._context = context

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: Any
    ) -> None:
        entries = list(self._context.config_loader["catalog"])
        with ExitStack() as stack:
            self._publish = stack.enter_context(drafting(catalog, entries, pipeline))
            self._recorder = self._new_recorder(run_params)
            self._recorder.check()
            self._reservation = stack.pop_all()
        prefixes = {name.partition(".")[0] for name in pipeline.all_outputs()}
        self._unfinished = [n for n in (*TRAINERS, *EXPERIMENTS) if n in prefixes] or ["ingest"]

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        logger.info("Running %s", node.name)

    @hook_impl
    def after_pipeline_run(self) -> None:
        with self._reservation:
            try:
                results = Results(self._publish())
            except OSError as error:
                self.on_pipeline_error(error)
                raise
            # The files come first: if MLflow fails now, the training is not lost.
            self._unfinished = []
            print(results.summary(), flush=True)
            self._recorder.record(results)

    @hook_impl
    def on_pipeline_error(self, error: BaseException) -> None:
        unfinished, self._unfinished = self._unfinished, []
        self._reservation.close()
        # A disk that is full for the run is full for MLflow. The first error is the one to show.
        with suppress(TrackingFailed, OSError):
            for name in unfinished:
                self._recorder.record_failure(name, error)

    def _new_recorder(self, run_params: dict[str, Any]) -> "Recorder":
        from fairrep.tracking.runs import Recorder

        loader = cast(ConfigLoader, self._context.config_loader)
        parameters, environment = loader["parameters"], loader.environment
        tags = {
            "kedro.run_id": run_params["run_id"],
            "kedro.pipelines": ",".join(sorted(run_params["pipeline_names"] or ["__default__"])),
            "kedro.env": environment,
        }
        experiment = parameters["experiment"] or environment
        return Recorder(self._context.project_path, experiment, parameters, tags)
