from dataclasses import replace

import pytest

from fairrep.baselines.majority import Majority
from fairrep.experiments.trials import store
from fairrep.experiments.trials.stacks import stacks_of
from fairrep.experiments.trials.trial import Trial
from tests.trials import cohort, plan, untimed

TRAIN, TEST = cohort(400, 0), cohort(400, 1)
GUESS = Trial("majority", {}, 0)


def kept(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*.json")}


def test_a_finished_trial_is_not_run_again_and_a_damaged_one_is(tmp_path):
    (first,) = plan(tmp_path).on_test(TRAIN, TEST).run([GUESS], 1)
    before = kept(tmp_path)
    assert plan(tmp_path).on_test(TRAIN, TEST).run([GUESS], 1) == [first]
    assert kept(tmp_path) == before

    next(iter(before)).write_text("{")
    (again,) = plan(tmp_path).on_test(TRAIN, TEST).run([GUESS], 1)
    assert untimed(again.found) == untimed(first.found)


def test_no_trial_is_taken_from_other_data_or_settings(tmp_path):
    one_cell = TRAIN.features.copy()
    one_cell.iloc[7, 0] += 1
    runs = [
        (plan(tmp_path), TRAIN, TEST, GUESS),
        (plan(tmp_path), replace(TRAIN, features=one_cell), TEST, GUESS),
        (plan(tmp_path), replace(TRAIN, positive=0), TEST, GUESS),
        (plan(tmp_path), TRAIN, cohort(400, 2), GUESS),
        (plan(tmp_path, model={"max_gap": 0.1}), TRAIN, TEST, GUESS),
        (plan(tmp_path, model={"constraint": "error_rate"}), TRAIN, TEST, GUESS),
        (plan(tmp_path, probe_people=100), TRAIN, TEST, GUESS),
        (plan(tmp_path), TRAIN, TEST, replace(GUESS, seed=1)),
        (plan(tmp_path), TRAIN, TEST, replace(GUESS, label_noise=0.1)),
    ]
    for count, (each, train, test, trial) in enumerate(runs, 1):
        each.on_test(train, test).run([trial], 1)
        assert len(kept(tmp_path)) == count


def test_the_digest_of_code_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_SOURCE", tmp_path)
    package = tmp_path / "fairrep"
    package.mkdir()
    (package / "method.py").write_text("from fairrep.loop import STEPS")

    def digest_with(**modules):
        for name, source in modules.items():
            (package / f"{name}.py").write_text(source)
        return store.code_digest.__wrapped__("fairrep.method")

    first = digest_with(loop="STEPS = 1", other="")
    assert digest_with(other="STEPS = 2") == first
    assert digest_with(loop="STEPS = 2") != first


def test_a_failure_spares_the_rest_of_its_stack_and_is_not_kept(tmp_path):
    trials = [Trial("pfa", {"epochs": 1, "privacy_weight": weight}, 0) for weight in (0.1, -1)]
    assert len(stacks_of(trials, 5)) == 1
    good, bad = plan(tmp_path).on_test(TRAIN, TEST).run(trials, 5)
    assert good.error is None
    assert "privacy_weight must be" in bad.error
    assert len(kept(tmp_path)) == 1


def test_an_unforeseen_error_is_named_but_not_quoted(tmp_path, monkeypatch, caplog):
    def fail(*_):
        raise KeyError("patient 10006")

    monkeypatch.setattr(Majority, "_learn", fail)
    (failed,) = plan(tmp_path).on_test(TRAIN, TEST).run([GUESS], 1)
    assert failed.error == "KeyError"
    assert "10006" not in caplog.text


@pytest.mark.parametrize(
    ("other", "n_stacks"),
    [
        (Trial("pfa", {}, 1), 1),
        (Trial("pfa", {"max_gap": 0.1, "fairness_weight": 1}, 0), 1),
        (Trial("pfa", {"preset": "paper"}, 0), 2),
        (Trial("pfa", {}, 0, label_noise=0.1), 2),
        (Trial("pfa", {}, 0, balance=True), 2),
        (Trial("difffair", {}, 0), 2),
    ],
)
def test_only_trials_that_share_rows_and_networks_are_stacked(other, n_stacks):
    assert len(stacks_of([Trial("pfa", {}, 0), other], 5)) == n_stacks
