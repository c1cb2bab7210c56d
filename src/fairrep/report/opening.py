"""The answers that a report opens with, in plain words. Each is a list of sentences."""

from fairrep.report import comparison
from fairrep.report.comparison import Metrics
from fairrep.report.wording import (
    CRITERIA,
    OUTPUTS,
    at_least,
    at_most,
    interval_of,
    is_unconstrained,
    listing,
    percent,
    points,
    quoted,
    rate_meaning,
    value_of,
)

_USELESS_BOUND = 0.9
_CLAUSES = {
    "met": "it was met",
    "missed": "it was missed",
    "not_enough_data": "the data cannot tell",
}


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
    if any("SYNTHETIC" in note for note in notes):
        return notes
    return ["SYNTHETIC data: these figures say nothing about real people.", *notes]


def budget(metrics: Metrics) -> str:
    """What was asked of the model."""
    rates = [rate_meaning(kind, metrics["positive"]) for kind in comparison.budget_kinds(metrics)]
    return (
        f"The budget allows any two groups by {metrics['groupings'][-1]['name']} to differ by "
        f"{points(metrics['budget']['max_gap'])} in {', and in '.join(rates)}."
    )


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
            f"Among the rates that can be shown, the widest gap is {value_of(among, 'pt')} points."
        )
    bounds = [f"at least {at_least(gap['low'])}"] if gap["low"] >= 0.001 else []
    bounds += [f"at most {at_most(gap['high'])}"] if gap["high"] < 1 else []
    if bounds:
        sentences.append(f"Allowing for chance, the true gap is {' and '.join(bounds)} points.")
    if verdict["reason"] == "undefined":
        sentences.append("Some group has nobody on whom its rate could be measured.")
    if attributes := metrics["groupings"][:-1]:
        sentences += [
            f"By {each['name']} alone, {_CLAUSES[each['verdict']['outcome']]}."
            for each in attributes
        ]
    if metrics["before"]:
        sentences.append(f"For an unconstrained network, {_CLAUSES[metrics['before']['verdict']]}.")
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
        sentences.append(f"The gap by {change.grouping} {change.moved}.")
    for criterion, change in comparison.widened(metrics):
        name = CRITERIA[criterion]
        sentences.append(f"{name} got worse: its gap by {change.grouping} {change.moved}.")
    return sentences


def leakage(metrics: Metrics) -> list[str]:
    if metrics["attacks"] is None:
        return ["This was not tested: only the model's predictions were audited."]
    attributes = [each["name"] for each in metrics["groupings"][:-1] or metrics["groupings"]]
    attacks, bounds = metrics["attacks"]["code"], metrics["certificates"]["code"]
    guesses = [
        f"{name} {value_of(attack['balanced_accuracy'])} of the time "
        f"(chance: {percent(attack['chance'])})"
        for name in attributes
        if (attack := attacks[name])
    ]
    sentences = [f"From the released code, the best attacker guessed {listing(guesses)}."]
    if not guesses:
        sentences = ["There are too few people to test an attack."]
    limits = {name: bounds[name]["balanced_accuracy"] for name in attributes}
    useful = [f"{at_most(top)}% for {name}" for name, top in limits.items() if top < _USELESS_BOUND]
    if useful:
        sentences.append(f"With 95% confidence, no attacker can exceed {listing(useful)}.")
    if useless := [name for name, top in limits.items() if top >= _USELESS_BOUND]:
        sentences.append(f"No useful limit can be certified for {listing(useless)}.")
    telling = [
        (attack["balanced_accuracy"]["value"] - attack["chance"], output, name)
        for output, results in metrics["attacks"].items()
        for name in attributes
        if (attack := results[name]) and output not in ("code", "features")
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
    finest = metrics["groupings"][-1]
    verdict, small = finest["verdict"], comparison.too_small(metrics)
    sentences = []
    if len(small) == len(finest["groups"]):
        sentences.append("Every group is too small.")
    elif small:
        sentences.append(f"Too small: {listing([quoted(name) for name in small])}.")
    if comparison.budget_gap(metrics, finest).get("withheld"):
        sentences.append("Some figures are withheld, to protect counts of under 11 people.")
    if verdict["outcome"] == "not_enough_data" and verdict["reason"] != "one_group":
        group = verdict["limiting_group"]
        sentences.append(
            f"The verdict is held back most by {quoted(group) if group else 'a very rare group'}."
        )
        needed, if_equal = verdict["rows_needed"], verdict["rows_needed_if_equal"]
        if needed:
            sentences.append(f"If the rates hold, roughly {needed:,} test records would settle it.")
        if if_equal and if_equal != needed:
            sentences.append(
                f"A model with no gap at all would need roughly {if_equal:,} to prove it."
            )
    return sentences or ["None: every group's margin of error is within the budget."]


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
