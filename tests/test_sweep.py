import shutil
import threading
import time

import pandas as pd
import psutil
import pytest
from builders import scenario_of, summary_of
from distributed import Client, LocalCluster
from scipy.special import expit

import netdesign
from netdesign.sweep import runner
from netdesign.sweep.tasks import Task, perform

LINK = [("A", "B", 4, 0.5, {"existing_capacity": 1})], [("A", "B", 100, 2, 8)]


@pytest.fixture
def folder(tmp_path):
    netdesign.save(scenario_of(*LINK), tmp_path / "in")
    return tmp_path / "in"


def test_a_grid_resumes_without_repeating_runs(folder, tmp_path, cli):
    command = (
        "sweep",
        folder,
        "--vary",
        "limits.budget=5,none",
        "--vary",
        "factors.fare=1,1.5",
        "--out",
        tmp_path / "out",
    )
    assert "riders ignore the fare" in cli(*command).err
    table = pd.read_csv(tmp_path / "out" / "sweep.csv")
    assert table["utility"].tolist() == pytest.approx([17, 28, 150 * expit(1) + 0.5, 250 * expit(1) + 0.5], abs=0.03)
    runs = [tmp_path / "out" / name for name in table["folder"]]
    before = [summary_of(run)["seconds"] for run in runs]
    shutil.rmtree(runs[1])
    assert "3 of 4 runs were already done" in cli(*command).out
    assert [summary_of(run)["seconds"] == seconds for run, seconds in zip(runs, before, strict=True)] == [
        True,
        False,
        True,
        True,
    ]
    (folder / "demand.csv").write_text((folder / "demand.csv").read_text().replace("100", "200"))
    assert not runner.Sweep(
        netdesign.load(folder), command[3:6:2], tmp_path / "out", {"method": "auto", "seed": 0, "time_limit": None}
    ).summaries


def test_a_failed_run_does_not_lose_the_rest(folder, tmp_path, cli):
    said = cli(
        "sweep",
        folder,
        "--vary",
        "limits.budget=1,99",
        "--vary",
        "limits.max_delay=0",
        "--out",
        tmp_path / "out",
        expect=1,
    ).err
    table = pd.read_csv(tmp_path / "out" / "sweep.csv")
    assert (
        table["status"].tolist() == ["failed", "work_limit"] and "max_delay" in table["error"][0] and "failed" in said
    )


def test_a_larger_budget_never_gives_less(tmp_path, monkeypatch):
    def unlucky(scenario, tasks, workers):
        for position, task in tasks.items():
            is_unlucky = task.changes["limits.budget"] > 5 and not task.offer
            yield position, perform(scenario, Task({"limits.budget": 1}, task.options) if is_unlucky else task)

    monkeypatch.setattr(runner, "in_processes", unlucky)
    sweep = runner.Sweep(scenario_of(*LINK), ["limits.budget=20,5,10"], tmp_path, {})
    sweep.run(lambda: None)
    assert len(set(sweep.table()["utility"])) == 1 and sweep.table()["utility"][0] == pytest.approx(17, abs=0.01)
    assert summary_of(tmp_path / "runs" / "limits.budget=20")["settings"]["limits"]["budget"] == 20


@pytest.mark.parametrize(
    ("vary", "message"),
    [("budget=1,2", "Did you mean limits.budget"), ("limits.budget=1,x", "'x'"), ("limits.budget", "with its values")],
)
def test_a_bad_grid_is_refused_before_any_run(folder, tmp_path, cli, vary, message):
    assert message in cli("sweep", folder, "--vary", vary, "--out", tmp_path / "out", expect=2).err
    assert not (tmp_path / "out").exists()


def test_a_cluster_that_loses_a_worker(folder, tmp_path):
    scenario = netdesign.load(folder)
    shutil.rmtree(folder)  # the workers have only what is sent to them
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        killed = []

        def kill_a_busy_worker():
            while not killed:
                busy = [worker for worker, keys in client.processing().items() if any("perform" in key for key in keys)]
                killed.extend(
                    psutil.Process(nanny.pid) for nanny in cluster.workers.values() if nanny.worker_address in busy[:1]
                )
                time.sleep(0.02)
            killed[0].kill()

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        sweep = runner.Sweep(
            scenario, ["limits.budget=1,2,3,4"], tmp_path / "out", {}, scheduler=cluster.scheduler_address
        )
        sweep.run(lambda: None)
        assert not killed[0].is_running()
    assert sweep.table()["utility"].tolist() == pytest.approx([5, 8, 11, 14], abs=0.01)
