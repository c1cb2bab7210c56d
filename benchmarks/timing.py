"""What the benchmarks share: the clock, and a row of the table."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    against: str
    ratio: str
    target: str


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(ours: Callable[[], object], theirs: Callable[[], object], repeats: int = 3):
    """The best time of each, taken in turns so that both meet the same conditions."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(repeats)]
    return tuple(map(min, zip(*times, strict=True)))


def duration(value: float) -> str:
    return f"{value:,.1f} s" if value >= 1 else f"{1000 * value:.3g} ms"


def speedup(work: str, ours: float, theirs: float, peer: str, target: float) -> Row:
    ratio = theirs / ours
    times = f"{ratio:,.{int(ratio < 100)}f}x faster"
    return Row(work, duration(ours), f"{peer}: {duration(theirs)}", times, f"{target:,}x or more")


def print_table(rows) -> None:
    print("| Work | fairrep | Against | Ratio | Target |\n|---|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
