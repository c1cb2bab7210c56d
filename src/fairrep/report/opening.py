"""The answers that a report opens with, in plain words. Each is a list of sentences."""

from fairrep.report import comparison
from fairrep.report.comparison import Metrics
from fairrep.report.wording import (
    OUTCOMES,
    OUTPUTS,
    RATE_MEANINGS,
    at_least,
    at_most,
    interval_of,
    is_unconstrained,
    listing,
    percent,
    points,
    quoted,
    value_of,
)

# With fewer held-out people, two equal groups at a rate of one half cannot prove a gap under 0.1.
_FEW_PEOPLE = 270
USELESS_BOUND = 0.9
_NOTICEABLE = 0.005


def headline(metrics: Metrics) -> str:
    if metrics["one_class"]:
        return "The model predicts one class only"
    return {
        "met": "The fairness budget was met",
        "missed": "The fairness budget was missed",
        "not_enough_data": "There is not enough data to tell whether the budget was met",
    }[metrics["verdict"]]


def synthetic_notes(metrics: Metrics) -> list[str]:
    """For generated data, the source's own notice, which says how to use real files."""
    if not metrics["synthetic"]:
        return []
    notes = [note for note in metrics["data"]["notes"] if "synthetic" in note.lower()]
    return notes or ["SYNTHETIC data: these figures say nothing about real people."]


def budget(metrics: Metrics) -> str:
    """What was asked of the model."""
    target = "any one class" if metrics["positive"] is None else quoted(metrics["positive"])
    rates = [RATE_MEANINGS[kind].format(target) for kind in comparison.budget_kinds(metrics)]
    return (
        f"The budget allows any two groups by {metrics['groupings'][-1]['name']} to differ by "
        f"{points(metrics['budget']['max_gap'])} in {', and in '.join(rates)}."
    )


def warnings(metrics: Metrics) -> list[str]:
    """What a reader must not miss."""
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
        if change and change.after > change.before + _NOTICEABLE:
            found.append(
                f"Mitigation made things worse by {change.grouping}: the gap"
                f"{'' if change.all_groups else ' among the groups shown'} grew from "
                f"{100 * change.before:.1f} to {100 * change.after:.1f} points."
                + ("" if change.proven_worse else " Chance alone could explain the difference.")
            )
    accuracy, guess = metrics["accuracy"]["value"], metrics["majority_share"]["value"]
    if None not in (accuracy, guess) and accuracy <= guess and not metrics["one_class"]:
        found.append("The model is no more accurate than always guessing the commonest class.")
    membership = metrics["membership_auc"]
    if membership and membership["low"] > 0.55:
        found.append("The model's scores help to tell who was in its training data.")
    return found


def was_it_met(metrics: Metrics) -> list[str]:
    finest = metrics["groupings"][-1]
    verdict, gap = finest["verdict"], comparison.budget_gap(metrics, finest)
    if verdict["reason"] == "one_group":
        return ["It cannot be judged. Everyone is in one group, so there is nothing to compare."]
    lead = {"met": "Yes.", "missed": "No.", "not_enough_data": "These data cannot tell."}
    sentences = [lead[verdict["outcome"]]]
    if gap["value"] is not None:
        sentences.append(f"The widest gap measured is {value_of(gap, 'pt')} points.")
    elif among := finest["gaps_among_shown"].get(metrics["budget"]["constraint"]):
        sentences.append(
            f"Among the groups shown, the widest gap is {value_of(among, 'pt')} points."
        )
    bounds = [f"at least {at_least(gap['low'])}"] if gap["low"] >= 0.001 else []
    bounds += [f"at most {at_most(gap['high'])}"] if gap["high"] < 1 else []
    if bounds:
        sentences.append(f"Allowing for chance, the true gap is {' and '.join(bounds)} points.")
    if verdict["reason"] == "undefined":
        sentences.append("Some group has nobody on whom its rate could be measured.")
    if attributes := metrics["groupings"][:-1]:
        each = [f"{one['name']}, {OUTCOMES[one['verdict']['outcome']]}" for one in attributes]
        sentences.append(f"One attribute at a time: {'; '.join(each)}.")
    return sentences


