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
        if change is None or change.after <= change.before + _NOTICEABLE:
            continue
        # One attribute's gap may drift within the budget by chance, and that is no cause for alarm.
        beyond = change.after > metrics["budget"]["max_gap"]
        if beyond or change.proven_worse or grouping is metrics["groupings"][-1]:
            found.append(_worsening(change))
    accuracy, guess = metrics["accuracy"]["value"], metrics["majority_share"]["value"]
    if None not in (accuracy, guess) and accuracy <= guess and not metrics["one_class"]:
        found.append("The model is no more accurate than always guessing the commonest class.")
    membership = metrics["membership_auc"]
    if membership and membership["low"] > 0.55:
        found.append("The model's scores help to tell who was in its training data.")
    return found


def _worsening(change: comparison.Change) -> str:
    doubt = "" if change.proven_worse else " Chance alone could explain it."
    if change.all_groups:
        return f"Mitigation made things worse by {change.grouping}: the gap {change.moved}.{doubt}"
    return (
        f"Mitigation may have made things worse by {change.grouping}: among the rates that can be "
        f"shown, the gap {change.moved}. The full gap is withheld, and may have moved either way."
    )
