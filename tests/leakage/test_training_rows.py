"""A table in which training rows and new ones are mixed."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fixtures.record import ROWS
from sklearn import neural_network

from ceptron import MLPRegressor, from_sklearn, load, read_table
from ceptron.base.errors import figure
from ceptron.data.dataset import RawRows
from ceptron.data.profile import evenly
from ceptron.evaluation.judge import judging_dataset
from ceptron.leakage import training_rows
from ceptron.storage.migration.fingerprints import Fingerprints, _fingerprints

pytestmark = pytest.mark.usefixtures("unrendered")
QUICK = {"solver": "adam", "hidden_layer_sizes": 4, "max_iter": 3, "tol": 0, "random_state": 0}


def samples(rng, rows, bias=0, digits=6):
    X = rng.normal(size=(rows, 3)).round(digits)
    y = X @ [1, 2, -1] + bias + rng.normal(0, 0.2, rows)
    return np.column_stack([X, y.round(digits)])


def parted(model, rows):
    data = judging_dataset(model._model, RawRows(rows[:, :-1], rows[:, -1]))
    return training_rows.look_up_rows(model._model, data)


def fitted(rows, **settings):
    return MLPRegressor(**QUICK | settings).fit(rows[:, :-1], rows[:, -1])


@pytest.mark.parametrize(("n_old", "n_new"), [(200, 1), (200, 900), (70, 70)])
def test_the_two_scores_stand_apart_in_the_page_the_text_and_the_json(n_old, n_new, run, rng):
    old, new = samples(rng, 200), samples(rng, n_new, bias=3)
    pl.DataFrame(old, list("abcy")).write_csv("t.csv")
    pl.DataFrame(rng.permutation([*old[:n_old], *new]), list("abcy")).write_csv("both.csv")
    run("train t.csv --out m --effort fast --seed 0")
    rmse_new, rmse_old = (
        np.sqrt(np.mean((load("m").predict(pl.DataFrame(rows, list("abcy"))) - rows[:, 3]) ** 2))
        for rows in (new, old[:n_old])
    )
    for command in ("evaluate m both.csv", "report m both.csv --out r.html"):
        found = run(f"{command} --json")
        scores = [(found[key]["rows"], found[key]["rmse"]) for key in ("score", "training_score")]
        assert scores == [(n_new, pytest.approx(rmse_new)), (n_old, pytest.approx(rmse_old))]
    assert found["verdict"]
    for text in (run("evaluate m both.csv").stdout, *([run(command).stdout] if n_new == 1 else [])):
        about_new, about_old = text.split(f"On {n_old} rows that trained the model")
        assert figure(rmse_new) in about_new and figure(rmse_old) in about_old
    page = Path("r.html").read_text(encoding="utf-8")
    assert f"{n_old} rows that trained it" in page and "No problem found" not in page


@pytest.mark.parametrize("digits", [0, 1, 6])
@pytest.mark.parametrize("n_old", [4, 30, 300, 5000])
@pytest.mark.parametrize("place", ["before", "after"])
def test_new_rows_at_either_end_are_told_exactly(place, n_old, digits, rng):
    old, new = samples(rng, n_old, digits=digits), samples(rng, 2 * n_old, digits=digits)
    both = np.vstack([new, old[::-1]] if place == "before" else [old[::-1], new])
    found = parted(fitted(old), both)
    assert {*map(tuple, both[found.old.rows])} == {*map(tuple, old)}
    assert n_old <= len(found.old.rows) <= 1.02 * n_old + 1  # a new row may equal an old one
    assert parted(fitted(old), new).old.rows.size == 0


@pytest.mark.parametrize(("n_old", "n_new"), [(30, 300), (150, 300), (300, 50)])
def test_the_digest_finds_the_false_matches_among_shuffled_rows(n_old, n_new, rng):
    rows = np.unique(samples(rng, n_old + n_new + 50, digits=1), axis=0)
    rows = rng.permutation(rows)[: n_old + n_new]
    model, order = fitted(rows[:n_old]), rng.permutation(len(rows))
    [hashes] = model._model.reference.hashes
    assert hashes.chance * n_new > 1  # so the hashes alone would err
    assert sorted(order[parted(model, rows[order]).old.rows]) == list(range(n_old))


def test_a_row_that_training_left_out_is_no_new_row(run, rng):
    rows = samples(rng, 100) + 20
    rows[11, 3] *= 10
    pl.DataFrame(rows).write_csv("t.csv")
    assert run("train t.csv --out m --effort fast --seed 0 --json")["suspects"][0]["left_out"]
    assert run("evaluate m t.csv --json")["training_score"]["rows"] == 100


def test_a_new_measurement_at_the_same_settings_is_new_and_a_copy_is_not(rng):
    old = samples(rng, 50, digits=1)
    again = old + [0, 0, 0, 1] * rng.normal(0, 0.2, (50, 1))
    assert parted(fitted(old), np.vstack([again, old, old])).new.rows.tolist() == list(range(50))


def test_a_sample_whose_target_was_corrected_is_no_new_row(rng):
    rows = samples(rng, 100)
    model = fitted(rows)
    rows[7, 3] += 1
    assert parted(model, rows).seen


@pytest.mark.parametrize("how", ["adapt", "partial_fit"])
def test_rows_that_it_has_since_learned_are_training_rows(how, rng):
    rows = samples(rng, 150)
    model = fitted(rows[:50], preprocessing=None)
    getattr(model, how)(rows[50:100, :3], rows[50:100, 3])
    assert parted(model, rows).new.rows.tolist() == list(range(100, 150))


def test_an_adopted_model_knows_its_rows_by_their_inputs(rng):
    rows = samples(rng, 100)
    theirs = neural_network.MLPRegressor(hidden_layer_sizes=3, solver="lbfgs", tol=1)
    model = from_sklearn(theirs.fit(rows[:60, :3], rows[:60, 3]), rows[:60, :3])
    assert parted(model, rows[::-1]).new.rows.tolist() == list(range(40))


def test_a_streamed_table_is_remembered(run, rng):
    old = pl.DataFrame(samples(rng, 3000))
    old.write_csv("t.csv")
    pl.concat([pl.DataFrame(samples(rng, 40)), old]).write_csv("both.csv")
    run("train t.csv --out m --stream --solver adam --max-iter 2")
    assert run("evaluate m both.csv --json")["score"]["rows"] == 40


def test_of_a_huge_table_only_rows_that_are_surely_new_are_scored(rng, monkeypatch):
    monkeypatch.setattr(training_rows, "MOST_HASHES", 200)
    rows = samples(rng, 1500)
    model = fitted(rows[:1000])
    assert len(parted(model, rows[:1000]).old.rows) == 1000
    assert len(parted(model, rows[1000:]).new.rows) == 500
    found = parted(model, rows)
    assert found.new.rows.min() >= 1000 > found.old.rows.max() and len(found.new.rows) > 70
    assert "could be either" in found.notices[0].text


@pytest.mark.parametrize("n_old", [200, 3000])
def test_the_long_hashes_of_an_earlier_release_still_part_the_rows(n_old, rng):
    rows = samples(rng, n_old + 100)
    model = fitted(rows[:n_old])._model
    trained = judging_dataset(model, RawRows(rows[:n_old, :3], rows[:n_old, 3]))
    memory = Fingerprints(_fingerprints(trained.take(evenly(trained.rows, 1000))), n_old, n_old)
    model = replace(model, reference=replace(model.reference, hashes=(memory,)))
    for given, n_new in ((rows, 100), (rows[:n_old][::-1], 0), (rows[n_old:], 100)):
        data = judging_dataset(model, RawRows(given[:, :3], given[:, 3]))
        assert len(training_rows.look_up_rows(model, data).new.rows) == n_new


def test_long_hashes_survive_saving_and_further_training(tmp_path):
    model, rows = load(ROWS.with_name("format-1-network.ceptron")), read_table(ROWS)
    [before] = model._model.reference.hashes
    model.adapt(rows, rows[model._model.labels.names[0]]).save(tmp_path / "m")
    after, _ = load(tmp_path / "m")._model.reference.hashes
    assert after.stored.tolist() == before.stored.tolist() and after.n_rows == before.n_rows


@pytest.mark.parametrize("name", ["format-1-network", "format-2-ensemble"])
def test_a_model_of_an_earlier_release_gives_a_report(name, run):
    found = run("report --out r.html --json", ROWS.with_name(f"{name}.ceptron"), ROWS)
    assert found["score"]["rows"] > 0
