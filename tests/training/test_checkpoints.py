import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from ceptron import load
from ceptron.base.errors import CeptronError
from ceptron.training import checkpoints
from ceptron.training.progress import ProgressBar

COMMAND = [sys.executable, "-m", "ceptron"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "flags",
    [
        "--n-members 3 --max-iter 12",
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
    line, epochs = f"train t.csv --hidden 4 --max-iter 25 {flags} --n-jobs 1 --seed 1", []

    def epoch(self, number, share, curves):
        epochs.append(number)
        if len(epochs) == last:
            raise Killed

    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVE_SHARE", np.inf)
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
    line = "train t.csv --n-members 10 --out m --checkpoint saved"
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
    run(f"train t.csv --n-members 10 --out whole --seed {load('m').settings_['seed']}")
    assert np.array_equal(load("m").predict(X), load("whole").predict(X))
    assert os.listdir("saved") == ["notes.txt"]


@pytest.mark.parametrize(
    "fault", ["--solver lbfgs --loss poisson", "--solver sgd --learning-rate-init 1e9 --n-init 2"]
)
def test_a_refused_run_does_not_block_the_corrected_one(fault, run, rng, monkeypatch):
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", 0)
    np.savetxt("t.csv", rng.normal(size=(60, 3)), delimiter=",")
    line = "train t.csv --out m --hidden 4 --max-iter 20 --checkpoint"
    run(f"{line} {fault}", fails=True)
    assert "Resuming" not in run(f"{line} --solver lbfgs").stderr
    assert sorted(os.listdir()) == ["m", "t.csv"]


def test_an_error_late_in_a_run_loses_no_progress_and_blocks_nothing(run, blobs, monkeypatch):
    def epoch(self, number, share, curves):
        if number == 9:
            raise CeptronError("The cluster is gone.")

    np.savetxt("t.csv", np.column_stack(blobs), delimiter=",")
    line = "train t.csv --out m --solver adam --hidden 4 --max-iter 12 --checkpoint"
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", 0)
    for flags, resumes in (("", True), ("--alpha 1", False)):
        with monkeypatch.context() as failing:
            failing.setattr(ProgressBar, "epoch", epoch)
            run(line, fails=True)
        assert ("Resuming" in run(f"{line} {flags}").stderr) == resumes
