"""Order in time, and tables that are merely sorted. All data is simulated."""

import json
from pathlib import Path

import numpy as np
import onnx
import polars as pl
import pytest
from dependent import checked, frame, log, parted, repeats, wandering

from ceptron import CeptronWarning, MLPRegressor, load
from ceptron.data import streams
from ceptron.evaluation import splits
from ceptron.training.encoded import SpilledRows

QUICK = {"effort": "fast", "random_state": 0}
DAYS = np.datetime64("2024-01-01") + np.arange(600)
PARTS = pl.Series(DAYS)


def sales(rng):
    """Inputs that are drawn afresh for each row, and a level that wanders."""
    x = rng.normal(size=(600, 4))
    return x, x[:, 0] + wandering(rng, 600, 0.99)


def with_clock(make, name, clock, shuffled):
    def draw(rng):
        (x, y), times = make(rng), rng.permutation(600) if shuffled else np.arange(600)
        return frame(x, **{name: clock})[times], y[times], times

    return draw


def ageing(rng):
    odors = np.repeat(rng.permutation(60) % 3, 10)
    return np.eye(3, 6)[odors] + wandering(rng, (600, 6), 0.99), odors.astype(str)


ORDERED = {
    "a log": lambda rng: (*log(rng), np.arange(600)),
    "a long log": lambda rng: (*log(rng, 20_000), np.arange(20_000)),
    "a log of classes": lambda rng: ((own := log(rng))[0], own[1] > 0, np.arange(600)),
    "a drift": lambda rng: (*sales(rng), np.arange(600)),
    "odors in runs": lambda rng: (*ageing(rng), np.arange(600)),
    "a log beside a rising input": with_clock(log, "wear", np.sqrt(np.arange(600)), False),
    "dates": with_clock(sales, "booked", DAYS, False),
    "shuffled dates": with_clock(sales, "booked", DAYS, True),
    "shuffled stamps": with_clock(sales, "timestamp", 1.7e9 + 60.5 * np.arange(600), True),
    "years and months": lambda rng: (
        frame((own := sales(rng))[0], year=np.arange(600) // 240, month=np.arange(600) // 20 % 12),
        own[1],
        np.arange(600),
    ),
    "seconds since 1970": with_clock(sales, "time", 1.7e9 + 3600 * np.arange(600), True),
    "packed dates": with_clock(sales, "Datum", PARTS.dt.strftime("%Y%m%d").cast(int), True),
    "elapsed time": with_clock(sales, "time (s)", 0.25 * np.arange(600), False),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("table", ORDERED)
def test_later_rows_are_held_out(table, seed):
    X, y, times = ORDERED[table](np.random.default_rng(seed))
    data = checked(X, y)
    assert splits.split_name(data) == "time"
    for fitted, held in splits.forecasts(data):
        assert times[held].min() - times[fitted].max() == pytest.approx(len(y) / 6, abs=2)


@pytest.mark.parametrize(
    "calendar",
    [
        {"year": PARTS.dt.year(), "Month": PARTS.dt.month(), "day": PARTS.dt.day()},
        {"period": PARTS.dt.strftime("%Y-%m")},
    ],
    ids=["parts", "months"],
)
def test_a_calendar_orders_shuffled_rows(calendar, rng):
    (x, y), times = sales(rng), rng.permutation(600)
    for fitted, held in splits.forecasts(checked(frame(x, **calendar)[times], y[times])):
        assert times[fitted].max() < times[held].min()


@pytest.mark.parametrize("seed", range(4))
def test_a_table_that_is_sorted_by_its_machines_or_its_settings_is_no_log(seed):
    rng, machines = np.random.default_rng(seed), np.arange(600) // 100
    x = rng.normal(size=(600, 4)) + 2 * rng.normal(size=(6, 4))[machines]
    y = x[:, 0] + 2 * rng.normal(size=6)[machines]
    assert not checked(frame(x, unit=np.array(list("dbeafc"))[machines]), y).notices
    minutes = np.arange(600) // 20
    X = frame(rng.normal(size=(600, 2)), **{"reaction time (min)": minutes})
    assert not checked(X, np.sin(minutes / 5) + X[:, 0].to_numpy()).notices
    levels = np.indices((3 + seed,) * 3).reshape(3, -1).T / (2 + seed)
    x = np.repeat(levels, 1 + (seed == 0), axis=0)
    x += rng.normal(0, 0.008, x.shape)  # as they were read back
    assert splits.split_name(checked(x, 3 * x[:, 0] ** 2 + np.sin(6 * x[:, 2]))) != "time"


def test_recordings_that_are_sorted_by_class_are_held_out_in_blocks(rng):
    owners = np.repeat(np.arange(30), 20)
    x = rng.normal(size=(30, 6))[owners] + wandering(rng, (600, 6), 0.8)
    data = checked(x, (owners // 10).astype(str))
    assert splits.split_name(data) == "groups"
    folds = splits.folds(data, 5, 0)
    assert all(len(set(owners[held] // 10)) == 3 for _, held in folds)
    assert parted(owners, folds) < 0.5  # it is 1 at random


def test_a_small_table_of_short_series_is_held_out_in_blocks(rng):
    owners = np.repeat(np.arange(70), 3)
    x = rng.normal(size=(70, 12))[owners] + rng.normal(0, 0.6, (210, 12))
    data = checked(x, rng.normal(size=70)[owners] + rng.normal(0, 0.5, 210))
    assert splits.split_name(data) == "groups"
    assert parted(owners, splits.folds(data, 5, 0)) < 0.15


def test_repeats_that_drift_get_both_in_one_line(rng):
    x, owners, _ = repeats(rng, 150)
    order = np.argsort(owners, kind="stable")
    data = checked(x[order], (x[:, 0] + owners / 30)[order])
    [notice] = (one for one in data.notices if one.code == "split")
    assert "near copies" in notice.text and "later rows" in notice.text
    assert parted(owners[order], splits.forecasts(data)) == 0


def test_subjects_that_are_followed_all_along_are_not_cut_in_time(rng):
    subjects, visits = np.divmod(rng.permutation(1200), 10)
    x, days = rng.normal(size=(1200, 4)), DAYS[subjects // 20 + 50 * visits]
    data = checked(frame(x, subject=subjects, day=days), x[:, 0] + subjects // 20)
    assert splits.split_name(data) == "groups"


def independent(rng):
    """Rows of many sizes and shapes, whose inputs may follow the target closely."""
    rows, width = rng.choice([50, 150, 500, 2500]), rng.choice([1, 2, 5, 20])
    x = rng.normal(size=(rows, width)) + rng.choice([0, 3]) * rng.normal(size=(rows, 1))
    y = x[:, 0] + np.sin(2 * x[:, -1]) + rng.choice([0, 0.3, 3]) * rng.normal(size=rows)
    return np.exp(x / 2) if rng.random() < 0.3 else x, y


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("order", ["none", "target", "input", "site", "date"])
def test_independent_rows_seldom_get_another_split(order, classes, rng):
    chosen = []
    for _ in range(20):
        x, y = independent(rng)
        sites, days = rng.integers(4, size=len(y)), rng.choice(DAYS, len(y))
        y = y + (order == "site") * np.array([0, 3, -2, 1])[sites]
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3])).astype(str) if classes else y
        key = {"none": 0 * sites, "target": y, "input": x[:, 0], "site": sites, "date": days}[order]
        rows = np.argsort(key, kind="stable")
        X = frame(x, site=np.array(list("cadb"))[sites], day=days)
        chosen.append(splits.split_name(checked(X[rows], y[rows])))
    assert chosen.count("random") >= 19


def spirals():
    turn = np.linspace(1, 18, 97)
    arm = np.column_stack([turn * np.sin(turn), turn * np.cos(turn)])
    return np.vstack([arm, -arm]), np.arange(194) < 97


@pytest.mark.parametrize(
    "table",
    [
        spirals(),
        (x := np.indices((25, 25)).reshape(2, -1).T / 4, np.sin(x).prod(axis=1)),
        (x := np.indices((4, 4, 4, 4)).reshape(4, -1).T, np.sin(x).sum(axis=1)),
        (pl.DataFrame({"time": (t := np.linspace(0, 9, 200))}), np.sin(t)),
    ],
    ids=["spirals", "grid", "factorial", "curve"],
)
def test_a_drawn_curve_or_a_design_is_no_log(table):
    assert splits.split_name(checked(*table)) == "random"


def test_the_score_and_the_intervals_hold_on_later_rows():
    found = {"auto": [], "random": []}
    for seed in range(4):
        x, y = log(np.random.default_rng(seed), 1000)
        for split, runs in found.items():
            model = MLPRegressor(**QUICK, split=split).fit(x[:700], y[:700])
            low, high = model.predict_interval(x[700:]).T
            error = np.sqrt(np.mean(np.square(model.predict(x[700:]) - y[700:])))
            covered = np.mean((low <= y[700:]) & (y[700:] <= high))
            runs.append([model.validation_.value, error, covered])
    printed, true, covered = np.mean(found["auto"], axis=0)
    assert true < 1.3 * printed and covered > 0.8
    printed, true, covered = np.mean(found["random"], axis=0)
    assert true > 1.5 * printed and covered < 0.75


def test_a_named_solver_stops_on_the_latest_rows(rng):
    (x, y), settings = log(rng), {"solver": "adam", "early_stopping": True, "max_iter": 5}
    with pytest.warns(CeptronWarning, match="later rows were held out"):
        found = MLPRegressor(4, **settings, random_state=0).fit(x, y)
    told = MLPRegressor(4, **settings, random_state=0).fit(x, y, times=np.arange(600))
    assert found.history_ == told.history_


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_stream_gives_no_fold_a_later_row(shuffled, rng, monkeypatch):
    monkeypatch.setattr(streams, "SAMPLE_ROWS", 1500)
    times = rng.permutation(6000) if shuffled else np.arange(6000)
    x, y = log(rng, 6000)
    table = frame(x, day=DAYS[0] + np.arange(6000), y=y)[times]
    served, allowed = [], SpilledRows._allowed

    def spy(self, numbers, records):
        marks = allowed(self, numbers, records)
        latest = times[self.spill.places[self.fitted.data.rows]].max()
        if len(self._held):
            assert times[numbers[marks]].max(initial=0) <= latest + 30  # the sample is every fourth
            served.append(marks.sum())
        return marks

    monkeypatch.setattr(SpilledRows, "_allowed", spy)
    model = MLPRegressor(**QUICK, max_iter=2).fit(table.lazy(), "y")
    assert model.validation_.split == "time"
    assert max(served) < 1500 if shuffled else max(served) > 3500


def test_the_command_the_file_the_report_and_the_exports_carry_one_score(run, rng, unrendered):
    x, y = log(rng)
    frame(x, y=y).write_csv("t.csv")
    result = run("train t.csv --out m --seed 0 --effort fast --report r.html")
    [line] = (one for one in result.stderr.splitlines() if "--split random" in one)
    assert "Neighbouring rows are alike" in line and "later rows were held out" in line
    score = load("m").validation_
    assert run("inspect m --json")["score"]["split"] == score.split == "time"
    for suffix in ("c", "onnx"):
        run(f"export m --out m.{suffix}")
    metadata = {one.key: json.loads(one.value) for one in onnx.load("m.onnx").metadata_props}
    pages = [Path(name).read_text(encoding="utf-8") for name in ("r.html", "m.h")]
    for text in (result.stdout, str(metadata["score"]), *pages):
        assert score.spell(score.value) in text
        assert "forward in time" in " ".join(text.replace(" * ", " ").split())

    overruled = run("train t.csv --out m --seed 0 --effort fast --split random --json")["score"]
    assert overruled["split"] == "random" and overruled["value"] < score.value / 1.3
    frame(x, y=y).sample(fraction=1, shuffle=True, seed=0).write_csv("t.csv")
    assert "held out at random. Name any groups or times" in (
        run("train t.csv --out m --effort fast").stdout
    )
