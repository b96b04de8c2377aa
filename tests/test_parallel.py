"""Threads, processes, a cluster on loopback, and runs that are killed."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from ceptron import CeptronError, MLPClassifier, MLPRegressor, load
from ceptron.base import cluster, threads
from ceptron.cli.progress import ProgressBar
from ceptron.hints import Invariance
from ceptron.selection import cross_validate, select_model
from ceptron.training import checkpoints

COMMAND = [sys.executable, "-m", "ceptron"]


def probabilities(X, y, **settings):
    return MLPClassifier(**{"n_members": 6, "random_state": 0} | settings).fit(X, y).predict_proba(X)


class Crowd:
    """Jobs that count how many of them run at once."""

    def __init__(self):
        self.now, self.most, self.lock = 0, 0, threading.Lock()

    def job(self):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.02)
        with self.lock:
            self.now -= 1


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_nested_work_fills_the_seats_and_no_more(n_jobs):
    crowd = Crowd()
    threads.run_all([partial(threads.run_all, [crowd.job] * 6, None)] * 2, n_jobs)
    assert crowd.most == n_jobs
    assert threads._process.seats.taken == threads._process.fits == 0


def test_fits_from_several_threads_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    crowd, together = Crowd(), threading.Barrier(3)

    def fit(_):
        with threads.working(None):
            together.wait()
            threads.run_all([crowd.job] * 5, None)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fit, range(3)))
    assert crowd.most <= 3


def test_a_failure_cancels_the_other_jobs():
    def endless():
        while True:
            threads.stop_if_cancelled()

    with pytest.raises(ZeroDivisionError):
        threads.run_all([endless, lambda: 1 / 0, endless], 2)
    assert not [thread for thread in threading.enumerate() if thread.name == "ceptron"]


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "adam", "hidden_layer_sizes": (400, 400), "n_members": 1, "max_iter": 3}]
)
def test_one_model_from_any_threads_and_processes(settings, blobs):
    fit = partial(probabilities, *blobs, **settings)
    expected, results = fit(n_jobs=1), [fit(n_jobs=2), fit(n_jobs=5)]
    with ThreadPoolExecutor(3) as pool:
        results += pool.map(lambda _: fit(n_jobs=2), range(3))
    results += joblib.Parallel(2)(joblib.delayed(fit)() for _ in range(2))
    assert all(np.array_equal(result, expected) for result in results)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_after_a_fork_during_another_fit():
    code = """
import multiprocessing, threading, warnings, numpy as np, polars as pl, pandas as pd, ceptron
X = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 8)), columns=list("abcdefgh"))
X = X.assign(s=np.where(X.a > 0, "u", " v"), k=pd.Categorical(X.b.round()), t=pd.date_range("2024", periods=3000))
y = pl.Series(np.where(X.c > 0, "yes", "no"))
def fit(_=None):
    model = ceptron.MLPClassifier((200, 200), solver="adam", max_iter=3, tol=0, random_state=0).fit(X, y)
    with warnings.catch_warnings(record=True) as caught:
        return model.loss_, model.score(X.assign(s="w"), y), _ is None or "never saw" in str(caught[0].message)
expected = fit()
other = ceptron.MLPRegressor(random_state=0)
threading.Thread(target=other.fit, args=(X.iloc[:300, :8], X.a[:300])).start()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(fit, range(4)).get(60) == [expected] * 4
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=200, env=os.environ | {"OMP_NUM_THREADS": "2"})


@pytest.fixture
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as workers, Client(workers) as connection:
        yield connection


