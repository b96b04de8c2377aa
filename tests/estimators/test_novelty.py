"""Models of one class, from Python and from the command. All data is simulated."""

import io
from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest
from runners import by_c, by_onnx, recordings_by_c, unusual_by_c
from simulated import AXIS, amounts, framed, measure
from sklearn.utils.estimator_checks import parametrize_with_checks

from ceptron import CeptronError, CeptronWarning, MLPRegressor, NoveltyDetector, distill, load
from ceptron.datasets.nose import Nose

WEIGHTS = "a weight counts in the rate, and a repeated row is held out with its original"


def spectra(rows, rng, adulterant=0.0):
    band = adulterant * np.exp(-np.square((AXIS - 1260) / 8))
    return framed(measure(amounts(rows, rng), rng) + band, AXIS)


def rows(n, rng, off=0.0):
    """Near a plane, unless they are `off` it."""
    causes = rng.normal(size=(n, 2))
    return np.column_stack([causes, causes.sum(axis=1) + off]) + rng.normal(0, 0.05, (n, 3))


@parametrize_with_checks(
    [NoveltyDetector()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": WEIGHTS for form in ("dense", "sparse")
    },
)
@pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")
def test_scikit_learn_s_contract(estimator, check, monkeypatch):
    monkeypatch.setattr("ceptron.evaluation.acceptance.FOLDS", (3, 3))
    check(estimator)


@pytest.mark.parametrize("rate", [0.05, 0.2])
@pytest.mark.parametrize(("simulate", "fake"), [(spectra, 0.05), (rows, 0.6)])
def test_the_stated_rate_holds_and_fakes_are_rejected(simulate, fake, rate, rng):
    models = [NoveltyDetector(rate).fit(simulate(500, rng)) for _ in range(3)]
    alarms = [model.unusual(simulate(1000, rng)).mean() for model in models]
    assert np.mean(alarms) == pytest.approx(rate, abs=0.025)
    assert (models[0].predict(simulate(200, rng, fake)) == -1).mean() > 0.95


@pytest.mark.parametrize("seed", [103, 121])
def test_the_rate_holds_where_one_more_row_would_change_the_axes_or_the_scale(seed):
    rng = np.random.default_rng(seed)
    assert NoveltyDetector(0.1).fit(spectra(60, rng)).unusual(spectra(500, rng)).mean() < 0.2


def test_a_new_odor_is_rejected_by_python_and_by_c(tmp_path):
    nose = Nose(4)
    model = NoveltyDetector(0.1).fit(nose.sniffs(["coffee"] * 60))
    new = nose.sniffs(["coffee"] * 60 + ["smoke"] * 10)
    assert model.unusual(new[:60]).mean() < 0.25 and model.unusual(new[60:]).all()
    model.export(tmp_path / "m.c")
    found = [answers[-1, 0] for answers in recordings_by_c(tmp_path / "m.c", new[58:62], "millis")]
    assert found == pytest.approx(-model.score_samples(new[58:62]), rel=2e-3)


@pytest.mark.parametrize("stated", [True, False])
def test_the_rate_holds_for_new_specimens_and_not_only_for_their_repeats(stated, rng):
    def repeated(n):
        return rng.normal(size=(n, 12)).repeat(5, axis=0) + rng.normal(0, 0.02, (5 * n, 12))

    groups = np.arange(80).repeat(5) if stated else None
    with nullcontext() if stated else pytest.warns(CeptronWarning, match="near copies"):
        model = NoveltyDetector(0.1).fit(repeated(80), groups=groups)
    assert model.unusual(repeated(400)).mean() < 0.25


def test_weights_count_in_the_rate(rng):
    def mixed(n):
        return rng.normal(size=(n, 3)) * np.where(np.arange(n) % 2, 3, 1)[:, None]

    X, new, wide = mixed(800), mixed(4000), np.arange(800) % 2
    model = NoveltyDetector(0.1).fit(X, sample_weight=0.01 + wide)
    assert model.unusual(new[1::2]).mean() == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("simulate", [spectra, rows])
