"""`attack`: how well a determined learner reads people's groups from a release."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairrep.auditing import attackers, performance
from fairrep.auditing.intervals import UNDEFINED, Estimate
from fairrep.auditing.releases import cells_of, read_release
from fairrep.data.groups import Grouping
from fairrep.data.limits import MIN_SUBJECTS
from fairrep.data.people import people_by
from fairrep.data.splits import holdout

SCORED_SHARE = 0.4
CONFIDENCE_EDGES = np.linspace(0, 1, 11)
_CHECK_SHARE = 0.2
_MAX_FIT_ROWS, _MAX_ASKED_ROWS = 20_000, 40_000
# Up to this many distinct values, each seen often, counting them beats any learner.
_FEW_VALUES, _ROWS_PER_VALUE = 256, 20
# Up to this many intersections, one attacker of theirs serves every attribute as well.
_JOINT_GROUPS = 20


@dataclass(frozen=True)
class Attack:
    """The best attacker's results on people it never saw. NaN if under two groups can be scored."""

    attacker: str | None
    chance: float  # of balanced accuracy; that of AUC is 0.5
    # balanced_accuracy, auc, accuracy and majority_share, each with its interval
    estimates: dict[str, Estimate]
    left_out: tuple[str, ...]  # groups of under 11 people
    # For each scored row: group, subject, the probability given to the true group (with all
    # groups taken as equally common), and whether the plain guess was right.
    scored: pd.DataFrame = field(repr=False, compare=False)

    @property
    def balanced_accuracy(self) -> float:
        return self.estimates["balanced_accuracy"].value

    @property
    def auc(self) -> float:
        return self.estimates["auc"].value

    @property
    def accuracy(self) -> float:
        """Plain accuracy, which means little unless it beats `majority_share`."""
        return self.estimates["accuracy"].value

    @property
    def majority_share(self) -> float:
        return self.estimates["majority_share"].value

    @property
    def confidence(self) -> pd.DataFrame:
        """By group, how many rows got each tenth of probability for their true group."""
        tenths = pd.cut(self.scored["confidence"], CONFIDENCE_EDGES.tolist(), include_lowest=True)
        return tenths.groupby(self.scored["group"]).value_counts(sort=False).unstack()


def attack(
    release: Any, *, sensitive_features: Any, subjects: Any = None, seed: int = 0
) -> dict[str, Attack]:
    """Attack each attribute and their intersection.

    The release may be any table: codes, scores, decisions, or raw features with text and blanks.
    CatBoost, a neural network and nearest neighbours learn from some people, the best is chosen
    on others, and it is scored on the rest. A failed attack proves nothing; `certify` does.
    """
    return attack_table(*read_release(release, sensitive_features, subjects), seed)


def attack_table(
    release: pd.DataFrame, groupings: dict[str, Grouping], subjects: np.ndarray, seed: int
) -> dict[str, Attack]:
    finest = list(groupings.values())[-1]
    fit, check, scored = split_people(finest.codes, subjects, seed)
    joint = len(finest.labels) <= _JOINT_GROUPS
    guesses: dict[str, tuple[np.ndarray, dict[str, np.ndarray]]] = {}
    results = {}
    for name, grouping in groupings.items():
        usable = usable_groups(grouping, subjects, fit, scored)
        left_out = tuple(np.array(grouping.labels)[~usable].tolist())
        if usable.sum() < 2:
            results[name] = _no_attack(left_out)
            continue
        target = finest if joint else grouping
        if target.name not in guesses:
            guesses[target.name] = _guess(release, target.codes, fit, check, scored, seed)
        learned, probabilities = guesses[target.name]
        # Which of this grouping's usable groups each learned group belongs to.
        parent = np.zeros(len(target.labels), dtype=int)
        parent[target.codes] = grouping.codes
        merge = parent[learned, None] == np.flatnonzero(usable)
        merged = {attacker: given @ merge for attacker, given in probabilities.items()}
        results[name] = _best(merged, grouping, usable, subjects, fit, check, scored)
    return results


