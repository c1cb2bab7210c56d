"""Reading the tables of a metrics dict: the budget's rates, and before beside after."""

from dataclasses import dataclass
from typing import Any

from fairrep.auditing.criteria import CRITERIA, rates_of
from fairrep.report.wording import Figure, at_least, at_most, value_of

Metrics = dict[str, Any]


@dataclass(frozen=True)
class Change:
    """A grouping's gap before and after mitigation."""

    grouping: str
    before: Figure
    after: Figure

    @property
    def is_shown(self) -> bool:
        return None not in (self.before["value"], self.after["value"])

    @property
    def proven_worse(self) -> bool:
        return _wholly_below(self.before, self.after)

    @property
    def growth(self) -> float:
        return self.after["value"] - self.before["value"]

    @property
    def moved(self) -> str:
        before, after = self.before, self.after
        if self.is_shown:
            return f"went from {value_of(before, 'pt')} to {value_of(after, 'pt')} points"
        if self.proven_worse:
            ends = f"at most {at_most(before['high'])} to at least {at_least(after['low'])}"
        else:
            ends = f"at least {at_least(before['low'])} to at most {at_most(after['high'])}"
        return f"went from {ends} points"


def budget_kinds(metrics: Metrics) -> list[str]:
    """The kinds of rate that the budget compares."""
    return [kind for kind, _ in rates_of(metrics["budget"]["constraint"], 2, 1).names]


def budget_rates(metrics: Metrics) -> list[int]:
    kinds = budget_kinds(metrics)
    return [j for j, rate in enumerate(metrics["rates"]) if rate["kind"] in kinds]


def widest_rates(metrics: Metrics) -> list[int]:
    """For each kind of rate in the budget, the class in which visible groups differ most."""

    def width(j: int) -> float:
        tables = ([group["rates"][j] for group in each["groups"]] for each in metrics["groupings"])
        return max(_spread(table) or 0 for table in tables)

    rates = metrics["rates"]
    return [
        max((j for j, rate in enumerate(rates) if rate["kind"] == kind), key=width)
        for kind in budget_kinds(metrics)
    ]


def budget_gap(metrics: Metrics, grouping: dict[str, Any]) -> Figure:
    return grouping["gaps"][metrics["budget"]["constraint"]]


def earlier(metrics: Metrics, grouping: dict[str, Any]) -> dict[str, Any] | None:
    """The unconstrained network's table of the same groups."""
    before = metrics["before"]
    return before and next(each for each in before["groupings"] if each["name"] == grouping["name"])


def rates_before(metrics: Metrics, grouping: dict[str, Any], j: int) -> list[Figure | None]:
    """Each group's rate `j` under the unconstrained network, if that lists the rate."""
    table, rate = earlier(metrics, grouping), metrics["rates"][j]
    if table is None or rate not in metrics["before"]["rates"]:
        return [None for _ in grouping["groups"]]
    position = metrics["before"]["rates"].index(rate)
    return [group["rates"][position] for group in table["groups"]]


def change(metrics: Metrics, grouping: dict[str, Any]) -> Change | None:
    """None if a gap is withheld, and its bounds leave the direction open.

    The rates that can be shown are no guide: it is the extreme ones that rest on small counts.
    """
    table = earlier(metrics, grouping)
    if table is None:
        return None
    found = Change(grouping["name"], budget_gap(metrics, table), budget_gap(metrics, grouping))
    known = found.is_shown or found.proven_worse or _wholly_below(found.after, found.before)
    return found if known else None


def widened(metrics: Metrics) -> list[tuple[str, Change]]:
    """Criteria outside the budget whose gap clearly grew, each with its largest growth."""
    found: list[tuple[str, Change]] = []
    for criterion in CRITERIA:
        if criterion in (metrics["budget"]["constraint"], "equalized_odds"):
            continue  # equalized odds only repeats two of the others
        judged = metrics | {"budget": {"constraint": criterion}}
        changes = [change(judged, grouping) for grouping in metrics["groupings"]]
        if worse := [each for each in changes if each and each.proven_worse and each.is_shown]:
            found.append((criterion, max(worse, key=lambda each: each.growth)))
    return found


def too_small(metrics: Metrics) -> list[str]:
    """The finest groups whose margin of error exceeds the budget or, if withheld, may do so."""

    def margin(group: dict[str, Any], rate: Figure) -> float:
        if rate["value"] is not None:
            return (rate["high"] - rate["low"]) / 2
        return group["rows"] ** -0.5 if group["rows"] and rate.get("withheld") else 1.0

    columns, max_gap = budget_rates(metrics), metrics["budget"]["max_gap"]
    groups = metrics["groupings"][-1]["groups"]
    return [g["name"] for g in groups if max(margin(g, g["rates"][j]) for j in columns) > max_gap]


def with_any_rate(grouping: dict[str, Any], columns: list[int]) -> list[dict[str, Any]]:
    """The groups for which one of these rates can be shown."""
    groups = grouping["groups"]
    return [g for g in groups if not all(g["rates"][j].get("withheld") for j in columns)]


def calibrated_groups(metrics: Metrics) -> list[dict[str, Any]]:
    """The groups worth a calibration chart: an intersection needs more than a single point."""
    return [
        group | {"by": grouping["name"]}
        for grouping in metrics["groupings"]
        for group in grouping["groups"]
        if max(map(len, group["calibration"].values()), default=0) >= min(2, len(group["parts"]))
    ]


def _wholly_below(lower: Figure, upper: Figure) -> bool:
    return None not in (lower["high"], upper["low"]) and lower["high"] < upper["low"]


def _spread(rates: list[Figure]) -> float | None:
    values = [rate["value"] for rate in rates if rate["value"] is not None]
    return max(values) - min(values) if len(values) > 1 else None
