"""Features in combination: each case fits a model and takes it through its whole life."""

import copy
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from factors import EXCLUDED, FACTORS, GROUP_SIZE, LEAST_SQUARES
from numpy.testing import assert_allclose, assert_array_equal
from pairwise import pairwise
from runners import by_onnx, unusual_by_c
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import mean_pinball_loss

from ceptron import CeptronError, Whiten, distill, load
from ceptron.diagnostics import explain

TRAINING_ROWS, NEW_ROWS, TEST_ROWS = 300, 80, 500
NOISE = 0.15  # in the causes, whose own spread is 1
DRIFT = np.array([1.2, 0.8])
MAX_BYTES = {"array": 2500, "frame": 2500, "spectrum": 6000, "recordings": 24_000}


@dataclass(frozen=True)
class Sample:
    X: np.ndarray | pl.DataFrame
    y: np.ndarray

    def __getitem__(self, rows):
        return Sample(self.X[rows], self.y[rows])


def simulate(case, rows, rng, drift=0):
    """With `drift`, the same readings go with other targets, as after a sensor has aged."""
    causes = rng.normal(size=(rows, 2))
    y = case.task.target(causes + drift + rng.normal(0, NOISE, causes.shape))
    return Sample(case.table(causes, rng), y)


def estimates(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def error(model, sample, predictor=None):
    """The share of wrong labels, the pinball loss or the RMSE, in the units of its score."""
    predicted = (model if predictor is None else predictor).predict(sample.X)
    assert predicted.shape == sample.y.shape
    if is_classifier(model):
        return np.mean(predicted != sample.y)
    if model.loss == "quantile":
        return mean_pinball_loss(sample.y, predicted, alpha=model.quantile)
    target = model._model.target
    misses = np.log(predicted / sample.y) if target.logarithmic else predicted - sample.y
    return np.sqrt(np.mean((misses / (1 if target.spreads is None else target.spreads)) ** 2))


def dummy_error(model, sample):
    dummy = DummyClassifier() if is_classifier(model) else DummyRegressor()
    if model.loss == "quantile":
        dummy.set_params(strategy="quantile", quantile=model.quantile)
    if model._model.target.logarithmic:
        dummy.set_params(strategy="median")
    return error(model, sample, dummy.fit(sample.X, sample.y))


def regions(model, X):
    """The 90% prediction sets or intervals."""
    return model.predict_set(X) if is_classifier(model) else model.predict_interval(X)


def coverage(model, sample, region):
    """The share of true values or labels that lie inside."""
    if not is_classifier(model):
        return np.mean((region[..., 0] <= sample.y) & (sample.y <= region[..., 1]))
    present = sample.y == 1 if sample.y.ndim == 2 else sample.y[:, None] == model.classes_
    return region[present].mean()


def fit(case, rng):
    train = simulate(case, TRAINING_ROWS, rng)
    numbers = np.arange(TRAINING_ROWS)
    if {"groups", "repeats"} & set(case.rows):
        train = train[numbers // GROUP_SIZE]  # a group is one specimen, recorded several times
    per_row = {
        "sample_weight": rng.uniform(0.5, 2, TRAINING_ROWS),
        "groups": numbers // GROUP_SIZE,
        "times": rng.permutation(numbers) // 4,
    }
    per_row = {name: per_row[name] for name in case.rows if name in per_row}
    settings = case.solver | {"preprocessing": case.preprocessing, "calibration": case.calibration}
    model = case.task.estimator(**settings, random_state=0, n_jobs=1)
    model.fit(train.X, train.y, **per_row)
    if "sample_weight" in per_row:
        check_rows_of_weight_zero(model, train, per_row, rng)
    return model, train


def check_rows_of_weight_zero(model, train, per_row, rng):
    """Mislabelled rows of weight zero, put in front, change nothing."""
    junk = 40
    rows = np.concatenate([rng.integers(TRAINING_ROWS, size=junk), np.arange(TRAINING_ROWS)])
    padded = train[rows]
    padded.y[:junk] = rng.permutation(padded.y[:junk])
    per_row = {name: values[rows] for name, values in per_row.items()}
    per_row["sample_weight"][:junk] = 0
    other = copy.deepcopy(model).fit(padded.X, padded.y, **per_row)
    assert_allclose(estimates(other, train.X), estimates(model, train.X), rtol=1e-5, atol=1e-5)


def check_validation(case, model, test):
    """The score that the model gives itself is the one that new rows give it."""
    score = model.validation_
    if is_classifier(model):
        assert score.value == pytest.approx(1 - error(model, test), abs=0.12)
    else:
        assert 0.6 < score.value / error(model, test) < 2
    if "times" in case.rows:
        assert score.rows < TRAINING_ROWS  # the earliest rows have none to be predicted from
    if "groups" in case.rows:
        assert "group" in score.method
        assert score.rows % GROUP_SIZE == 0
    if "repeats" in case.rows:
        assert (score.split, score.rows / score.groups) == ("groups", GROUP_SIZE)


def check_regions(model, test, validated):
    if not validated:
        with pytest.raises(CeptronError, match="calibration=True"):
            regions(model, test.X)
        return
    region = regions(model, test.X)
    if is_classifier(model) and test.y.ndim == 2:
        # A model that gets over a tenth of its labels wrong can rule out only a few.
        absent_kept = region[test.y == 0].mean()
        assert coverage(model, test, region) > max(absent_kept, 0.75)
    elif is_classifier(model):  # a set has the prediction, and covers the hardest class too
        assert coverage(model, test, region) > 0.75
        assert region.mean() < 0.85
    else:
        assert 0.75 < coverage(model, test, region) < 0.99
    if is_classifier(model):
        present = test.y == 1 if test.y.ndim == 2 else test.y[:, None] == model.classes_
        covered = model.predict_set(test.X, per_class=True) & present
        assert (covered.sum(axis=0) > 0.7 * present.sum(axis=0)).all()


def outcome(method, *arguments):
    """The result, or the words of the refusal."""
    try:
        return method(*arguments)
    except CeptronError as refusal:
        return str(refusal)


def reloaded(model, test, path):
    model.save(path)
    loaded = load(path)
    assert type(loaded) is type(model)
    assert_array_equal(loaded.predict(test.X), model.predict(test.X), strict=True)
    if is_classifier(model):
        assert_array_equal(loaded.predict_proba(test.X), model.predict_proba(test.X), strict=True)
    assert_array_equal(loaded.unusual(test.X), model.unusual(test.X), strict=True)
    assert_array_equal(outcome(regions, loaded, test.X), outcome(regions, model, test.X))
    for name in ("validation_", "distillation_", "history_", "stop_reason_", "notices_"):
        assert getattr(loaded, name, None) == getattr(model, name, None), name
    return loaded


def continued(case, model, rng):
    """Trains on after a drift. Returns the model and test rows from after it."""
    new, test = (simulate(case, rows, rng, DRIFT) for rows in (TRAINING_ROWS, TEST_ROWS))
    before = error(model, test)
    model.set_params(warm_start=True)
    if case.calibration is True and model.solver != "auto":
        with pytest.raises(CeptronError, match=r"calibration .* not warm_start"):
            model.fit(new.X, new.y)
        assert error(model, test) == before
        model.set_params(calibration=False)
    epochs = model.n_iter_
    model.fit(new.X, new.y)
    assert model.n_iter_ > epochs
    assert error(model, test) < 0.9 * before
    assert not hasattr(model, "validation_")  # the old score no longer describes it
    with pytest.raises(CeptronError, match="adapt"):
        regions(model, test.X)
    return model, test


def adapted(case, model, rng):
    """Returns the adapted model and test rows from after the drift."""
    new, test = (simulate(case, rows, rng, DRIFT) for rows in (NEW_ROWS, TEST_ROWS))
    before = error(model, test)
    model.adapt(new.X, new.y)
    assert error(model, test) < 0.8 * before
    check_regions(model, test, validated=True)
    return model, test


def transferred(case, model, test, rng):
    """Returns the model, moved to an instrument with another gain and offset, and its test rows."""

    def on_another(X):
        return (
            0.6 * X + 3
            if isinstance(X, np.ndarray)
            else X.with_columns(pl.exclude("heat") * 0.6 + 3)
        )

    standards, before = simulate(case, 12, rng).X, error(model, test)
    model.transfer(on_another(standards), standards)
    test = Sample(on_another(test.X), test.y)
    assert error(model, test) == pytest.approx(before, abs=0.02)
    return model, test


def distilled(case, teacher, train, test, rng):
    held_out = simulate(case, TEST_ROWS, rng)
    budget = MAX_BYTES[case.table.__name__]
    student = distill(teacher, train.X, budget, X_val=held_out.X, y_val=held_out.y)
    cost = student.distillation_
    assert cost.bytes <= budget
    assert cost.error == pytest.approx(error(student, held_out), rel=1e-4)
    assert cost.original_error == pytest.approx(error(teacher, held_out), rel=1e-4)
    assert error(student, test) < error(teacher, test) + 0.15 * dummy_error(teacher, test)
    check_regions(student, test, validated=True)
    return student


def check_export(export, model, X, folder):
    path = folder / f"model{export.suffix}"
    if export.suffix == ".txt" and len(model.members_) > 1:
        with pytest.raises(CeptronError, match="distill"):
            model.export(path)
        assert not path.exists()
        return
    model.export(path)
    expected = estimates(model, X)
    spread = 1 if is_classifier(model) else expected.std(axis=0)
    spread = expected if model._model.target.logarithmic else spread
    exported = export.run(path, X).reshape(expected.shape)
    assert_allclose(
        exported / spread, expected / spread, rtol=0, atol=1e-3 if len(X.shape) == 3 else 1e-4
    )


def check_unusual(export, model, X, folder):
    """Few rows of the model's own kind are flagged, and those a hundred times as large are."""
    if isinstance(X, np.ndarray):
        both = np.vstack([X, X[:20] * 100 + 50])
    else:
        both = pl.concat([X, X[:20].with_columns(pl.col(pl.Float64) * 100 + 50)])
    flags = model.unusual(both)
    assert flags[:-20].mean() < 0.15
    assert flags[-20:].mean() > 0.9
    path = folder / f"model{export.suffix}"  # as before, so that the same C is compiled once
    if export.suffix != ".txt":
        model.export(path, unusual=True)
        found = unusual_by_c(path, both) if path.suffix == ".c" else by_onnx(path, both)["unusual"]
        assert_array_equal(found > 0, flags)


def check_explanation(model, X):
    """Against one background row, its own parts vanish; and the model's own gives the same sums."""
    ends = estimates(model, X[:40]).reshape(40, -1)[:, 0].argsort()[[0, -1]].tolist()
    X = X[[0, 1, *ends]]  # some of which must get other answers than the first
    for background in (None, X[:1]):
        found = explain(model, X[:4], background=background)
        assert_allclose(found.values.sum(axis=1) + found.base, estimates(model, X[:4]), atol=1e-6)
    assert_allclose(found.values[0], 0, atol=1e-5)
    assert np.abs(found.values[1:]).max() > 1e-3


@pytest.mark.parametrize(
    "levels", pairwise(FACTORS, EXCLUDED), ids=lambda levels: "-".join(levels.values())
)
def test_crossing(levels, rng, tmp_path):
    case = SimpleNamespace(**{factor: FACTORS[factor][level] for factor, level in levels.items()})
    model, train = fit(case, rng)
    test = simulate(case, TEST_ROWS, rng)
    assert error(model, test) < 0.6 * dummy_error(model, test)

    validated = model.solver == "auto" or case.calibration is True
    assert hasattr(model, "validation_") == validated
    if validated:
        check_validation(case, model, test)
    check_regions(model, test, validated)

    for step in (*case.afterwards, "export"):
        if case.storage:
            model = reloaded(model, test, tmp_path / "model.ceptron")
        match step:
            case "continue":
                model, test = continued(case, model, rng)
            case "adapt":
                model, test = adapted(case, model, rng)
            case "transfer":
                model, test = transferred(case, model, test, rng)
            case "distill":
                model = distilled(case, model, train, test, rng)
            case "export":
                check_export(case.export, model, test.X[:40], tmp_path)
                check_unusual(case.export, model, test.X, tmp_path)
                check_explanation(model, test.X)


CLASS_TASKS = ["binary", "multiclass", "multilabel"]
NUMBER_TASKS = ["regression", "multioutput"]
FULL_BATCH = ["lbfgs", "lm", "bayes", "hybrid"]


@pytest.mark.parametrize(
    ("solvers", "tasks", "setting", "message"),
    [
        (FACTORS["solver"], CLASS_TASKS, {"bounds": (0, 1)}, "bounds"),
        (FULL_BATCH, FACTORS["task"], {"dropout": 0.2}, "dropout.*another solver"),
        (FULL_BATCH, FACTORS["task"], {"batch_size": 8}, "batch_size.*another solver"),
        (LEAST_SQUARES, ["quantile"], {}, "solver='lbfgs'"),
        (FACTORS["solver"], CLASS_TASKS, {"loss": "quantile"}, "regression only|solver='lbfgs'"),
        (LEAST_SQUARES, CLASS_TASKS, {"loss": "log_loss"}, "solver='lbfgs'"),
        (["auto", "adam"], ["multilabel"], {"output_activation": "softmax"}, "'logistic'"),
        (
            FACTORS["solver"],
            CLASS_TASKS + NUMBER_TASKS,
            {"preprocessing": Whiten(99)},
            "Lower n_components",
        ),
    ],
)
def test_a_refused_combination_names_the_remedy(solvers, tasks, setting, message, rng):
    causes = rng.normal(size=(60, 2))
    for solver, name, table in product(solvers, tasks, FACTORS["table"].values()):
        task = FACTORS["task"][name]
        model = task.estimator(**FACTORS["solver"][solver] | setting)
        with pytest.raises(CeptronError, match=message):
            model.fit(table(causes, rng), task.target(causes))
        assert not hasattr(model, "n_iter_")
