"""Each figure of `evaluate --json`, beside another calculation of it. All data is simulated."""

import hashlib
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from simulated import amounts, framed, measure, rmse, share
from sklearn import metrics
from sklearn.decomposition import TruncatedSVD

import ceptron
from ceptron import MLPRegressor, load

pytestmark = pytest.mark.usefixtures("unrendered")
QUICK = "--solver lbfgs --hidden 3 --max-iter 40 --seed 0"


def spectra(rows, rng, first=0):
    held = amounts(rows, rng)
    table = framed(measure(held, rng, noise=0.01))
    names = [f"S-{first + row:03}" for row in range(rows)]
    fat = 100 * share(held) + rng.normal(0, 0.3, rows)
    return table.with_columns(sample=pl.Series(names), water=held[:, 3], fat=fat)


def expected(predicted, reference):
    line, misses = stats.linregress(reference, predicted), predicted - reference
    return {
        "bias": misses.mean(),
        "SEP": stats.tstd(misses),
        "slope": line.slope,
        "intercept": line.intercept,
        "R2": metrics.r2_score(reference, predicted),
        "RPD": stats.tstd(reference) / stats.tstd(misses),
    }


@pytest.mark.parametrize("targets", [["fat"], ["water", "fat"]])
def test_the_calibration_figures(run, rng, targets):
    train, new = spectra(70, rng), spectra(30, rng).with_columns(pl.col("fat") + 0.5)
    train.write_csv("t.csv")
    new.write_csv("new.csv")
    flags = " ".join(f"--target {name}" for name in targets) + " --ignore water" * (
        len(targets) < 2
    )
    trained = run(f"train t.csv {flags} --out m --seed 0 --json")
    model, dossier = load("m"), run("evaluate m new.csv --json")["dossier"]
    on_training_rows = run("evaluate m t.csv --json")
    held = model._model.record.held_out
    for at, name in enumerate(targets):
        found = dossier["targets"][at]
        fitted, predicted = (
            model.predict(one).reshape(len(one), -1)[:, at] for one in (train, new)
        )
        reference = new[name].to_numpy()
        wanted = expected(predicted, reference) | {
            "RMSEC": rmse(fitted, train[name].to_numpy()),
            "RMSECV": trained["score"]["targets"].get(name, trained["score"])["rmse"],
            "RMSEP": rmse(predicted, reference),
        }
        assert {key: found[key] for key in wanted} == pytest.approx(wanted)
        assert set(wanted) <= set(dossier["definitions"])
        for key, estimates in (("validation", held.estimates), ("baseline", held.linear)):
            wanted = expected(estimates[:, at], held.y[:, at])
            assert {name: found[key][name] for name in wanted} == pytest.approx(wanted)
        assert on_training_rows["dossier"]["targets"][at]["RMSEP"] is None
        own = trained["score"]["targets"].get(name, trained["score"])
        assert found["baseline"]["RMSECV"] == pytest.approx(own["linear"])
    assert "These rows trained the model" in on_training_rows["notices"][-1]


@pytest.mark.parametrize("rows", [1, 3])
def test_a_figure_that_the_rows_do_not_define_is_null(run, mixed, rows):
    mixed.drop("odor")[9:].write_csv("t.csv")
    mixed[:rows].with_columns(level=1.5).write_csv("new.csv")
    run(f"train t.csv --out m {QUICK}")
    [found] = run("evaluate m new.csv --json")["dossier"]["targets"]
    assert found["slope"] is found["R2"] is found["RPD"] is None
    assert found["RMSEP"] > 0 and (found["SEP"] is None) == (rows == 1)
    assert "nan" not in run("evaluate m new.csv").stdout
    run("report m new.csv --out r.html")


def test_t2_and_q_and_the_samples_that_they_name(run, rng):
    train, new = spectra(200, rng).drop("water"), spectra(400, rng, 200)
    new[7, "1250"] += 2  # a spike, which no component has
    new[9, "fat"] += 30
    train.write_csv("t.csv")
    new.write_csv("new.csv")
    run("train t.csv --out m --seed 0")
    dossier = run("evaluate m new.csv --json")["dossier"]
    found, channels = dossier["influence"], train.columns[:-2]

    ordered = np.sort(train[channels], axis=0)  # a stored quantile is the mean of three values
    low, median, high = (ordered[rank : rank + 3].mean(axis=0) for rank in (9, 99, 189))
    fitted, x = ((one[channels].to_numpy() - median) / (high - low) for one in (train, new))
    svd = TruncatedSVD(found["components"], algorithm="arpack").fit(fitted)
    scores = svd.transform(x)
    assert_allclose(found["T2"], np.square(scores) @ (200 / svd.singular_values_**2), rtol=0.02)
    assert_allclose(found["Q"], np.square(x - svd.inverse_transform(scores)).sum(axis=1), rtol=0.02)
    assert found["beyond"][0] == "S-207 (row 8)"
    assert len(found["beyond"]) < 0.06 * 400
    assert {"S-207", "S-209"} <= {one["name"] for one in dossier["suspects"][:3]}


def test_training_s_suspects_are_named_only_by_the_very_same_table(run, rng):
    train = spectra(60, rng).drop("water")
    train[11, "fat"] *= 10
    train.write_csv("t.csv")
    train.reverse().write_csv("reversed.csv")
    run("train t.csv --out m --seed 0")
    for file, name in (("t.csv", "S-011"), ("reversed.csv", None)):
        first, *_ = run(f"evaluate m {file} --json")["dossier"]["suspects"]
        assert (first["row"], first["name"]) == (12, name)


