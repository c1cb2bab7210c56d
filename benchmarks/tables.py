"""Print the experiments' tables as Markdown.

python -m benchmarks.tables [FILE_OR_FOLDER ...]    # by default data/08_reporting
"""

import argparse
import json
from pathlib import Path

from fairrep.report.experiments.markdown import markdown


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the experiments' tables as Markdown.")
    parser.add_argument("paths", nargs="*", type=Path, default=[Path("data/08_reporting")])
    paths = parser.parse_args().paths
    files = [f for p in paths for f in ([p] if p.is_file() else sorted(p.rglob("metrics.json")))]
    found = [json.loads(file.read_text(encoding="utf-8")) for file in files]
    tables = [markdown(metrics) for metrics in found if "experiment" in metrics]
    if not tables:
        parser.error("found no metrics.json of compare, tune, ablate or robustness")
    print("\n\n".join(tables))


if __name__ == "__main__":
    main()
