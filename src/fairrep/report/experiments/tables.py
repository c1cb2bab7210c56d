"""An experiment's tables as text cells, which the page, the console and Markdown all show."""

from dataclasses import dataclass
from typing import Any

from fairrep.report.experiments import names
from fairrep.report.wording import METHODS, OUTCOMES

Metrics = dict[str, Any]
_COMPARED = ("accuracy", "gap", "attack", "attack_auc", "label_auc")
_TUNED = ("accuracy", "gap", "attack")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def tables_of(metrics: Metrics) -> list[Table]:
    if metrics["experiment"] == "compare":
        return [comparison_table(metrics)]
    if metrics["experiment"] == "tune":
        return [search_table(metrics), *step_tables(metrics), front_table(metrics)]
    return [sweep_table(metrics, sweep) for sweep in metrics["sweeps"].values()]


def comparison_table(metrics: Metrics) -> Table:
    entries = {names.entrant(name, row): row for name, row in metrics["methods"].items()}
    header = ["Method", *(names.figure(name, metrics) for name in _COMPARED)]
    header += ["Verdict", "Needs group", "ε", "Tuned to"]
    rows = [
        [
            marked(title, row),
            *(spread(row.get(name)) for name in _COMPARED),
            OUTCOMES.get(row["verdict"], "failed"),
            {True: "yes", False: "no", None: ""}[row["needs_groups"]],
            "" if row["epsilon"] is None else names.upper_bound(row["epsilon"]),
            settings(row["chosen"]) if row["seeds"] else "",
        ]
        for title, row in entries.items()
    ]
    return Table("Every method", header, rows, _notes(metrics, entries))


def sweep_columns(metrics: Metrics, sweep: Metrics) -> list[str]:
    """The sweep's figures, with `ratio.each` and the like spelt out for each attribute."""
    each = range(len(metrics["data"]["attributes"]))
    return list(
        dict.fromkeys(name.replace("each", str(i)) for name in sweep["figures"] for i in each)
    )


def sweep_table(metrics: Metrics, sweep: Metrics) -> Table:
    columns = sweep_columns(metrics, sweep)
    rows = [
        [
            marked(row["name"], row),
            *(spread(row.get(name), 1 if name == "seconds" else 3) for name in columns),
        ]
        for row in sweep["rows"]
    ]
    notes = [sweep["note"]] if sweep["note"] else []
    notes += _notes(metrics, {row["name"]: row for row in sweep["rows"]})
    header = ["Variant", *(names.figure(name, metrics) for name in columns)]
    return Table(sweep["title"], header, rows, notes)


def search_table(metrics: Metrics) -> Table:
    header = ["Search", "Models", "Training (s)", "First within budget (s)"]
    header += [*(names.figure(name, metrics) for name in _TUNED), "Best weights"]
    rows, searches = [], metrics["searches"]
    for name, search in searches.items():
        best, first = search["best"], search["seconds_to_budget"]
        rows.append(
            [
                marked(f"{names.SEARCHES[name]}, for {METHODS[search['method']]}", search),
                str(search["n_trials"]),
                f"{search['seconds']:.1f}",
                "never" if first is None else f"{first:.1f}",
                *(number(best[figure]) if best else "" for figure in _TUNED),
                settings(best["weights"]) if best else "no trial passed the guard",
            ]
        )
    notes = [
        f"Objective: {names.OBJECTIVES[metrics['objective']]}.",
        "Figures are on validation rows, and flatter the best trial because it was chosen on "
        "them. Times add up each model's share of training, without attacks. TPE and the grid "
        "train their models in stacks; Adam's steps come one after another.",
    ]
    notes += [
        f"{METHODS[method]}'s best trial is not within the budget on the validation rows."
        for method, best in metrics["best"].items()
        if best and not best["within_budget"]
    ]
    notes += [
        f"{names.SEARCHES[trial['search']]}, trial {trial['number']} failed: {trial['error']}"
        for trial in metrics["trials"]
        if trial["error"]
    ]
    notes += [names.SHORTENED] if any(each["shortened"] for each in searches.values()) else []
    return Table("Searches", header, rows, notes)


def step_tables(metrics: Metrics) -> list[Table]:
    steps = metrics["searches"].get("adam", {}).get("steps")
    if not steps:
        return []
    total = sum(step["mean_step"] for step in steps.values()) or 1
    rows = [
        [name, number(s["loss_share"]), number(s["mean_step"] / total), f"{s['mean_step']:.4f}"]
        for name, s in steps.items()
    ]
    header = ["Weight", "Share of the loss", "Share of the steps", "Mean step"]
    note = (
        "PFA's paper says that each weight's step is in proportion to its share of the loss. If "
        "so, the two shares agree. If Adam cancels the scale of each gradient, every share of the "
        "steps is near a third."
    )
    return [Table("Are the modified Adam's steps proportional?", header, rows, [note])]


def front_table(metrics: Metrics) -> Table:
    front = [trial for trial in metrics["trials"] if trial["on_front"]]
    rows = [
        [
            f"{names.SEARCHES[trial['search']]} {trial['number']}",
            *(number(trial[name]) for name in _TUNED),
            settings(trial["weights"]),
        ]
        for trial in sorted(front, key=lambda trial: -trial["accuracy"])
    ]
    header = ["Trial", *(names.figure(name, metrics) for name in _TUNED), "Weights"]
    note = (
        "No other trial that passed the guard is as good in all three figures, and better in "
        "one. An attack below chance counts as chance."
    )
    return Table("Pareto front", header, rows, [note])


def marked(title: str, row: Metrics) -> str:
    return title + " †" * row["shortened"] + " ‡" * row.get("one_class", False)


def spread(figure: Metrics | None, digits: int = 3) -> str:
    if figure is None or figure["value"] is None:
        return "withheld" if figure and figure.get("withheld") else "n/a"
    deviation = "" if figure["sd"] is None else f" ± {figure['sd']:.{digits}f}"
    return f"{figure['value']:.{digits}f}{deviation}"


def number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def settings(chosen: dict[str, float]) -> str:
    return ", ".join(f"{name.removesuffix('_weight')} {value:g}" for name, value in chosen.items())


def _notes(metrics: Metrics, rows: dict[str, Metrics]) -> list[str]:
    """What a reader needs to read these rows rightly."""
    n_seeds, notes = len(metrics["seeds"]), []
    if chance := next((row["chance"] for row in rows.values() if row["chance"]), None):
        groups = " & ".join(metrics["data"]["attributes"])
        notes.append(f"Attack: balanced accuracy on {groups}; chance is {chance:.3f} (AUC 0.5).")
    if any(row["shortened"] for row in rows.values()):
        notes.append(names.SHORTENED)
    if any(row["one_class"] for row in rows.values()):
        notes.append("‡ Predicted one class for everyone, with at least one seed.")
    if not all(row["all_groups"] for row in rows.values()):
        notes.append("Gaps leave out groups of under 11 people, so the full gap may be wider.")
    figures = (each for row in rows.values() for each in row.values() if isinstance(each, dict))
    if any(figure.get("withheld") for figure in figures):
        notes.append("A figure that rests on under 11 people is withheld, below three seeds.")
    for title, row in rows.items():
        if row["error"]:
            extent = f" with {n_seeds - len(row['seeds'])} of its seeds" if row["seeds"] else ""
            notes.append(f"{title} failed{extent}: {row['error']}")
    return notes
