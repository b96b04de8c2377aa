import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from distributed.utils import get_mp_context

from ceptron import CeptronError, MLPClassifier, MLPRegressor
from ceptron.hints import Invariance
from ceptron.parallel import cluster
from ceptron.selection import cross_validate, select_model

IMPORTS = ["distributed", "pandas", "joblib", "ceptron.training.fit", "ceptron.kernels.engine"]


def probabilities(X, y, **settings):
    return (
        MLPClassifier(**{"n_members": 6, "random_state": 0} | settings).fit(X, y).predict_proba(X)
    )


@pytest.fixture
def client(request):
    """A cluster of its own. Its workers are forks of a process that has made their imports."""
    method = getattr(request, "param", "spawn" if sys.platform == "win32" else "forkserver")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        if method == "forkserver":
            get_mp_context().set_forkserver_preload(IMPORTS)
        with LocalCluster(**options) as workers, Client(workers) as connection:
            yield connection


def executed(client):
    return sorted(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("client", ["spawn"], indirect=True)  # new processes, as a user has
def test_a_cluster_gives_the_local_results_and_gets_the_table_once(client, rng, run, monkeypatch):
    X = rng.normal(size=(2600, 30))
    y, plain = (
        (X[:, 0] * X[:, 1] > 0) * 1,
        MLPClassifier(8, solver="adam", max_iter=4, random_state=0),
    )
    np.savetxt("t.csv", np.column_stack([X, y])[:300], delimiter=",")
    sent, register = [], Client.register_plugin
    monkeypatch.setattr(
        Client,
        "register_plugin",
        lambda s, plugin: sent.append(len(getattr(plugin, "data", ""))) or register(s, plugin),
    )
    for work in (
        lambda: MLPClassifier(8, max_iter=3, random_state=0).fit(X, y).predict_proba(X),
        lambda: cross_validate(plain, X, y, baseline=plain).probabilities,
        lambda: select_model(plain, X, y, [2, 4], cv=2).errors,
        lambda: probabilities(
            X[:200], y[:200], n_members=2, hints=[Invariance(lambda rows: -rows)]
        ),
    ):
        expected, before, sent[:] = work(), sum(executed(client)), []
        with joblib.parallel_config(backend="dask"):
            assert np.array_equal(work(), expected)
        assert sum(executed(client)) >= before + 3
        table, *others = sorted(sent, reverse=True)  # each stage sends its folds and encoders
        assert table < 1.3 * X.nbytes
        assert max(others) < 0.4 * X.nbytes
    assert min(executed(client)) > 0
    assert not parcels(client)

    for out, flags in (
        ("here", ""),
        ("there", f"--scheduler {client.scheduler.address} --checkpoint"),
    ):
        run(f"train t.csv --n-members 4 --seed 0 --out {out} {flags}")
    assert Path("there").read_bytes() == Path("here").read_bytes()
    with joblib.parallel_config(backend="dask"), pytest.raises(CeptronError, match="diverged"):
        MLPRegressor(solver="sgd", learning_rate_init=1e6).fit(X, X[:, 0])


@pytest.mark.parametrize("after", [0, 3])
def test_a_killed_worker_changes_nothing(after, client, blobs):
    expected, (address, victim) = (
        probabilities(*blobs, n_members=24),
        min(client.run(os.getpid).items()),
    )

    def kill():
        def count(dask_worker):
            return dask_worker.state.executed_count + dask_worker.state.executing_count

        deadline = time.monotonic() + 120  # or a worker that gets no job would hang the test
        while client.run(count, workers=[address])[address] <= after:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        os.kill(victim, 9)

    with ThreadPoolExecutor(1) as pool, joblib.parallel_config(backend="dask"):
        killing = pool.submit(kill)
        assert np.array_equal(probabilities(*blobs, n_members=24), expected)
        assert killing.result(0) is None


def parcels(client):
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in plugins.values() for name in names if "ceptron" in name]


def test_the_table_of_a_killed_client_is_released(client):
    code = f"""
import distributed, joblib, numpy as np, ceptron
with distributed.Client({client.scheduler.address!r}), joblib.parallel_config(backend="dask"):
    ceptron.MLPRegressor(n_members=500).fit(np.random.rand(900, 5), np.random.rand(900))
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while not parcels(client):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert any(time.sleep(0.1) or not parcels(client) for _ in range(600))


def test_a_verbose_fit_reports_from_a_cluster(client, blobs, capsys):
    with joblib.parallel_config(backend="dask"):
        found = probabilities(*blobs, verbose=True)
    assert any(capsys.readouterr())
    assert np.array_equal(found, probabilities(*blobs))


def test_a_missing_cluster_or_extra_is_named(run, blobs, monkeypatch):
    np.savetxt("t.csv", np.column_stack(blobs), delimiter=",")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as gone:
        address = gone.scheduler_address
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    assert f"No Dask scheduler answers at {address}" in run(
        f"train t.csv --out m --scheduler {address}", fails=True
    )
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in run(
        f"select t.csv --out m --scheduler {address}", fails=True
    )
