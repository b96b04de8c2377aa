"""Judging by batch, on simulated instruments whose drift is known."""

from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

from ceptron import CeptronError, MLPRegressor, load, workflow
from ceptron.evaluation.control_limits import Layout
from ceptron.plots.canvas import svg

pytestmark = pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")

SENSORS = list("abcdef")
AXIS = np.linspace(0, 1, 60)
BANDS = np.exp(-np.square((AXIS - np.array([[0.2], [0.45], [0.8]])) / 0.08))
NOISE = 0.3  # of the reference values


def simulated(kind, rng, batch):
    """Rows of that kind. Where there are several batches, each has a mix of its own."""
    n, n_batches, more, names = len(batch), batch.max() + 1, {}, SENSORS
    x, noise = rng.normal(size=(n, 6)), NOISE * rng.normal(size=n)
    y = x[:, 0] + x[:, 1] + noise
    if kind == "skewed":
        x[:, 2:5], x[:, 5] = np.exp(x[:, 2:5]), x[:, 5] > 1.2
        y += NOISE * rng.standard_t(3, n)
    elif kind == "classes":
        rates = rng.dirichlet(np.full(3, 0.4 if n_batches > 1 else 1e4), n_batches)
        codes = (rng.random((n, 1)) > rates.cumsum(axis=1)[batch, :2]).sum(axis=1)
        x, y = x + 3 * np.eye(3, 6)[codes], np.array(["air", "gas", "smoke"])[codes]
    elif kind == "levels":  # of a gas, in sensors that saturate
        y = rng.uniform(1, 10, n) if n_batches == 1 else rng.uniform(2, 9, n_batches)[batch] + noise
        x = y[:, None] / (y[:, None] + [1, 2, 4, 8, 16, 32]) + 0.03 * x
    elif kind == "spectra":
        y, names = x[:, 0] + noise, [str(1100 + 2 * at) for at in range(len(AXIS))]
        x = 5 + x[:, :3] @ BANDS + 0.01 * rng.normal(size=(n, len(AXIS)))
    elif kind == "repeats":
        more["specimen"] = specimen = np.unique(batch * n + np.arange(n) // 3, return_inverse=True)[
            1
        ]
        x, y = x[specimen] + 0.2 * rng.normal(size=(n, 6)), y[specimen]
    elif kind == "days":  # which differ as a matter of course
        batch = batch if n_batches > 1 else np.arange(n) // 10
        of_day = rng.normal(size=(batch.max() + 1, 7))[batch]
        x, y = x + 0.7 * of_day[:, :6], y + of_day @ [0.7, 0.7, 0, 0, 0, 0, 0.2]
    return pl.DataFrame(x, names, orient="row").with_columns(y=y, batch=batch, **more)


@cache
def trained(kind):
    table = simulated(kind, np.random.default_rng(1), np.zeros(400, int))
    group = {"repeats": "specimen", "days": "batch"}.get(kind)
    table = table if kind == "days" else table.drop("batch")
    return workflow.train(table, target="y", group=group, effort="fast", seed=0)


def new_rows(kind="plain", n_batches=8, size=60, seed=0):
    return simulated(kind, np.random.default_rng(seed), np.arange(n_batches).repeat(size))


def moved(table, **shifts):
    """Shift columns in batch 2."""
    return table.with_columns(
        pl.col(one) + own * (pl.col("batch") == 2) for one, own in shifts.items()
    )


def judged(model, table, by="batch", **settings):
    model = trained(model) if isinstance(model, str) else model
    return workflow.evaluate(model, table, by=by, **settings).batches


def codes_of(result):
    return [notice.code for notice in result.notices]


def test_the_figures_are_those_of_each_batch_by_itself():
    table = new_rows(n_batches=3, size=30)
    answers = workflow.predict(trained("plain"), table, coverage=0.8)
    for batch in judged("plain", table, coverage=0.8):
        own = answers.filter(pl.col("batch") == int(batch.name))
        misses = (own["prediction"] - own["y"]).to_numpy()
        assert batch.rows == 30
        assert batch.score == pytest.approx(np.sqrt(np.mean(misses**2)))
        assert batch.bias == pytest.approx(misses.mean())
        assert batch.coverage == own["y"].is_between(own["lower"], own["upper"]).mean()
        assert batch.unusual == pytest.approx(own["unusual"].mean())