def classes(rng, rows=400):
    X = rng.normal(size=(rows, 3))
    noisy = X + rng.normal(0, 0.7, X.shape)
    kinds = np.array(["x", "y", "z"])[noisy.argmax(axis=1)]
    return pl.DataFrame(X).with_columns(kind=kinds, a=noisy[:, 0] > 0, b=noisy[:, 1] > 1)


@pytest.mark.parametrize("targets", [["kind"], ["b"], ["a", "b"]])
def test_sensitivity_specificity_and_the_roc_curve(run, rng, targets):
    table = classes(rng, 900)
    table = table.select(*table.columns[:3], *targets)
    table[:200].write_csv("t.csv")
    (new := table[200:]).write_csv("new.csv")
    run(f"train t.csv --out m {QUICK} " + " ".join(f"--target {name}" for name in targets))
    model, dossier = load("m"), run("evaluate m new.csv --json")["dossier"]
    truth = new[targets].to_numpy().squeeze()
    matrices = metrics.multilabel_confusion_matrix(truth, model.predict(new))
    for found, ((tn, fp), (fn, tp)) in zip(dossier["classes"], matrices, strict=True):
        for name, right, wrong in (("sensitivity", tp, fn), ("specificity", tn, fp)):
            test = stats.binomtest(right, right + wrong)
            wanted = [test.statistic, *test.proportion_ci(method="wilson"), right + wrong]
            assert_allclose(list(found[name].values()), wanted, atol=1e-4)

    curve = dossier["ROC"]
    assert (curve is not None) == (targets == ["b"])
    if curve:
        said = model.predict_proba(new)[:, 1]
        assert curve["AUC"] == pytest.approx(metrics.roc_auc_score(truth, said))
        points = list(zip(curve["false_positive_rate"], curve["true_positive_rate"], strict=True))
        false, true, _ = metrics.roc_curve(truth, said, drop_intermediate=False)
        assert set(points) <= set(zip(false, true, strict=True))
        assert (points[0], points[-1]) == ((0, 0), (1, 1))


def test_repeats_of_a_specimen_do_not_narrow_those_intervals(run, rng):
    table = classes(rng).drop("a", "b")
    table[:200].write_csv("t.csv")
    once = table[200:].with_row_index("specimen")
    once.write_csv("once.csv")
    repeats = pl.concat([once.with_columns(pl.col("column_0") + 1e-6 * k) for k in range(9)])
    repeats.write_csv("repeats.csv")
    run(f"train t.csv --out m {QUICK}")
    widths = []
    for given in ("once.csv", "repeats.csv --group specimen"):
        found = run(f"evaluate m {given} --json")["dossier"]["classes"]
        widths.append([one["sensitivity"]["high"] - one["sensitivity"]["low"] for one in found])
    assert_allclose(*widths, rtol=0.1)


def test_the_recorded_commands_repeat_the_model(run, mixed, tmp_path, monkeypatch):
    Path("my data").mkdir()
    mixed[:200].write_csv("my data/first run.csv", separator=";")
    mixed[200:].with_columns(pl.col("level") + 1).write_csv("my data/later.csv")
    flags = "--out m --target level --ignore odor --ignore day --no-calibration --effort fast"
    run(f"train {flags} --missing -200", tmp_path / "my data/first run.csv")
    run("adapt m --out adapted", "my data/later.csv")
    dossier = run("evaluate adapted --json", "my data/later.csv")["dossier"]
    assert [one["action"] for one in dossier["origins"]] == ["trained", "adapted"]
    assert dossier["checksums"] == dossier["origins"][1]["checksums"]

    monkeypatch.chdir("my data")
    for origin in dossier["origins"]:
        assert origin["release"] == ceptron.__version__
        [(name, checksum)] = origin["checksums"].items()
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() == checksum
        run("", *shlex.split(origin["command"])[1:])
        Path("MODEL").replace("m")
    assert_array_equal(load("m").predict(mixed), load("../adapted").predict(mixed))
    assert str(tmp_path).encode() not in Path("../adapted").read_bytes()


def test_a_folder_has_one_checksum_and_a_pipe_none(run, rng):
    for number in range(12):
        Path(f"runs/{number % 2}").mkdir(parents=True, exist_ok=True)
        readings = pl.DataFrame(rng.normal(number % 2, 1, (30, 3)))
        readings.write_csv(f"runs/{number % 2}/{number}.csv")
    digests = sorted(hashlib.sha256(one.read_bytes()).hexdigest() for one in Path().rglob("*.csv"))
    [origin] = run(f"train runs --out runs/m.ceptron {QUICK} --json")["origins"]
    assert origin["checksums"] == {
        "runs": hashlib.sha256("\n".join([*digests, ""]).encode()).hexdigest()
    }
    piped = run(f"train - --out m {QUICK} --json", stdin=classes(rng).write_csv())
    assert piped["origins"][0]["checksums"] == {}


def test_a_fit_in_python_records_its_release_settings_and_seed(run, mixed):
    X, y = mixed["volts", "site"], mixed["level"]
    model = MLPRegressor(3, solver="adam", max_iter=5).fit(X, y)
    for _ in range(3):
        model.partial_fit(X, y)
    model.save("m")
    mixed.write_csv("t.csv")
    dossier = run("evaluate m t.csv --json")["dossier"]
    assert [one["action"] for one in dossier["origins"]] == ["trained", "trained further"]
    again = MLPRegressor(**dossier["settings"] | {"random_state": dossier["seed"]}).fit(X, y)
    for _ in range(3):
        again.partial_fit(X, y)
    assert_array_equal(again.predict(X), model.predict(X))
