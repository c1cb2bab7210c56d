import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from fairrep import load
from tests.commands import Command, checkout, kedro, recorded_runs, refusal, snapshot, strict_json


def arguments(seed, more=""):
    return ["run", "-e", "german", "-p", "pfa", "--params", f"model.epochs=2,seed={seed}{more}"]


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """A folder whose first three runs started together, two of them in one environment."""
    project = checkout(tmp_path_factory.mktemp("raced"))
    commands = [
        Command("kedro", *arguments(1), cwd=project),
        Command("kedro", *arguments(2), cwd=project),
        Command("kedro", "run", "-p", "ingest", cwd=project),
    ]
    for command in commands:
        command.wait(0)
    return project


@pytest.fixture
def project(raced, tmp_path):
    """A project with the files of an earlier run."""
    shutil.copytree(
        raced / "data", checkout(tmp_path) / "data", ignore=shutil.ignore_patterns("adult")
    )
    return tmp_path


def seed_of_the_published_run(project):
    seeds = set()
    for method in ("plain", "pfa"):
        model = load(project / "data/06_models/german" / method)
        metrics = strict_json(project / "data/08_reporting/german" / method / "metrics.json")
        report = (project / "data/08_reporting/german" / method / "report.html").read_text()
        fingerprint = model.metadata_["training_fingerprint"]
        assert metrics["data"]["fingerprints"]["train"] == fingerprint
        assert fingerprint[:12] in report
        seeds |= {model.random_state, metrics["model"]["settings"]["random_state"]}
    (seed,) = seeds
    return seed


def test_runs_at_once_corrupt_neither_each_other_nor_mlflow(raced):
    assert seed_of_the_published_run(raced) in (1, 2)
    runs = recorded_runs(raced)
    assert [run.info.status for run in runs] == ["FINISHED"] * 5
    splits = {(run.data.params["seed"], run.data.tags["fingerprint.test"]) for run in runs}
    assert len(splits) == len({fingerprint for _, fingerprint in splits}) == 3
    with closing(sqlite3.connect(raced / "mlflow.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]


def interrupted(project, number):
    """Signal a run that has saved its models, and has yet to finish their reports."""
    command = Command("kedro", *arguments(3), cwd=project).wait_for("Running assess_plain")
    os.kill(command.process.pid, number)
    return command.wait()


def test_a_killed_run_leaves_the_earlier_one_whole_and_the_next_one_works(project):
    before = snapshot(project / "data")
    assert interrupted(project, signal.SIGKILL).code == -signal.SIGKILL
    after = snapshot(project / "data")
    assert before.items() < after.items()  # its drafts are still there
    assert recorded_runs(project) == []

    kedro(*arguments(4), cwd=project)
    assert seed_of_the_published_run(project) == 4
    assert not list((project / "data").rglob(".*"))


def test_a_terminated_run_tidies_up_and_is_recorded(project):
    before = snapshot(project / "data")
    assert interrupted(project, signal.SIGTERM).code == 128 + signal.SIGTERM
    assert snapshot(project / "data") == before
    assert [run.info.status for run in recorded_runs(project)] == ["KILLED"] * 2


def fill_the_disk_at(name):
    """From the moment that the draft of `name` is opened, the system cuts every write short."""
    import sys

    def on_open(event, details):
        if event == "open" and name in str(details[0]) and ".draft" in str(details[0]):
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    sys.addaudithook(on_open)


@pytest.mark.parametrize("name", ["safetensors", "report.html"])
def test_a_full_disk_leaves_the_earlier_run_whole(project, name):
    before = snapshot(project / "data")
    command = kedro(*arguments(3), cwd=project, first=partial(fill_the_disk_at, name), code=1)
    assert "File too large" in command.output
    assert "Traceback" not in command.output
    assert snapshot(project / "data") == before
    assert all(run.info.status != "FINISHED" for run in recorded_runs(project))


def test_a_diverged_run_saves_nothing_and_is_marked_failed(project):
    before = snapshot(project / "data")
    command = kedro(*arguments(3, ",model.learning_rate=1.0e+30"), cwd=project, code=1)
    assert "diverged" in command.output
    assert "Traceback" not in command.output
    assert snapshot(project / "data") == before
    runs = recorded_runs(project)
    assert [(r.info.status, r.data.tags["error"]) for r in runs] == [
        ("FAILED", "TrainingDiverged")
    ] * 2
    assert not list(project.glob("mlruns/**/*.safetensors"))


def test_a_users_file_in_a_models_folder_is_not_deleted(project):
    (project / "data/06_models/german/pfa/notes.txt").write_text("approved in May")
    before = snapshot(project / "data")
    assert "notes.txt" in refusal(kedro(*arguments(3), cwd=project, code=2))
    assert snapshot(project / "data") == before
