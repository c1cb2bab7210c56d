"""The pipelines that `kedro run` offers. Each starts from the raw files."""

from kedro.pipeline import Pipeline

from fairrep.pipelines.experimenting import EXPERIMENTS
from fairrep.pipelines.experimenting import pipeline as experimenting
from fairrep.pipelines.ingest import pipeline as ingestion
from fairrep.pipelines.modelling import pipeline as modelling


def register_pipelines() -> dict[str, Pipeline]:
    ingest = ingestion.create_pipeline()
    before = ingest + modelling.create_pipeline("plain")
    difffair = before + modelling.create_pipeline("difffair")
    pfa = before + modelling.create_pipeline("pfa")
    main = {"__default__": difffair + pfa, "ingest": ingest, "difffair": difffair, "pfa": pfa}
    return main | {name: ingest + experimenting.create_pipeline(name) for name in EXPERIMENTS}
