"""Finding an axis among column names, and reading spectra on another one."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from simulated import AXIS, amounts, framed, measure, share

from ceptron import CeptronError, CeptronWarning, MLPRegressor
from ceptron.data.axis import find_axis, interpolate
from ceptron.preprocessing import SNV, Crop


@pytest.mark.parametrize(
    "spelling",
    ["{:g}", "{:.2f}", "X{:g}", "NIR.{:g}.nm", "{:g} cm-1", "nm_{:g}", "{:.4e}", "{:g} (1/cm)"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_an_axis_is_found_however_it_is_spelled(spelling, order):
    axis = find_axis(["id", "t2", *map(spelling.format, AXIS[::order]), "fat"])
    assert axis.measured
    assert_array_equal(axis.positions, AXIS[::order])
    assert_array_equal(axis.columns, 2 + np.arange(len(AXIS)))


def test_decimal_commas_and_negative_shifts_are_positions():
    positions = np.arange(-5.5, 5)
    assert_array_equal(
        find_axis([str(one).replace(".", ",") for one in positions]).positions, positions
    )


@pytest.mark.parametrize(
    "names",
    [
        [f"x{at}" for at in range(60)],
        [str(at) for at in range(1, 60)],
        [f"sensor_{at}" for at in range(101, 160)],
        [str(year) for year in range(1990, 2025)],
        [f"p{level}" for level in range(10, 100, 10)],
        ["10", "20", "40"],
        [str(at) for at in (100, 300, 200, 400, 500, 600, 700, 800, 900)],
        ["a", "b"],
    ],
)
def test_a_count_is_no_axis(names):
    axis = find_axis(names)
    assert axis is None or not axis.measured


def test_interpolation_is_exact_for_cubics_and_keeps_a_blank_local(rng):
    given, wanted = np.arange(30) + rng.uniform(-0.2, 0.2, 30), np.linspace(1, 28, 55)
    cubic = np.polynomial.Polynomial([1, -2, 0.3, 0.01])
    values = np.array([cubic(given)] * 2)
    values[1, 15] = np.nan
    whole, holed = interpolate(values[:, ::-1], given[::-1], wanted)
    assert_allclose(whole, cubic(wanted), atol=1e-9)
    assert_array_equal(np.isnan(holed), (given[13] < wanted) & (wanted < given[17]))


def test_points_that_crowd_together_do_not_magnify_noise(rng):
    given = np.sort(np.append(np.arange(20.0), 10.0001))
    assert np.abs(interpolate(rng.uniform(-1, 1, (50, 21)), given, np.arange(0.5, 19))).max() < 2


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    truth = amounts(60, rng)
    X = framed(measure(truth, rng)).with_columns(heat=rng.normal(size=60))
    return MLPRegressor(random_state=0).fit(X, share(truth))


def on(axis, truth, spelling="{:g}"):
    return framed(measure(truth, axis=axis), axis, spelling).with_columns(heat=0.0)


@pytest.mark.parametrize(
    "axis",
    [
        AXIS + 1,
        AXIS - 0.3,
        AXIS[::-1],
        np.arange(1090, 1350, 0.5),
        np.arange(1345, 1090, -3.0),
        1e7 / np.arange(7400, 9200, 8),
    ],
    ids=["shifted up", "shifted down", "reversed", "finer", "coarser and reversed", "uneven"],
)
def test_another_axis_gives_the_same_answers_with_a_notice(axis, model, rng):
    truth = amounts(10, rng)
    expected = model.predict(on(AXIS, truth))
    with pytest.warns(CeptronWarning, match="interpolated to the model's axis"):
        found = model.predict(on(axis, truth, "{:.3f}"))
    assert_allclose(found, expected, atol=0.01 * expected.std())


def test_the_same_axis_needs_no_notice_in_any_spelling(model, rng):
    truth = amounts(5, rng)
    table, wider = on(AXIS, truth), np.arange(1000, 1400, 2.0)
    expected = model.predict(table)
    columns = table.columns
    for same in (
        on(wider, truth),
        on(AXIS, truth, "{:.1f}"),
        on(AXIS, truth, "{:g} nm"),
        table[list(rng.permutation(columns))],
        table[[*columns[:70], "heat", *columns[70:-1]]],
    ):
        with warnings.catch_warnings(action="error"):
            assert_allclose(model.predict(same), expected)


@pytest.mark.parametrize(
    "axis",
    [AXIS + 10, AXIS[:-5], AXIS / 1000, np.delete(AXIS, slice(40, 60))],
    ids=["shifted", "short", "in µm", "gap"],
)
def test_an_axis_that_does_not_cover_is_refused(axis, model, rng):
    with pytest.raises(
        CeptronError, match=r"do not cover the model's 120 channels from 1100 to 1338.*crop"
    ):
        model.predict(on(axis, amounts(3, rng)))


def test_the_advice_to_crop_works(rng):
    truth, short = amounts(60, rng), AXIS[20:-15]
    model = MLPRegressor(preprocessing=[Crop(short[0], short[-1]), SNV()], random_state=0)
    model.fit(framed(measure(truth, rng)), share(truth))
    with pytest.warns(CeptronWarning, match="interpolated") as told:
        found = model.predict(on(short, truth))
    assert len(told) == 1
    assert_allclose(found, model.predict(on(AXIS, truth)))


def test_numbers_as_the_labels_of_pandas_are_an_axis(rng):
    truth = amounts(60, rng)
    X = pd.DataFrame(measure(truth, rng), columns=AXIS)
    model = MLPRegressor(4, solver="lbfgs", random_state=0).fit(X, share(truth))
    expected = model.predict(X)
    assert_allclose(model.predict(X[rng.permutation(AXIS)]), expected)
    assert_allclose(model.predict(X[AXIS[::-1]]), expected)
    assert_allclose(model.predict(pd.DataFrame(X.to_numpy())), expected)  # a count goes by position


def test_the_command_reads_a_single_row_on_another_axis(model, run, rng):
    model.save("m")
    truth = amounts(1, rng)
    on(AXIS + 0.7, truth).write_csv("new.csv")
    result = run("predict m new.csv")
    assert "interpolated" in result.stderr
    found = pl.read_csv(result.stdout.encode())["prediction"]
    assert_allclose(found, model.predict(on(AXIS, truth)), atol=1e-3)
