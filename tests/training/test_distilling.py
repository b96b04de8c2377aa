import re

import numpy as np
import pytest

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill, load


@pytest.mark.parametrize("task", ["classification", "multilabel", "regression"])
def test_a_student_fits_its_budget_and_follows_its_teacher(task, rng, tmp_path):
    X = rng.normal(size=(2400, 4))
    signal = np.column_stack([np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2], X[:, 3]]) + rng.normal(
        0, 0.2, (2400, 2)
    )
    y = {
        "classification": (signal > 0).sum(axis=1),
        "multilabel": signal > 0,
        "regression": 100 * signal[:, 0],
    }[task]
    teacher = (MLPRegressor if task == "regression" else MLPClassifier)(
        n_members=3, random_state=0
    ).fit(X[:600], y[:600])
    student = distill(teacher, X[:600], max_bytes=20_000, X_val=X[600:], y_val=y[600:])
    student.export(tmp_path / "m.c")
    cost = student.distillation_
    assert f"Flash: about {cost.bytes:,} bytes" in (tmp_path / "m.c").read_text()
    assert 15_000 < cost.bytes <= 20_000 < cost.original_bytes
    assert len(student.members_) == 1
    assert cost.error <= 1.1 * cost.original_error + 0.01
    if task == "classification":
        assert cost.error == pytest.approx(1 - student.score(X[600:], y[600:]))
    student.save(tmp_path / "m.ceptron")
    assert load(tmp_path / "m.ceptron").distillation_ == cost


def test_a_budget_that_is_too_small_is_said_to_be(rng):
    X = rng.uniform(-3, 3, (500, 2))
    teacher = MLPRegressor(n_members=2, random_state=0).fit(
        X, np.sin(2 * X[:, 0]) * np.cos(2 * X[:, 1])
    )
    with pytest.raises(CeptronError, match=r"at least ([\d,]+) bytes") as refusal:
        distill(teacher, X, max_bytes=100)
    least = int(re.search(r"at least ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    with pytest.warns(CeptronWarning, match="clearly less accurate"):
        distill(teacher, X, max_bytes=least)


def test_a_size_below_the_maths_library_counts_the_model_alone_and_says_so(blobs, tmp_path):
    X, y = blobs
    student = distill(MLPClassifier(n_members=3, random_state=0).fit(X, y), X, max_bytes=6000)
    assert student.distillation_.bytes <= 6000
    with pytest.warns(CeptronWarning, match="room for the network alone"):
        student.export(tmp_path / "m.c")
