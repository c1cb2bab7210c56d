"""The `fairrep` command. Each command imports what it needs when it runs, so help is instant."""

import click

import fairrep
from fairrep.cli.audit import audit
from fairrep.cli.console import spare_the_collector
from fairrep.cli.fit import fit
from fairrep.cli.predict import predict
from fairrep.cli.run import run
from fairrep.cli.ui import ui


@click.group(
    commands=[fit, predict, audit, run, ui],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(fairrep.__version__, prog_name="fairrep")
def main() -> None:
    """Train classifiers that are fair across intersecting groups, and audit any model."""
    spare_the_collector()


# Kedro takes a project's own commands from this name, so `kedro run` has short errors too.
cli = click.Group("fairrep", commands=[run], callback=spare_the_collector)
