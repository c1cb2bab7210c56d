"""The report's vocabulary, and how it writes numbers."""

import math
from typing import Any

Figure = dict[str, Any]  # value, low, high, and perhaps withheld

METHODS = {"difffair": "Diff-Fair", "pfa": "PFA", "plain": "Plain network"}
OUTCOMES = {"met": "met", "missed": "missed", "not_enough_data": "not enough data"}
CRITERIA = {
    "demographic_parity": "Demographic parity",
    "equal_opportunity": "Equal opportunity",
    "false_positive_rate": "False-positive parity",
    "equalized_odds": "Equalized odds",
    "error_rate": "Error-rate parity",
}
RATES = {
    "selection_rate": "Selection rate",
    "true_positive_rate": "True-positive rate",
    "false_positive_rate": "False-positive rate",
    "error_rate": "Error rate",
}
# What a rate means for one named class, and for each of many.
_MEANINGS = {
    "selection_rate": ("how often the prediction is {}", "how often each class is predicted"),
    "true_positive_rate": (
        "how often people whose true outcome is {} are predicted to have it",
        "how often the people of each class are predicted rightly",
    ),
    "false_positive_rate": (
        "how often {} is predicted for people whose true outcome is different",
        "how often each class is predicted for people who are not in it",
    ),
    "error_rate": ("how often the prediction is wrong",) * 2,
}
OUTPUTS = {
    "decision": "Decision",
    "probabilities": "Probabilities",
    "code": "Released code",
    "risk": "Unadjusted risk",
    "latent": "Latent vector",
    "features": "Raw features (control)",
}
RELEASES = {"code": "Released code alone", "together": "Code, decision and probabilities"}
CERTIFICATE_LIMITS = (
    "This limit covers someone who sees the release alone, for people like those tested. It does "
    "not cover someone who also holds the features, the true outcome or the saved model, or who "
    "links several records of one person. It is not differential privacy."
)


def percent(share: float | None) -> str:
    return "undefined" if share is None else f"{100 * share:.1f}%"


def at_most(share: float) -> str:
    """An upper bound in percent, without the sign. Rounding never flatters a bound."""
    return f"{math.ceil(round(1000 * share, 6)) / 10:.1f}"


def at_least(share: float) -> str:
    return f"{math.floor(round(1000 * share, 6)) / 10:.1f}"


def points(gap: float) -> str:
    """A budget, as exactly as it was set."""
    return f"{100 * gap:g} percentage point{'' if gap == 0.01 else 's'}"


def value_of(figure: Figure | None, unit: str = "%") -> str:
    """The figure as a percentage (`%`), in points (`pt`), or as it is (no unit)."""
    if figure is None or figure["value"] is None:
        return "withheld" if figure is None or figure.get("withheld") else "undefined"
    if not unit:
        return f"{figure['value']:.2f}"
    return f"{100 * figure['value']:.1f}{'%' if unit == '%' else ''}"


def interval_of(figure: Figure | None, unit: str = "%") -> str:
    """The interval as text, or nothing if there is none or it rules nothing out."""
    if figure is None or figure["low"] is None or (figure["low"], figure["high"]) == (0, 1):
        return ""
    low, high = figure["low"], figure["high"]
    if high is None:
        return f"{math.floor(100 * low) / 100:.2f} or more"
    if not unit:
        return f"{math.floor(100 * low) / 100:.2f} to {math.ceil(100 * high) / 100:.2f}"
    return f"{at_least(low)} to {at_most(high)}"


def count(rows: int | None) -> str:
    return "withheld" if rows is None else f"{rows:,}"


def printable(text: str) -> str:
    """A user's name cannot carry control characters to the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def quoted(name: str) -> str:
    return f"“{name}”"


def listing(names: list[str], most: int = 6) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def method_of(metrics: dict[str, Any]) -> str:
    model = metrics["model"]
    if model is None:
        return "Audited predictions"
    if is_unconstrained(metrics):
        return "Unconstrained network"
    name = METHODS.get(model["method"], model["method"])
    return f"{name} (paper's recipe)" if model["settings"].get("preset") == "paper" else name


def is_unconstrained(metrics: dict[str, Any]) -> bool:
    model = metrics["model"]
    if model is None or model["method"] != "plain":
        return False
    settings = model["settings"]
    return settings.get("constraint") is None and settings.get("group_use") == "training_only"


def rate_title(rate: dict[str, Any]) -> str:
    title = RATES[rate["kind"]]
    return title if rate["class"] is None else f"{title} for {quoted(rate['class'])}"


def rate_meaning(kind: str, of_class: str | None) -> str:
    one, each = _MEANINGS[kind]
    return each if of_class is None else one.format(quoted(of_class))