def split_people(
    groups: np.ndarray, subjects: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows to fit on, to choose on and to score on, with no subject in two of them."""
    scored = holdout(groups, subjects, SCORED_SHARE, seed)
    rest = np.flatnonzero(~scored)
    check = holdout(groups[rest], subjects[rest], _CHECK_SHARE, seed + 1)
    rng = np.random.default_rng(seed)
    return (
        rng.permutation(rest[~check])[:_MAX_FIT_ROWS],
        rng.permutation(rest[check])[: _MAX_FIT_ROWS // 4],
        rng.permutation(np.flatnonzero(scored))[:_MAX_ASKED_ROWS],
    )


def usable_groups(grouping: Grouping, subjects: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    """Which groups have 11 people or more, and rows in every part."""
    usable = people_by(grouping.codes, subjects, len(grouping.labels)) >= MIN_SUBJECTS
    for rows in parts:
        usable &= np.bincount(grouping.codes[rows], minlength=len(usable)) > 0
    return usable


def _guess(
    release: pd.DataFrame,
    groups: np.ndarray,
    fit: np.ndarray,
    check: np.ndarray,
    scored: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The groups learned, and each attacker's probabilities of them for `check`, then `scored`."""
    learned = pd.Index(np.unique(groups[fit]))
    rows = np.concatenate([fit, check, scored])
    release, groups = release.iloc[rows], learned.get_indexer(groups[rows])
    own, asked = np.split(np.arange(len(rows)), [len(fit)])
    stopping = asked[: len(check)][groups[asked[: len(check)]] >= 0]
    task = attackers.Task(groups, own, stopping, asked, seed)
    cells = cells_of(release)
    n_cells = cells.max() + 1
    found = {}
    if n_cells <= len(rows) / 2:
        found["frequency table"] = attackers.frequency_table(cells, task)
    if n_cells > min(_FEW_VALUES, len(fit) / _ROWS_PER_VALUE) and len(stopping):
        x = attackers.encode(release, task)
        if x.size:
            found |= {name: learner(x, task) for name, learner in attackers.LEARNERS.items()}
    return learned.to_numpy(), found or {"frequency table": attackers.frequency_table(cells, task)}


def _best(
    probabilities: dict[str, np.ndarray],
    grouping: Grouping,
    usable: np.ndarray,
    subjects: np.ndarray,
    fit: np.ndarray,
    check: np.ndarray,
    scored: np.ndarray,
) -> Attack:
    """Choose an attacker on the rows `check`, and measure it on the rows `scored`."""
    prior = np.bincount(grouping.codes[fit], minlength=len(usable))[usable]
    rows = np.concatenate([check, scored])
    truth, people = (usable.cumsum() - 1)[grouping.codes[rows]], subjects[rows]
    counted, late = usable[grouping.codes[rows]], np.arange(len(rows)) >= len(check)
    choosing, scoring = counted & ~late, counted & late

    def merit(attacker: str) -> float:
        guess = (probabilities[attacker][choosing] / prior).argmax(axis=1)
        return performance.balanced_accuracy(truth[choosing], guess, people[choosing]).value

    attacker = max(probabilities, key=merit) if choosing.any() else next(iter(probabilities))
    truth, people, given = truth[scoring], people[scoring], probabilities[attacker][scoring]
    balanced = (given + 1e-12) / prior
    balanced /= balanced.sum(axis=1, keepdims=True)
    estimates = {
        "balanced_accuracy": performance.balanced_accuracy(truth, balanced.argmax(axis=1), people),
        "auc": performance.auc(truth, balanced, people),
        "accuracy": performance.accuracy(truth, given.argmax(axis=1), people),
        "majority_share": performance.majority_share(truth, people),
    }
    labels = np.array(grouping.labels)
    details = {
        "group": labels[usable][truth],
        "subject": people,
        "confidence": balanced[np.arange(len(truth)), truth],
        "right": given.argmax(axis=1) == truth,
    }
    left_out = tuple(labels[~usable].tolist())
    return Attack(attacker, 1 / int(usable.sum()), estimates, left_out, pd.DataFrame(details))


def _no_attack(left_out: tuple[str, ...]) -> Attack:
    figures = ("balanced_accuracy", "auc", "accuracy", "majority_share")
    nobody = pd.DataFrame(columns=["group", "subject", "confidence", "right"], dtype=float)
    return Attack(None, np.nan, dict.fromkeys(figures, UNDEFINED), left_out, nobody)