def cost(metrics: Metrics) -> list[str]:
    accuracy, before = metrics["accuracy"], metrics["before"]
    if accuracy["value"] is not None:
        sentences = [f"{value_of(accuracy)} of predictions are right ({interval_of(accuracy)})."]
    elif accuracy["low"] is not None:
        sentences = [f"At least {at_least(accuracy['low'])}% of predictions are right."]
    else:
        sentences = ["Accuracy is withheld, because it would reveal a count of under 11 people."]
    if before and None not in (before["accuracy"]["value"], accuracy["value"]):
        lost = before["accuracy"]["value"] - accuracy["value"]
        sentences.append(
            f"An unconstrained network gets {value_of(before['accuracy'])}, so "
            + (f"the cost is {100 * lost:.1f} points." if lost >= 0.0005 else "nothing was lost.")
        )
    if metrics["majority_share"]["value"] is not None:
        guess = value_of(metrics["majority_share"])
        sentences.append(f"Always guessing the commonest class gets {guess}.")
    changes = (comparison.change(metrics, each) for each in reversed(metrics["groupings"]))
    if change := next(filter(None, changes), None):
        sentences.append(
            f"The gap by {change.grouping}{'' if change.all_groups else ', among those shown,'} "
            f"went from {100 * change.before:.1f} to {100 * change.after:.1f} points."
        )
    return sentences


def leakage(metrics: Metrics) -> list[str]:
    if metrics["attacks"] is None:
        return ["This was not tested: only the model's predictions were audited."]
    sentences = []
    attributes = [each["name"] for each in metrics["groupings"][:-1] or metrics["groupings"]]
    for name in attributes:
        attack, bound = metrics["attacks"]["code"][name], metrics["certificates"]["code"][name]
        if attack is None:
            sentences.append(f"There are too few people to test an attack on {name}.")
            continue
        limit = bound["balanced_accuracy"]
        sentences.append(
            f"From the released code, our best attacker guessed {name} "
            f"{value_of(attack['balanced_accuracy'])} of the time (chance: "
            f"{percent(attack['chance'])}), "
            + (
                f"and no attacker can pass {at_most(limit)}%."
                if limit < USELESS_BOUND
                else "but no useful limit can be certified."
            )
        )
    telling = [
        (attack["balanced_accuracy"]["value"] - attack["chance"], output, name)
        for output, attacks in metrics["attacks"].items()
        for name in attributes
        if (attack := attacks[name]) and output not in ("code", "features")
        if attack["balanced_accuracy"]["low"] > attack["chance"] + 0.02
    ]
    if telling:
        _, output, name = max(telling)
        others = [OUTPUTS[each].lower() for each in dict.fromkeys(each for _, each, _ in telling)]
        sentences.append(
            f"Groups can be read from the {listing(others)}: {name} up to "
            f"{value_of(metrics['attacks'][output][name]['balanced_accuracy'])} of the time."
        )
    return sentences


def small_groups(metrics: Metrics) -> list[str]:
    verdict = metrics["groupings"][-1]["verdict"]
    small, unseen = comparison.too_small(metrics), comparison.partly_withheld(metrics)
    sentences = []
    if small:
        names = listing([quoted(name) for name in small])
        sentences.append(f"For {names}, the margin of error alone exceeds the budget.")
    if unseen:
        names = listing([quoted(name) for name in unseen])
        sentences.append(f"Figures for {names} are withheld, to protect counts of under 11 people.")
    if verdict["outcome"] == "not_enough_data" and verdict["reason"] != "one_group":
        group = verdict["limiting_group"]
        sentences.append(
            f"The verdict is held back most by {quoted(group) if group else 'a very rare group'}."
        )
        needed, if_equal = verdict["rows_needed"], verdict["rows_needed_if_equal"]
        if needed:
            sentences.append(f"If the rates hold, roughly {needed:,} test records would settle it.")
        if if_equal and if_equal != needed:
            sentences.append(f"Groups that are truly equal could pass with roughly {if_equal:,}.")
    return sentences or ["None: every group is large enough to measure against this budget."]


def group_use(metrics: Metrics) -> list[str]:
    """How protected attributes enter a decision."""
    model = metrics["model"]
    if model is None:
        return ["This is not known: the model was made elsewhere."]
    settings = model["settings"]
    if is_unconstrained(metrics):
        return [
            "They do not. This network never sees them, and nothing holds it to the budget, "
            "though its features can stand in for them."
        ]
    if model["needs_groups"]:
        sentences = [
            "Directly. Each person's true group is an input, so two people who differ only in "
            "group can get different decisions."
        ]
    elif settings.get("group_use") == "training_only" or settings.get("preset") == "paper":
        sentences = [
            "Only in training. No decision uses a person's group, or an estimate of it.",
            "Nothing adjusts the release afterwards, so it carries only the bound that it earns.",
        ]
    else:
        sentences = [
            "Through an estimate. Nobody is asked for their group: the model estimates it from "
            "the features, and adjusts "
            + (
                "each decision by that estimate."
                if settings.get("constraint")
                else "the code by it."
            )
        ]
    if settings.get("constraint") is None or settings.get("preset") == "paper":
        sentences.append("This model was not trained to keep the budget, and is only judged by it.")
    return sentences
