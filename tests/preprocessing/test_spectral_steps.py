"""The spectral steps against SciPy and chemotools, beside other columns, and in every export."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from chemotools.baseline import PolynomialCorrection
from chemotools.derivative import SavitzkyGolay as TheirDerivative
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from numpy.testing import assert_allclose, assert_array_equal
from runners import by_c, by_hand, by_onnx
from scipy.signal import detrend, savgol_filter
from simulated import AXIS, amounts, framed, measure, rmse, share
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline

from ceptron import CeptronError, CeptronWarning, MLPRegressor, load
from ceptron.preprocessing import MSC, SNV, Crop, Detrend, SavitzkyGolay, Whiten

QUICK = {"solver": "lbfgs", "hidden_layer_sizes": 3, "max_iter": 60, "random_state": 0}
STEPS = [SNV(), MSC(), SavitzkyGolay(9, 2, 1), Detrend(2), Crop(1140, 1300)]


@pytest.fixture
def spectra(rng):
    truth = amounts(90, rng)
    return measure(truth, rng), share(truth)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (SNV(), StandardNormalVariate()),
        (MSC(), MultiplicativeScatterCorrection()),
        (Detrend(3), PolynomialCorrection(order=3)),
        (SavitzkyGolay(11, 3, 2), TheirDerivative(11, 3, 2, mode="interp")),
    ],
    ids=str,
)
def test_a_step_equals_that_of_chemotools(ours, theirs, spectra):
    fitted, new = np.split(spectra[0], [60])
    assert_allclose(ours.fit(fitted).transform(new), theirs.fit(fitted).transform(new), atol=1e-9)


@pytest.mark.parametrize(
    "settings", [(1, 0, 0), (3, 1, 1), (15, 2, 0), (15, 2, 2), (21, 5, 3), (119, 4, 1)]
)
def test_the_filter_equals_scipy_s_to_the_very_ends(settings, spectra):
    X, _ = spectra
    assert_allclose(
        SavitzkyGolay(*settings).fit_transform(X), savgol_filter(X, *settings), atol=1e-8
    )


def test_detrending_equals_scipy_s_and_follows_an_uneven_axis(spectra):
    X, _ = spectra
    assert_allclose(Detrend(1).fit_transform(X), detrend(X), atol=1e-12)
    assert_allclose(Detrend(0).fit_transform(X), detrend(X, type="constant"), atol=1e-12)
    uneven = np.round(1e7 / AXIS, 2)
    assert_allclose(
        Detrend(1).fit_transform(framed(np.outer([1, 2], uneven), uneven)), 0, atol=1e-8
    )


def test_cropping_goes_by_the_axis(spectra):
    X, _ = spectra
    wanted = X[:, (AXIS >= 1150) & (AXIS <= 1200)]
    assert_array_equal(Crop(1150, 1200).fit_transform(framed(X)), wanted)
    assert_array_equal(Crop(1200, 1150).fit_transform(pd.DataFrame(X, columns=AXIS)), wanted)
    falling = framed(X[:, ::-1], AXIS[::-1], "{:g} nm")
    assert_array_equal(Crop(1150, 1200).fit_transform(falling), wanted[:, ::-1])
    assert_array_equal(Crop(high=9).fit_transform(X), X[:, :10])


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_other_columns_stand_beside_the_channels_unchanged(step, spectra):
    X, y = spectra
    table = pl.concat(
        [pl.DataFrame({"t": y}), framed(X), pl.DataFrame({"p": 2 * y})], how="horizontal"
    )
    expected = np.column_stack([y, clone(step).fit_transform(framed(X)), 2 * y])
    assert_allclose(step.fit_transform(table), expected, atol=1e-12)


def test_steps_work_in_a_pipeline(spectra):
    X, y = spectra
    pipeline = make_pipeline(SNV(), SavitzkyGolay(), PLSRegression(4))
    pipeline = clone(pipeline).set_params(savitzkygolay__deriv=1).fit(X[:60], y[:60])
    assert pipeline.score(X[60:], y[60:]) > 0.95


@pytest.mark.parametrize(
    "steps", [*([step] for step in STEPS), STEPS[::-1], [SNV(), "robust", Detrend()]], ids=str
)
def test_a_step_is_in_the_file_and_in_every_export(steps, spectra, rng, tmp_path):
    X, y = spectra
    heat, site = rng.normal(25, 3, 90), rng.choice(["a", "b"], 90)
    table, y = framed(X).with_columns(heat=heat, site=site), y + 0.01 * heat + 0.05 * (site == "a")
    model = MLPRegressor(preprocessing=steps, **QUICK).fit(table, y)
    assert model.score(table, y) > 0.95

    table = table[:20]
    table[0, "1200"] = None
    expected = model.predict(table)
    model.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(table), expected)
    assert_allclose(model.predict(pl.concat([table] * 110))[:20], expected, atol=1e-4 * y.std())
    for suffix in (".onnx", ".c", ".txt"):
        model.export(tmp_path / f"m{suffix}")
    for result in (
        by_onnx(tmp_path / "m.onnx", table)["prediction"],
        by_c(tmp_path / "m.c", table),
        by_hand(tmp_path / "m.txt", table),
    ):
        assert_allclose(result.ravel(), expected, atol=1e-4 * y.std())


@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_a_tiny_derivative_is_scaled_before_the_network(solver, spectra):
    X, y = spectra
    model = MLPRegressor(
        solver=solver, preprocessing=["snv", SavitzkyGolay(15, 2, 2)], random_state=0
    )
    assert rmse(model.fit(X[:70], y[:70]).predict(X[70:]), y[70:]) < 0.25 * y.std()


@pytest.mark.parametrize("step", [SNV(), MSC()], ids=str)
def test_a_flat_spectrum_is_named_and_stays_finite(step, spectra, tmp_path):
    X, y = spectra
    flawed = X.copy()
    flawed[[4, 5, 6]] = [[0.0], [0.3], [-7e5]]
    with pytest.warns(CeptronWarning, match="flat in rows 5, 6, 7"):
        treated = step.fit(X).transform(flawed)
    assert not np.ptp(treated[[4, 5, 6]])
    with pytest.warns(CeptronWarning, match="flat in rows 5, 6, 7"):
        MLPRegressor(preprocessing=step, **QUICK).fit(flawed, y)

    model = MLPRegressor(preprocessing=step, **QUICK).fit(X, y)
    with pytest.warns(CeptronWarning, match="flat in rows 5, 6, 7"):
        expected = model.predict(flawed[:8])
    with pytest.warns(CeptronWarning, match="flat in row 5 "):
        model.predict(flawed[:5])
    model.export(tmp_path / "m.c")
    assert np.isfinite(expected).all()
    assert_allclose(by_c(tmp_path / "m.c", flawed[:8]).ravel(), expected, atol=1e-4 * y.std())


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([SavitzkyGolay(121)], "window of 121 is wider than the spectrum, which has 120"),
        ([Crop(1100, 1110), SavitzkyGolay()], "which has 6 channels"),
        ([SavitzkyGolay(8)], "odd"),
        ([SavitzkyGolay(5, 5)], "below the window"),
        ([SavitzkyGolay(5, 2, 3)], "at most the polyorder"),
        ([Detrend(120)], "lower order"),
        ([Detrend(-1)], "order must be"),
        ([Crop(4000, 5000)], "120 channels from 1100 to 1338"),
        ([Crop("a")], "a place on the axis"),
        ([Crop(1100, 1100), SNV()], "several numbers"),
        ([Whiten(3), SNV()], "Put SNV first"),
        (["standard", MSC()], "before any step that centres"),
    ],
)
def test_a_step_that_cannot_work_says_why(steps, words, spectra):
    with pytest.raises(CeptronError, match=words):
        MLPRegressor(preprocessing=steps, **QUICK).fit(framed(spectra[0]), spectra[1])


def test_the_flag_spells_them(run, spectra):
    framed(spectra[0]).with_columns(y=spectra[1]).write_csv("t.csv")
    run(
        "train t.csv --out m --solver lbfgs --hidden 2 --max-iter 5 --preprocessing",
        "crop::1300.5,SNV,savgol:15:2:1,detrend:2,msc",
    )
    assert load("m").preprocessing == (
        Crop(None, 1300.5),
        "snv",
        SavitzkyGolay(15, 2, 1),
        Detrend(2),
        "msc",
    )
