"""Options that several commands share."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

# Repeated from the library, whose import would make help slow. A test keeps the two alike.
CRITERIA = (
    "demographic_parity",
    "equal_opportunity",
    "false_positive_rate",
    "equalized_odds",
    "error_rate",
)


class UserPath(click.Path):
    """A path in which `~` works even where the shell leaves it alone, as in --out=~/run."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if not str(value):
            self.fail("The path is empty.", param, ctx)
        return Path(str(super().convert(Path(value).expanduser(), param, ctx)))


def columns(name: str, help: str, *, required: bool = False) -> Callable[[Any], Any]:
    """An option that names columns, with commas between them or by being repeated."""
    return click.option(
        name, metavar="COLS", multiple=True, required=required, callback=_names, help=help
    )


def _names(_: Any, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    # Read as a CSV row, so that a name with a comma in it can be quoted.
    rows = csv.reader(values, skipinitialspace=True)
    names = [name.strip() for row in rows for name in row if name.strip()]
    if option.required and not names:
        raise click.MissingParameter()
    return names


def _bands(_: Any, __: Any, values: tuple[str, ...]) -> dict[str, list[float]]:
    bands = {}
    for value in values:
        name, _, edges = value.rpartition("=")
        try:
            bands[name] = [float(edge) for edge in edges.split(",")]
        except ValueError:
            name = ""
        if not name or "=" in name:
            raise click.BadParameter("Write it like age=25,65, once for each column.")
    return bands


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


table = click.argument("table", type=UserPath(exists=True, dir_okay=False))

roles = _together(
    click.option("--target", metavar="COL", required=True, help="The column of true classes."),
    click.option("--positive", metavar="VALUE", help="Of two classes, the one that is a yes."),
    columns("--sensitive", "Protected columns, such as sex,race.", required=True),
    click.option(
        "--bands",
        metavar="COL=EDGES",
        multiple=True,
        callback=_bands,
        help="Cut a continuous protected column, as in age=25,65.",
    ),
    click.option("--subject", metavar="COL", help="A person's id, if people have several rows."),
    columns("--categorical", "Columns whose numbers are codes."),
)

notation = _together(
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook to read."),
    click.option("--decimal", type=click.Choice([".", ","]), help="If the file leaves it open."),
    click.option(
        "--date-order",
        type=click.Choice(["day-first", "month-first"]),
        help="If the file leaves it open.",
    ),
)

budget = _together(
    click.option(
        "--constraint",
        metavar="NAME",
        type=click.Choice([*CRITERIA, "none"]),
        default="demographic_parity",
        show_default=True,
        callback=lambda _, __, name: None if name == "none" else name,
        help=f"{', '.join(CRITERIA)}, or none.",
    ),
    click.option(
        "--max-gap",
        metavar="X",
        type=click.FloatRange(0, 1),
        default=0.05,
        show_default=True,
        help="The largest gap allowed between any two groups.",
    ),
    click.option(
        "--reference-group",
        metavar="GROUP",
        help="What ratios are taken against, such as 'M & White'. By default the largest group.",
    ),
    click.option(
        "--check",
        is_flag=True,
        help="Exit 0 if the budget is met, 3 if it is missed, 4 if the data cannot tell.",
    ),
)

image_column = click.option(
    "--image-column", metavar="COL", help="Paths of images, from the table's folder."
)

overwrite = click.option("--overwrite", is_flag=True, help="Replace what is already at --out.")
