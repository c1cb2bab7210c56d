"""A real Dask cluster of two worker processes, on loopback."""

import os
import signal
import sys
import threading
import time

import pytest
from distributed import Client, LocalCluster

from fairrep.errors import InputError
from fairrep.experiments.trials.parallel import as_finished
from fairrep.experiments.trials.trial import Trial
from tests.trials import cohort, plan, untimed

TRAIN, TEST = cohort(600, 0), cohort(400, 1)
TRIALS = [Trial("plain", {"epochs": 2}, seed, ("attack",)) for seed in range(8)]


def results(folder, **where):
    outcomes = plan(folder, **where).on_test(TRAIN, TEST).run(TRIALS, 2)
    assert [outcome.error for outcome in outcomes] == [None] * len(TRIALS)
    return [untimed(outcome.found) for outcome in outcomes]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    found = results(tmp_path_factory.mktemp("serial"))
    assert found[0] != found[1]
    return found


def test_local_processes_give_the_serial_results(serial, tmp_path):
    assert results(tmp_path, jobs=2) == serial


def test_a_cluster_gives_the_serial_results_though_a_busy_worker_is_killed(serial, tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False},
            local_directory=str(tmp_path / "dask"),
            **loopback,
        ) as cluster,
        Client(cluster, set_as_default=False) as watcher,
    ):
        processes, killed, over = watcher.run(os.getpid), [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not over.is_set():
                for worker in [w for w, tasks in watcher.processing().items() if tasks][:1]:
                    os.kill(processes[worker], signal.SIGKILL)
                    killed.append(worker)
                time.sleep(0.02)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            found = results(tmp_path / "trials", cluster=cluster.scheduler_address)
        finally:
            over.set()
            killer.join()
    assert killed
    assert found == serial


def test_a_cluster_without_dask_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"fairrep\[cluster\]"):
        list(as_finished([int], cluster="unused"))