def executed(client):
    return sorted(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_cluster_gives_the_local_results_and_gets_the_table_once(client, rng, run, monkeypatch):
    X = rng.normal(size=(2600, 30))
    y, plain = (X[:, 0] * X[:, 1] > 0) * 1, MLPClassifier(8, solver="adam", max_iter=4, random_state=0)
    np.savetxt("t.csv", np.column_stack([X, y])[:300], delimiter=",")
    sent, register = [], Client.register_plugin
    monkeypatch.setattr(
        Client, "register_plugin", lambda s, plugin: sent.append(len(plugin.data)) or register(s, plugin)
    )
    for work in (
        lambda: MLPClassifier(8, max_iter=3, random_state=0).fit(X, y).predict_proba(X),
        lambda: cross_validate(plain, X, y, baseline=plain).probabilities,
        lambda: select_model(plain, X, y, [2, 4], cv=2).errors,
        lambda: probabilities(X[:200], y[:200], n_members=2, hints=[Invariance(lambda rows: -rows)]),
    ):
        expected, before, sent[:] = work(), sum(executed(client)), []
        with joblib.parallel_config(backend="dask"):
            assert np.array_equal(work(), expected)
        assert sum(executed(client)) >= before + 3
        assert sum(sent) < 1.7 * X.nbytes
    assert min(executed(client)) > 0
    assert not [
        name
        for names in client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        for name in names
        if "ceptron" in name
    ]

    for out, flags in (("here", ""), ("there", f"--scheduler {client.scheduler.address} --checkpoint")):
        run(f"train t.csv --members 4 --seed 0 --out {out} {flags}")
    assert Path("there").read_bytes() == Path("here").read_bytes()
    with joblib.parallel_config(backend="dask"), pytest.raises(CeptronError, match="diverged"):
        MLPRegressor(solver="sgd", learning_rate_init=1e6).fit(X, X[:, 0])


@pytest.mark.parametrize("after", [0, 3])
def test_a_killed_worker_changes_nothing(after, client, blobs):
    expected, (address, victim) = probabilities(*blobs, n_members=24), min(client.run(os.getpid).items())

    def kill():
        count = lambda dask_worker: dask_worker.state.executed_count + dask_worker.state.executing_count  # noqa: E731
        while client.run(count, workers=[address])[address] <= after:
            time.sleep(0.005)
        os.kill(victim, 9)

    with ThreadPoolExecutor(1) as pool, joblib.parallel_config(backend="dask"):
        killing = pool.submit(kill)
        assert np.array_equal(probabilities(*blobs, n_members=24), expected)
        assert killing.result(0) is None


def test_a_missing_cluster_or_extra_is_named(run, blobs, monkeypatch):
    np.savetxt("t.csv", np.column_stack(blobs), delimiter=",")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as gone:
        address = gone.scheduler_address
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    assert f"No Dask scheduler answers at {address}" in run(f"train t.csv --out m --scheduler {address}", fails=True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in run(f"select t.csv --out m --scheduler {address}", fails=True)


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "flags",
    [
        "--members 3 --epochs 12",
        "--solver adam --dropout 0.1 --early-stopping --n-init 2 --solver-option schedule=cosine",
        "--solver sgd",
        "--solver backprop --solver-option emphasis=difficult",
        "--solver lbfgs",
        "--solver hybrid",
        "--solver hybrid --solver-option method=lbfgs",
        "--solver lm",
        "--solver bayes --solver-option per_input=true",
    ],
)
def test_every_solver_resumes_to_the_last_bit(flags, run, blobs, monkeypatch):
    np.savetxt("t.csv", np.column_stack(blobs), delimiter=",")
    line, epochs = f"train t.csv --hidden 4 --epochs 25 {flags} --jobs 1 --seed 1", []

    def epoch(self, number, share, curves):
        epochs.append(number)
        if len(epochs) == last:
            raise Killed

    monkeypatch.setattr(checkpoints.Bookmark, "due", lambda _: True)
    monkeypatch.setattr(ProgressBar, "epoch", epoch)
    last = 0
    run(f"{line} --out whole")
    total = len(epochs)
    for last in (7, 12, 12):  # noqa: B007
        epochs.clear()
        with pytest.raises(Killed):
            run(f"{line} --out resumed --checkpoint")
    epochs.clear()
    last = 0
    assert "Resuming" in run(f"{line} --out resumed --checkpoint").stderr
    assert len(epochs) < total - 20
    assert Path("resumed").read_bytes() == Path("whole").read_bytes()
    assert not Path("resumed.checkpoint").exists()


def test_a_killed_process_resumes_with_its_own_seed_and_only_its_own_run(run, rng):
    X = rng.normal(size=(1500, 6))
    np.savetxt("t.csv", np.column_stack([X, X[:, 0] * X[:, 1]]), delimiter=",")
    np.savetxt("other.csv", np.column_stack([X, X[:, 0] * X[:, 2]]), delimiter=",")
    line = "train t.csv --members 10 --out m --checkpoint saved"
    with subprocess.Popen([*COMMAND, *line.split()]) as process:
        while len(files := sorted(Path("saved").glob("*.progress"))) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not Path("m").exists()
    files[0].write_bytes(files[0].read_bytes()[:-9])
    assert "its table" in run(line.replace("t.csv", "other.csv"), fails=True)
    assert "its settings" in run(f"{line} --dropout 0", fails=True)
    Path("saved/notes.txt").touch()
    run(line)
    run(f"train t.csv --members 10 --out whole --seed {load('m').settings_['seed']}")
    assert np.array_equal(load("m").predict(X), load("whole").predict(X))
    assert os.listdir("saved") == ["notes.txt"]
