"""What a reader of a report must not miss."""

from fairrep.report import comparison
from fairrep.report.comparison import Metrics

# With fewer held-out people, two equal groups at a rate of one half cannot prove a gap under 0.1.
_FEW_PEOPLE = 270
_NOTICEABLE = 0.005


def alerts(metrics: Metrics) -> list[str]:
    found = []
    if metrics["one_class"]:
        found.append(
            "Everyone received the same prediction. Such a model shows no gap only because it "
            "ignores its input, so it is never counted as fair."
        )
    rows, people = metrics["data"]["rows"]["test"], metrics["data"]["people"]["test"]
    if (people or rows or 0) < _FEW_PEOPLE and metrics["verdict"] != "met":
        size = f"{people:,} people" if people else f"{rows:,} records" if rows else "a handful"
        found.append(f"The test rests on {size}. So few people cannot show that a model is fair.")
    for grouping in metrics["groupings"]:
        change = comparison.change(metrics, grouping)
        finest = grouping is metrics["groupings"][-1]
        if change and _is_worse(change, 0 if finest else metrics["budget"]["max_gap"]):
            doubt = "" if change.proven_worse else " Chance alone could explain it."
            found.append(
                f"Mitigation made things worse by {change.grouping}: the gap {change.moved}.{doubt}"
            )
    accuracy, guess = metrics["accuracy"]["value"], metrics["majority_share"]["value"]
    if None not in (accuracy, guess) and accuracy <= guess and not metrics["one_class"]:
        found.append("The model is no more accurate than always guessing the commonest class.")
    membership = metrics["membership_auc"]
    if membership and membership["low"] > 0.55:
        found.append("The model's scores help to tell who was in its training data.")
    return found


def _is_worse(change: comparison.Change, harmless: float) -> bool:
    """One attribute's gap may drift within the budget by chance, and that is no cause for alarm."""
    grew = change.is_shown and change.growth > _NOTICEABLE and change.after["value"] > harmless
    return grew or change.proven_worse
