"""`fairrep ui`."""

import os
import sys

import click

from fairrep.cli.console import short_errors
from fairrep.errors import InputError
from fairrep.pipelines.project import project_folder


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
@short_errors()
def ui(port: int) -> None:
    """Show this folder's runs in MLflow, to this machine only."""
    from fairrep.tracking.store import ARTIFACTS, DATABASE, chosen_uri, sqlite_uri

    project, store = project_folder(), chosen_uri()
    if store and store.startswith(("http:", "https:", "databricks")):
        raise InputError("Runs go to the server in MLFLOW_TRACKING_URI. Open that in a browser.")
    if not store and not (project / DATABASE).exists():
        raise InputError(f"No runs in {project} yet. Start with `fairrep fit` or `fairrep run`.")
    options = {
        "--backend-store-uri": store or sqlite_uri(project / DATABASE),
        "--default-artifact-root": (project / ARTIFACTS).as_uri(),
        "--host": "127.0.0.1",
        "--port": str(port),
        "--workers": "1",
    }
    # MLflow's job workers, which nothing here uses, take gigabytes and half a minute to start.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.environ.setdefault("MLFLOW_ENABLE_AI_GATEWAY", "false")
    click.echo(f"MLflow is starting at http://127.0.0.1:{port}. Stop it with Ctrl-C.")
    click.echo('To see the runs, choose "Model training" at the top left, then an experiment.')
    arguments = [f"{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "mlflow", "server", "--no-serve-artifacts", *arguments]
    os.execv(sys.executable, command)
