from kedro.pipeline import Node, Pipeline

from fairrep.pipelines.ingest.nodes import build_cohort, split_cohort


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(build_cohort, ["raw", "params:cohort"], "cohort", name="build_cohort"),
            Node(
                split_cohort,
                ["cohort", "params:split", "params:report", "params:seed"],
                ["train", "test"],
                name="split_cohort",
            ),
        ]
    )
