"""`fairrep run`, which is also what `kedro run` calls in this project."""

import click

from fairrep.cli.console import configure_kedro_logging, short_errors
from fairrep.errors import InputError


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def run(context: click.Context, arguments: tuple[str, ...]) -> None:
    """Run a pipeline on a published data set, with Kedro's options."""
    configure_kedro_logging()
    from kedro.framework.cli.project import run as kedro_run
    from kedro.framework.project import configure_project
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    with short_errors():
        configure_project("fairrep")
        try:
            parsed = kedro_run.make_context("run", list(arguments), parent=context.parent)
        except (OmegaConfBaseException, YAMLError) as error:
            raise InputError(f"Cannot read the options: {str(error).splitlines()[0]}") from None
        with parsed:
            kedro_run.invoke(parsed)
