"""Whole commands, imports included, each in an empty folder."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cohorts import load_adult
from benchmarks.timing import Row, duration, seconds

COLUMNS = "--target income --positive >50K --sensitive sex,race"
COMMANDS = [
    ("`fairrep --help`", "--help", "about 0.5 s"),
    ("`fairrep fit`, 1,000 rows", f"fit people.csv {COLUMNS} --out fitted", "about 15 s"),
    ("`fairrep predict`, 1,000 rows", "predict fitted/model people.csv --out scored.csv", ""),
    (
        "`fairrep audit`, 1,000 rows",
        f"audit scored.csv {COLUMNS} --prediction prediction --out audited",
        "about 3 s",
    ),
    ("The default pipeline: three models on Adult", "run", "about 60 s"),
]


def rows():
    adult = load_adult("sex", "race")
    people = adult.features.join(adult.sensitive).assign(income=adult.label).head(1_000)
    program = str(Path(sys.executable).with_name("fairrep"))
    with tempfile.TemporaryDirectory() as folder:
        people.to_csv(Path(folder) / "people.csv", index=False)
        for work, arguments, target in COMMANDS:
            command = [program, *arguments.split()]
            time = seconds(
                lambda c=command: subprocess.run(c, cwd=folder, check=True, capture_output=True)
            )
            yield Row(work, duration(time), "", "", target)
