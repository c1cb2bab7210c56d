"""Results for the console."""

import textwrap
from collections.abc import Iterable, Sequence

from fairrep.report import comparison, opening
from fairrep.report.alerts import alerts
from fairrep.report.comparison import Metrics
from fairrep.report.wording import (
    CERTIFICATE_LIMITS,
    OUTCOMES,
    Figure,
    at_most,
    method_of,
    printable,
)

_WIDTH = 100


def summary_lines(metrics: Metrics) -> list[str]:
    """The few lines that say how one model did."""
    paragraphs = [
        *opening.synthetic_notes(metrics),
        f"Verdict: {OUTCOMES[metrics['verdict']]}. {opening.budget(metrics)}",
        " ".join(opening.was_it_met(metrics)[1:]),
        " ".join(opening.cost(metrics)),
        *alerts(metrics),
    ]
    if metrics["verdict"] == "not_enough_data":
        paragraphs.append(" ".join(opening.small_groups(metrics)))
    return _wrapped(paragraphs)


def comparison_table(models: Sequence[Metrics]) -> str:
    """Several models on the same people, one line each, with a key below."""
    first = models[0]
    name = first["groupings"][-1]["name"]
    rows = [["", "accuracy", "gap", "at most", "verdict", "latent", "code", "certified"]]
    rows += [_row(metrics, name) for metrics in models]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    key = [opening.budget(first)]
    for position, attribute in enumerate(first["groupings"][:-1]):
        outcomes = (OUTCOMES[each["groupings"][position]["verdict"]["outcome"]] for each in models)
        key.append(f"Verdicts by {attribute['name']} alone: {', '.join(outcomes)}.")
    if first["majority_share"]["value"] is not None:
        key.append(f"Guessing the commonest class has accuracy {_number(first['majority_share'])}.")
    if any(row[2].startswith(">=") for row in rows):
        key.append(">=: the gap among the rates that can be shown. The full one may be far wider.")
    attack = first["attacks"] and first["attacks"]["code"][name]
    chance = f" (chance: {attack['chance']:.3f})" if attack else ""
    key.append(
        f"latent, code: balanced accuracy of the best attack on {name}{chance}. "
        f"certified: the most that any attacker can reach from the code. {CERTIFICATE_LIMITS}"
    )
    said = [(method_of(each), warning) for each in models for warning in alerts(each)]
    for warning in dict.fromkeys(warning for _, warning in said):
        subjects = [method for method, each in said if each == warning]
        key.append(warning if len(subjects) == len(models) else f"{', '.join(subjects)}: {warning}")
    return "\n".join([*_wrapped(opening.synthetic_notes(first)), *table, "", *_wrapped(key)])


def _row(metrics: Metrics, name: str) -> list[str]:
    finest = metrics["groupings"][-1]
    gap = comparison.budget_gap(metrics, finest)
    among = finest["gaps_among_shown"].get(metrics["budget"]["constraint"])
    attacks = [
        metrics["attacks"] and metrics["attacks"][output][name] for output in ("latent", "code")
    ]
    certificate = metrics["certificates"] and metrics["certificates"]["code"][name]
    return [
        method_of(metrics),
        _number(metrics["accuracy"]),
        f">={_number(among)}" if among else _number(gap),
        "-" if gap["high"] is None else f"{float(at_most(gap['high'])) / 100:.3f}",
        "one class only" if metrics["one_class"] else OUTCOMES[metrics["verdict"]],
        *(_number(attack["balanced_accuracy"]) if attack else "-" for attack in attacks),
        f"{certificate['balanced_accuracy']:.3f}" if certificate else "-",
    ]


def _number(figure: Figure) -> str:
    if figure["value"] is None:
        return "withheld" if figure.get("withheld") else "undefined"
    return f"{figure['value']:.3f}"


def _wrapped(paragraphs: Iterable[str]) -> list[str]:
    clean = map(printable, paragraphs)
    return [line for text in clean for line in textwrap.wrap(text, _WIDTH, break_on_hyphens=False)]
