"""Threads and processes give one model, and share the cores."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest

from ceptron import MLPClassifier
from ceptron.parallel import threads


def probabilities(X, y, **settings):
    return (
        MLPClassifier(**{"n_members": 6, "random_state": 0} | settings).fit(X, y).predict_proba(X)
    )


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
def test_nested_work_fills_the_budget_and_no_more(n_jobs):
    crowd = Crowd()
    threads.run_all([partial(threads.run_all, [crowd.job] * 6, None)] * 2, n_jobs)
    assert crowd.most == n_jobs
    assert threads._process.budget.taken == threads._process.fits == 0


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
    "settings",
    [{}, {"solver": "adam", "hidden_layer_sizes": (400, 400), "n_members": 1, "max_iter": 3}],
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
X = X.assign(s=np.where(X.a > 0, "u", " v"))
X = X.assign(k=pd.Categorical(X.b.round()), t=pd.date_range("2024", periods=3000))
y = pl.Series(np.where(X.c > 0, "yes", "no"))
def fit(_=None):
    model = ceptron.MLPClassifier((200, 200), solver="adam", max_iter=3, tol=0, random_state=0)
    model.fit(X, y)
    with warnings.catch_warnings(record=True) as caught:
        score = model.score(X.assign(s="w"), y)
        return model.loss_, score, _ is None or "never saw" in str(caught[0].message)
expected = fit()
other = ceptron.MLPRegressor(random_state=0)
threading.Thread(target=other.fit, args=(X.iloc[:300, :8], X.a[:300])).start()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(fit, range(4)).get(60) == [expected] * 4
"""
    subprocess.run(
        [sys.executable, "-c", code],
        check=True,
        timeout=200,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
    )


def test_a_cpu_quota_bounds_the_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(joblib.externals.loky.backend.context, "_cpu_count_cgroup", lambda _: 1)
    assert threads.thread_budget(None) == threads.thread_budget(-1) == 1
