"""`fairrep fit`."""

import json
from pathlib import Path
from typing import Any

import click

from fairrep.cli import options
from fairrep.cli.console import (
    configure_kedro_logging,
    gate,
    output_folder,
    refuse_gate_without_budget,
    short_errors,
)


@click.command()
@options.table
@options.roles
@click.option(
    "--out",
    metavar="FOLDER",
    type=options.UserPath(file_okay=False),
    required=True,
    help="Where model/, report.html and metrics.json go.",
)
@options.overwrite
@click.option(
    "--method", type=click.Choice(["difffair", "pfa"]), default="difffair", show_default=True
)
@options.image_column
@options.columns("--drop", "Columns to leave out.")
@options.columns("--keep", "Columns to use, though they look like ids or like the label.")
@click.option("--split-by-time", metavar="COL", help="Test on the latest rows by this column.")
@click.option(
    "--group-use",
    type=click.Choice(["inferred", "observed", "training_only"]),
    default="inferred",
    show_default=True,
    help="How groups enter a decision.",
)
@click.option("--epochs", type=click.IntRange(1), help="By default, chosen from the table's size.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@options.budget
@options.notation
@short_errors()
def fit(
    table: Path,
    out: Path,
    overwrite: bool,
    method: str,
    sheet: str | None,
    reference_group: str | None,
    check: bool,
    seed: int,
    **settings: Any,
) -> None:
    """Train a fair model on TABLE, and report on it."""
    model = {key: settings.pop(key) for key in ("constraint", "max_gap", "group_use", "epochs")}
    refuse_gate_without_budget(check, model["constraint"])
    configure_kedro_logging()
    from fairrep.pipelines.own_table import fit_table

    parameters = {
        "seed": seed,
        "experiment": table.stem,
        "cohort": {"source": "table", **settings},
        "model": model,
        "report": {"reference_group": reference_group},
    }
    with output_folder(out):
        fit_table(table, out, method, parameters, sheet=sheet, overwrite=overwrite)
    metrics = json.loads((out / "metrics.json").read_text(encoding="utf-8"))
    click.echo(f"Model: {out / 'model'}")
    for note in metrics["data"]["notes"]:
        click.echo(note)
    for name, reason in metrics["data"]["left_out"].items():
        click.echo(f"Left out {name!r}: {reason}")
    gate(check, metrics["verdict"])
