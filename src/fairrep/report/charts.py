"""The geometry of the report's charts. Templates draw them as SVG, in which text stays text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fairrep.report import comparison
from fairrep.report.comparison import Metrics
from fairrep.report.wording import Figure

_HEAT_COLUMNS = 8


@dataclass(frozen=True)
class Axis:
    """Maps values to positions from 0 to 100."""

    low: float
    high: float
    step: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(1.0, max(0.0, share)), 2)

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [float(f"{self.low + i * self.step:.9g}") for i in range(count + 1)]


def axis(values: Iterable[float | None], ticks: int = 5) -> Axis:
    """An axis with round ends that covers the values."""
    known = [value for value in values if value is not None] or [0.0, 1.0]
    low, high = min(known), max(known)
    rough = (high - low or abs(high) or 1) / ticks
    unit = 10 ** math.floor(math.log10(rough))
    step = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough * 0.999)
    first = math.floor(low / step + 1e-9)
    return Axis(first * step, max(math.ceil(high / step - 1e-9), first + 1) * step, step)


def axis_of(figures: Iterable[Figure | None], *also: float) -> Axis:
    """An axis that covers the figures' intervals."""
    ends = [figure[end] for figure in figures if figure for end in ("low", "high")]
    return axis([*ends, *also])


def rate_axis(metrics: Metrics, j: int) -> Axis:
    """One axis from zero for rate `j`, before and after, in every grouping."""
    figures: list[Figure | None] = []
    for grouping in metrics["groupings"]:
        figures += [group["rates"][j] for group in grouping["groups"]]
        figures += comparison.rates_before(metrics, grouping, j)
    return axis_of(figures, 0.0)


def heat_maps(metrics: Metrics, j: int) -> dict[str, Any] | None:
    """Rate `j` of the intersections, before and after, on one scale of shades."""
    *attributes, finest = metrics["groupings"]
    if not attributes:
        return None
    across = min(range(len(attributes)), key=lambda a: len(attributes[a]["groups"]))
    columns = [group["name"] for group in attributes[across]["groups"]]
    sides = {"After" if metrics["before"] else "": [g["rates"][j] for g in finest["groups"]]}
    if metrics["before"]:
        sides = {"Before": comparison.rates_before(metrics, finest, j), **sides}
    values = [r["value"] for side in sides.values() for r in side if r and r["value"] is not None]
    if not values:
        return None
    # The scale is never narrower than the budget's, so that trivial differences stay pale.
    low = min(values)
    span = max(max(values) - low, 2 * metrics["budget"]["max_gap"], 1e-9)
    maps = {}
    for title, rates in sides.items():
        rows: dict[str, dict[str, Any]] = {}
        for group, rate in zip(finest["groups"], rates, strict=True):
            parts = list(group["parts"])
            column = parts.pop(across)
            known = rate is not None and rate["value"] is not None
            shade = round((rate["value"] - low) / span, 3) if known else None
            rows.setdefault(" & ".join(parts), {})[column] = {"rate": rate, "shade": shade}
        maps[title] = rows
    blocks = [columns[i : i + _HEAT_COLUMNS] for i in range(0, len(columns), _HEAT_COLUMNS)]
    return {"blocks": blocks, "maps": maps}


def histogram(bins: list[dict[str, float]]) -> list[dict[str, float]]:
    """Bars from 0 to 100 whose areas are the shares, since merged bins differ in width."""
    widths = [each["to"] - each["from"] for each in bins]
    heights = [each["share"] / width for each, width in zip(bins, widths, strict=True)]
    return [
        {
            "left": round(100 * each["from"]),
            "width": round(100 * width),
            "height": round(100 * height / max(heights)),
        }
        for each, width, height in zip(bins, widths, heights, strict=True)
    ]


def training_curves(history: dict[str, list[float | None]]) -> list[dict[str, Any]]:
    """One panel for each loss."""
    curves = []
    for name, values in history.items():
        pairs = zip(history.get("step", []), values, strict=False)
        known = [(step, value) for step, value in pairs if None not in (step, value)]
        if name != "step" and len(known) > 1:
            steps, losses = zip(*known, strict=True)
            x, y = axis([0, *steps], ticks=3), axis(losses, ticks=3)
            curves.append({"name": name.replace("_", " "), "x": x, "y": y, "points": known})
    return curves