def test_the_bias_of_classes_is_how_much_too_often_one_is_given():
    table = new_rows("classes", 3, 200)
    said = workflow.predict(trained("classes"), table)["prediction"]
    for batch in judged("classes", table):
        own = table["batch"] == int(batch.name)
        given, true = said.filter(own), table["y"].filter(own)
        biases = {one: (given == one).mean() - (true == one).mean() for one in said.unique()}
        assert batch.score == pytest.approx((given == true).mean())
        assert batch.bias == pytest.approx(biases[batch.bias_class])
        assert abs(batch.bias) == pytest.approx(max(map(abs, biases.values())))


def test_the_variance_of_a_mean_follows_repeats_and_serial_correlation(rng):
    batches, noise = np.arange(200).repeat(60), rng.normal(size=12_000)
    serial = np.convolve(noise, 0.6 ** np.arange(40), "same")
    for values, units in (
        (noise, None),
        (serial, None),
        (noise[:3000].repeat(4), np.arange(12_000) // 4),
    ):
        scatter = Layout(batches, np.ones(12_000), units).scatter(values[:, None])
        expected = (scatter.within * scatter.share).mean()
        assert expected == pytest.approx(scatter.means.var(), rel=0.25)


def test_at_most_one_file_in_twenty_names_a_batch_that_has_not_drifted():
    kinds = ("plain", "skewed", "classes", "levels", "spectra", "repeats", "days")
    sizes = ((5, 3), (12, 30), (100, 6), (5, 600))
    named = [
        (kind, size)
        for kind in kinds
        for seed, size in enumerate(sizes)
        if judged(kind, new_rows(kind, *size, seed)).drifted
    ]
    assert len(named) <= len(kinds) * len(sizes) / 20


@pytest.mark.parametrize(
    ("kind", "shifts", "drift"),
    [
        ("plain", {"d": 0.8}, ("inputs",)),
        ("plain", dict.fromkeys("cdef", 0.45), ("inputs",)),
        ("classes", {"f": 0.8}, ("inputs",)),
        ("spectra", {"1170": 0.008, "1172": 0.012, "1174": 0.008}, ("inputs",)),
        ("days", {"e": 8}, ("inputs",)),
        ("plain", {"y": -NOISE}, ("bias",)),
        ("repeats", {"y": 3 * NOISE}, ("bias",)),
    ],
)
def test_a_batch_that_has_drifted_is_named_alone(kind, shifts, drift):
    batches = judged(kind, moved(new_rows(kind, size=90), **shifts))
    assert batches.drifted == ["2"]
    assert batches[2].drift[:1] == drift
    if kind == "days":  # which vary so much that its rows are unusual too
        return
    assert batches[2].unusual < 0.2
    if len(shifts) == 1 and drift == ("inputs",):
        assert batches[2].columns == tuple(shifts)


def test_a_rise_in_the_error_is_named(rng):
    table = moved(new_rows(), y=pl.Series(rng.normal(0, 2 * NOISE, 480)))
    assert [one.drift for one in judged("plain", table) if one.drift] == [("error",)]
    table = new_rows("classes")
    wrong = (pl.col("batch") == 2) & (pl.int_range(pl.len()) % 2 == 0)
    table = table.with_columns(
        y=pl.when(wrong).then(pl.Series(rng.choice(["air", "gas", "smoke"], 480))).otherwise("y")
    )
    batches = judged("classes", table)
    assert batches.drifted == ["2"]
    assert "error" in batches[2].drift


def test_all_the_batches_may_have_drifted_and_so_may_the_only_one():
    table = new_rows().with_columns(pl.col("d") + 1)
    assert len(judged("plain", table).drifted) == 8
    assert judged("plain", table[:60]).drifted == ["0"]


def test_neither_a_trivial_shift_of_a_huge_batch_nor_a_wild_row_is_drift():
    assert not judged("plain", moved(new_rows(n_batches=5, size=3000), d=0.1, y=0.03)).drifted
    table = new_rows(size=10)
    table[3, "y"], table[25, "c"] = 500.0, 500.0
    assert not judged("plain", table).drifted


def test_batches_of_one_class_each_or_of_a_new_class_have_not_drifted():
    table = new_rows("classes", 1, 300)
    assert len(batches := judged("classes", table, "y")) == 3
    assert not batches.drifted
    gas = table.filter(y="gas").with_columns(batch=pl.int_range(pl.len()) % 4)
    assert not judged("classes", gas).drifted
    renamed = table.with_columns(pl.col("y").replace("gas", "ozone"))
    batches = judged("classes", renamed, "y")
    assert not batches.drifted
    assert (batches["ozone"].score, batches["ozone"].bias) == (0, None)


def test_a_machine_that_is_an_input_may_differ_as_it_did_in_training(rng):
    def with_machines(table):
        machine = rng.integers(3, size=len(table))
        named = np.array(["lathe", "mill", "press"])[machine]
        return table.drop("batch").with_columns(pl.col("c") + machine, machine=named)

    model = workflow.train(with_machines(new_rows()), target="y", effort="fast", seed=0)
    table = with_machines(new_rows(seed=1))
    assert not judged(model, table, "machine").drifted
    table = table.with_columns(pl.col("y") + (pl.col("machine") == "mill"))
    assert judged(model, table, "machine").drifted == ["mill"]


START = datetime(2024, 2, 26, 8)


@pytest.mark.parametrize(
    ("values", "names", "step"),
    [
        (["z", "b", "z", "m"] * 15, ["z", "b", "m"], ""),
        ([10, 9, 100] * 20, ["9", "10", "100"], ""),
        ([2.5, 1.0, None] * 20, ["1.0", "2.5", "(blank)"], ""),
        (["1.9", "1.10", "1.1"] * 20, ["1.9", "1.10", "1.1"], ""),
        (["12", "13a", "7"] * 20, ["12", "13a", "7"], ""),
        (["Lot A", "lot a", "Lot A", None] * 15, ["Lot A", "(blank)"], ""),
        ([True, False] * 30, ["false", "true"], ""),
        ([date(2024, 3, 1), date(2023, 5, 2)] * 30, ["2023-05-02", "2024-03-01"], "day"),
        (
            [START + timedelta(minutes=at * 30) for at in range(60)],
            ["2024-02-26", "2024-02-27"],
            "day",
        ),
        (
            [START + timedelta(minutes=at * 2) for at in range(60)],
            ["2024-02-26 08:00", "2024-02-26 09:00"],
            "hour",
        ),
        (
            [START + timedelta(days=at) for at in range(60)],
            [f"2024-W{at:02}" for at in range(9, 18)],
            "week",
        ),
        (list(range(60)), [f"{at} to {at + 5}" for at in range(0, 60, 6)], "range"),
        (
            [at / 2 + 0.25 for at in range(60)],
            [f"{at + 0.25} to {at + 2.75}" for at in range(0, 30, 3)],
            "range",
        ),
    ],
)
def test_each_kind_of_column_gives_its_batches_in_order(values, names, step, tmp_path):
    table = new_rows(n_batches=1).with_columns(batch=pl.Series(values))
    table.write_csv(tmp_path / "new.csv")
    result = workflow.evaluate(trained("plain"), tmp_path / "new.csv", by="BATCH")
    assert [one.name for one in result.batches] == names
    assert sum(one.rows for one in result.batches) == 60
    assert result.batches.step == step
    assert ("batch step" in codes_of(result)) == (bool(step) and type(values[0]) is not date)


@pytest.mark.parametrize(
    ("values", "words"),
    [([f"S{at}" for at in range(60)], "60 different values"), ([None] * 60, "blank in every row")],
)
def test_a_column_that_names_no_batches_is_refused(values, words):
    table = new_rows(n_batches=1).with_columns(batch=pl.Series(values, dtype=pl.String))
    with pytest.raises(CeptronError, match=f"{words}.*by"):
        judged("plain", table)


def test_training_rows_stay_apart():
    old = simulated("plain", np.random.default_rng(1), np.zeros(400, int)).with_columns(
        pl.col("batch") + 1
    )
    batches = judged("plain", pl.concat([old, new_rows(n_batches=2, size=30)]))
    assert [(one.name, one.rows) for one in batches] == [("0", 30), ("1", 30)]


def test_several_numbers_are_judged_each_in_its_own_way():
    def with_more(table):
        wide = np.exp(3 * (table["c"] + 0.1 * table["d"].shuffle(0)))
        return table.with_columns(wide=wide, z=pl.when(pl.col("batch") != 5).then("e"))

    model = workflow.train(
        with_more(new_rows()).drop("batch", "e"), target=["y", "wide", "z"], effort="fast", seed=0
    )
    table = with_more(new_rows(seed=1))
    batches = judged(
        model, table.with_columns(pl.col("wide") * 3 ** (pl.col("batch") == 2).cast(float))
    )
    assert batches.drifted == ["2"]
    assert batches[2].targets["wide"].bias == pytest.approx(-np.log(3), abs=0.2)
    assert not batches[2].targets["y"].drift
    assert batches[5].targets["z"].score is None
    assert "natural logarithms for 'wide'" in repr(batches)
    assert "bias of log wide" in svg(batches.plot)


def test_labels_are_judged_together():
    def labelled(table):
        return table.drop("y").with_columns(hot=(pl.col("a") > 0) * 1, wet=(pl.col("b") > 0.5) * 1)

    model = workflow.train(
        labelled(new_rows()).drop("batch"), target=["hot", "wet"], effort="fast", seed=0
    )
    table = labelled(new_rows(seed=1)).with_columns(wet=pl.col("wet") * (pl.col("batch") != 2))
    batches = judged(model, table)
    assert batches.drifted == ["2"]
    assert batches[2].bias_class == "wet"
    assert batches[2].bias > 0.15


@pytest.mark.parametrize("window", [None, 8])
def test_recordings_and_windows_take_the_batch_of_their_readings(window, rng):
    def recordings(n):
        owners = np.arange(n).repeat(16)
        y, day = rng.uniform(1, 3, n)[owners], owners // 12
        rise = np.tile(np.linspace(0, 1, 16), n)
        volts = y * rise + 0.1 * rng.normal(size=len(y))
        return pl.DataFrame({"run": owners, "volts": volts, "y": y, "batch": day})

    settings = {"recording": "run", "window": window, "solver": "lbfgs", "hidden": 0, "seed": 0}
    model = workflow.train(recordings(60).drop("batch"), target="y", calibration=True, **settings)
    table = recordings(48)
    batches = judged(model, moved(table, volts=2))
    assert batches.drifted == ["2"]
    assert {one.rows for one in batches} == {36 if window else 12}
    halves = table.with_columns(batch=pl.int_range(pl.len()) % 16 // 8)
    if window:
        assert [one.rows for one in judged(model, halves)] == [48, 96]
    else:
        with pytest.raises(CeptronError, match="by needs one value for each recording"):
            judged(model, halves)


def test_a_bare_model_of_an_array_says_what_it_lacks():
    old, table = new_rows(), moved(new_rows(seed=1), y=1)
    X, y = old[SENSORS].to_numpy(), old["y"].to_numpy()
    plain = MLPRegressor((), solver="lbfgs").fit(X, y)
    batches = judged(plain, table.select("batch", *SENSORS, "y"))
    assert batches.drifted == ["2"]
    assert batches[0].coverage is None
    assert "no coverage" in repr(batches)
    assert "set their own limits" in repr(batches)
    batches = judged(MLPRegressor(2, solver="adam").partial_fit(X, y), table)
    assert batches[0].shift is None
    assert "no shift" in repr(batches)


def test_an_adapted_model_compares_the_batches_with_one_another():
    def later(table):
        return table.with_columns(pl.col("d") + 1)

    model = workflow.adapt(trained("plain"), later(new_rows(n_batches=1, seed=2)))
    batches = judged(model, moved(later(new_rows()), e=1))
    assert batches.drifted == ["2"]
    assert "the middle batch" in repr(batches)


@pytest.mark.parametrize("name", ["format-2-screened", "format-3-ensemble"])
def test_older_models_are_judged(name, mixed):
    model = load(Path(__file__).parents[1] / "fixtures" / f"{name}.ceptron")
    table = mixed.with_columns(truth=pl.col("odor"))
    assert all(one.shift is not None for one in judged(model, table, "heated", target="truth"))


def test_later_rows_count_by_the_column_that_named_the_groups():
    model, table = trained("repeats"), new_rows("repeats", 2, 30)
    result = workflow.evaluate(model, table)
    assert (result.score.groups, codes_of(result)) == (20, [])
    table = table.with_columns(pl.col("specimen").replace(0, None))
    assert workflow.evaluate(model, table.rename({"specimen": "Specimen"})).score.groups == 22
    single = new_rows("repeats", 2, 30)[::3]
    assert not workflow.evaluate(model, single).notices
    assert codes_of(workflow.evaluate(model, single.drop("specimen"))) == ["groups"]


def test_one_new_day_is_scored_and_adapted_to_by_its_rows():
    model, day = trained("days"), new_rows("days", 2, 40)[:40]
    result = workflow.evaluate(model, day)
    assert result.score.groups is None
    assert "groups" in codes_of(result)
    assert workflow.adapt(model, day).score.rows == 40


def test_a_measurement_with_a_decimal_comma_is_taken_in_ranges(tmp_path):
    table = new_rows().with_columns(batch=20 + pl.col("a"))
    table.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True, float_precision=2)
    assert judged("plain", tmp_path / "new.csv").step == "range"


def test_near_copies_count_once_without_a_column(rng):
    table = new_rows(n_batches=1, size=40)[np.arange(40).repeat(3)]
    table = table.with_columns(pl.col(one) + pl.Series(rng.normal(0, 0.01, 120)) for one in SENSORS)
    result = workflow.evaluate(trained("repeats"), table)
    assert result.score.groups == 40
    assert "groups" not in codes_of(result)


def test_a_long_table_keeps_the_drifted_batches_and_the_last():
    batches = judged("plain", moved(new_rows(n_batches=200, size=5), y=3))
    lines = repr(batches).splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 100
    assert [line.split()[0] for line in (lines[2], lines[41])] == ["2", "199"]
    assert lines[-1] == "1 of the 200 batches has drifted: '2'."


def test_the_chart_has_the_biases_above_the_shifts_and_names_as_text():
    table = moved(new_rows(), y=1).with_columns(
        pl.col("batch").replace_strict({2: "$a<b$\x1b"}, default=pl.col("batch").cast(str) + "x")
    )
    batches, figure = judged("plain", table), Figure()
    assert batches.plot(ax := figure.subplots()) is ax
    for own, values in zip(figure.axes, ("bias", "shift"), strict=True):
        drawn = [line.get_ydata() for line in own.lines if len(line.get_ydata()) == 8]
        assert drawn[0] == pytest.approx([getattr(one, values) for one in batches])
    assert [text.get_text() for text in ax.texts] == ["$a<b$ "]
    assert "\x1b" not in repr(batches)


def test_the_command_names_the_batch_everywhere(run, unrendered):
    trained("plain").model.save("m.ceptron")
    table = moved(new_rows(n_batches=4, size=50), d=1.2)
    table.drop("batch").with_row_index("id").write_csv("new.csv")
    table.select("batch").with_row_index("id").write_csv("lots.csv")
    line = "m.ceptron new.csv --join lots.csv --on id --by batch"
    result = run(f"evaluate {line} --report r.html")
    assert "1 of the 4 batches has drifted: '2'." in result.stdout
    assert "In '2', 'd' has moved." in result.stderr
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Drifted batches: &#39;2&#39;" in page
    assert "Control chart" in page
    fields = run(f"evaluate {line} --json")
    assert fields["drifted"] == ["2"]
    assert [one["drift"] for one in fields["batches"]] == [[], [], ["inputs"], []]
    assert "Did you mean 'batch'" in run(f"report {line}s --out r.html", fails=True)


def test_a_class_that_is_wrong_in_long_runs_does_not_excuse_itself(rng):
    def rows(codes):
        return pl.DataFrame(rng.normal(size=(len(codes), 4)) + 5 * np.eye(3, 4)[codes])

    names, runs = np.array(["air", "gas", "smoke"]), np.tile(np.repeat(np.arange(3), 60), 4)
    codes = rng.integers(3, size=300)
    model = workflow.train(rows(codes).with_columns(y=names[codes]), effort="fast", seed=0)
    batch = np.arange(720) // 180
    swapped = np.where((batch == 2) & (runs == 1), 2, runs)  # a bottle with the wrong label
    later = rows(runs).with_columns(y=names[swapped], batch=batch)
    batches = workflow.evaluate(model, later, by="batch").batches
    assert batches.drifted == ["2"] and "error" in batches["2"].drift