def test_it_is_saved_and_exported_whole(simulate, rng, tmp_path):
    NoveltyDetector(0.2).fit(simulate(200, rng)).save(tmp_path / "m")
    model, X = load(tmp_path / "m"), simulate(40, rng)
    assert type(model) is NoveltyDetector and model.false_alarms == 0.2
    novelty, rejected = -model.score_samples(X), model.unusual(X)
    assert 0 < rejected.sum() < 40
    model.export(tmp_path / "m.c"), model.export(tmp_path / "m.onnx")
    outputs = by_onnx(tmp_path / "m.onnx", X)
    assert outputs["prediction"].ravel() == pytest.approx(novelty, rel=1e-3)
    assert by_c(tmp_path / "m.c", X).ravel() == pytest.approx(novelty, rel=1e-3)
    assert (outputs["unusual"] == rejected).all()
    assert ((unusual_by_c(tmp_path / "m.c", X) > 0) == rejected).all()


def test_too_few_rows_are_said_to_be(rng):
    with pytest.warns(CeptronWarning, match="too few to show a rate of 1.0%"):
        model = NoveltyDetector(0.01).fit(rows(30, rng))
    with pytest.raises(CeptronError, match="cannot be learned from 5 rows"):
        NoveltyDetector().fit(rows(5, rng))
    with pytest.raises(CeptronError, match="false_alarms"):
        NoveltyDetector(5).fit(rows(30, rng))
    with pytest.raises(CeptronError, match="cannot be distilled"):
        distill(model, rows(30, rng))


def test_any_model_of_spectra_tells_an_adulterant(rng):
    held = amounts(120, rng)
    model = MLPRegressor(effort="fast").fit(framed(measure(held, rng), AXIS), held[:, 0])
    with pytest.warns(CeptronWarning):
        assert model.unusual(spectra(100, rng, 0.05)).mean() > 0.9
    assert model.unusual(spectra(500, rng)).mean() < 0.09


def test_the_whole_job_from_the_command(run, rng, unrendered):
    for name, n in (("train", 200), ("test", 100)):
        parts = (
            spectra(n, rng, size).with_columns(fat=1.5, kind=pl.lit(kind))
            for kind, size in (("oil", 0), ("fake", 0.05))
        )
        pl.concat(parts).write_csv(f"{name}.csv")
    assert "--genuine" in run("train train.csv --one-class --out m", fails=True)
    trained = run("train train.csv --one-class --genuine OIL --false-alarms 0.1 --out m")
    assert "200 rows of 'oil'" in trained.stdout and "Left out 'fat'" in trained.stderr

    figures = run("evaluate m test.csv --report m.html --json")
    answers = pl.read_csv(io.StringIO(run("predict m test.csv").stdout))
    accepted = (answers["prediction"] == "accepted").to_numpy()
    assert figures["sensitivity"] == accepted[:100].mean() > 0.75
    assert figures["specificity"] == 1 - accepted[100:].mean() > 0.95
    assert (answers["unusual"] == (answers["novelty"] > 1)).all()
    with open("m.html", encoding="utf-8") as page:
        assert "Acceptance plot" in page.read()
    again = run("evaluate m train.csv")
    assert "200 rows trained the model" in again.stderr and "none to judge by" in again.stdout
    lines = pl.read_csv("test.csv").drop("fat", "kind").write_csv()
    watched = pl.read_csv(io.StringIO(run("watch m", stdin=lines).stdout))
    assert watched["answer"].to_list() == answers["prediction"].to_list()
    (
        run("explain m test.csv --out parts.csv"),
        run("inspect m"),
        run("report m test.csv --out m.html"),
    )
    for job in ("adapt m test.csv --out a", "transfer m --new test.csv --old test.csv --out a"):
        assert "one class cannot be" in run(job, fails=True)


def test_a_folder_of_recordings_needs_no_classes(run, tmp_path):
    nose = Nose(3)
    (tmp_path / "coffee").mkdir()
    for number in range(24):
        nose.sniff("coffee").write_csv(f"coffee/{number}.csv")
    run("train coffee --one-class --out m")
    watched = pl.read_csv(
        io.StringIO(run("watch m", stdin=nose.sniff("coffee").write_csv()).stdout)
    )
    assert watched["answer"][0] == "pending"
    nose.sniff("smoke").write_csv("smoke.csv")
    assert "rejected" in run("predict m smoke.csv").stdout
