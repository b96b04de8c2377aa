"""Steps alone, in chains, and as a newcomer would add one."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runners import by_c, by_hand, by_onnx
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ceptron import CeptronError, MLPClassifier, MLPRegressor, load
from ceptron.base.primitives import FUNCTIONS, Concat, Lookup, Node
from ceptron.preprocessing import Whiten
from ceptron.preprocessing.step import STEPS, Step

QUICK = {"solver": "adam", "max_iter": 10, "learning_rate_init": 0.02, "random_state": 0}
SUFFIXES = (".onnx", ".c", ".txt")


@pytest.fixture
def spectra(rng):
    """Simulated: two overlapping bands, with a gain and an offset for each row."""
    amounts, channels = rng.uniform(0.2, 1, (200, 2)), np.linspace(-1, 1, 12)
    bands = np.exp(-np.square(channels - np.array([[-0.3], [0.3]])) / 0.1)
    X = rng.uniform(0.5, 2, (200, 1)) * (amounts @ bands) + rng.normal(size=(200, 1))
    return X + rng.normal(0, 0.01, X.shape), amounts[:, 0] / amounts.sum(axis=1)


@pytest.fixture
def new_step():
    """Makes a step from its description, and takes it out of the register afterwards."""

    def make(describe):
        @dataclass
        class Trial(Step):
            _name: ClassVar = "trial"

            def _describe(self, features):
                return describe(features.x)

        return Trial()

    yield make
    del STEPS["trial"]


def inputs_of(model, X):
    return model._model.encoders[0](X)


def assert_equal_but_for_sign(found, expected):
    assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-7)


def test_whitening_equals_scikit_learns(spectra):
    X, _ = spectra
    theirs = make_pipeline(StandardScaler(), PCA(3, whiten=True)).fit_transform(X)
    assert_equal_but_for_sign(Whiten(3).fit_transform(X), theirs * np.sqrt(200 / 199))


with warnings.catch_warnings():  # subclassing BaseEstimator would make the command load it
    warnings.filterwarnings("ignore", ".*does not inherit")
    each_check = parametrize_with_checks([Whiten()])


@each_check
def test_a_step_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


def test_each_step_is_fitted_on_what_the_last_one_gave(spectra):
    X, y = spectra
    model = MLPRegressor(4, preprocessing=["robust", Whiten(3), "range"], **QUICK).fit(X, y)
    lower, median, upper = np.quantile(X, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
    u = (X - median) / (upper - lower) * 1.349
    theirs = make_pipeline(StandardScaler(), PCA(3), MinMaxScaler((-1, 1)))
    assert_equal_but_for_sign(inputs_of(model, X), theirs.fit_transform(u / np.hypot(1, u / 3)))


def test_a_weight_acts_as_repeats_through_a_chain(spectra, rng):
    (X, y), weights = spectra, rng.integers(0, 4, 200)
    model = MLPRegressor(4, preprocessing=["robust", Whiten(3), "robust"], **QUICK)
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(inputs_of(model.fit(X, y, weights), X), inputs_of(repeated, X), atol=1e-8)


@pytest.mark.parametrize(("listed", "alone"), [(["robust"], "robust"), ([], None)])
def test_a_short_list_equals_its_step(listed, alone, spectra):
    one, other = (MLPRegressor(4, preprocessing=p, **QUICK).fit(*spectra) for p in (listed, alone))
    assert_array_equal(one.predict(spectra[0]), other.predict(spectra[0]))


@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_a_chain_is_saved_and_trains_further(solver, mixed, tmp_path):
    X, y, steps = mixed.drop("odor"), mixed["odor"], ["robust", Whiten(3)]
    model = MLPClassifier(4, solver=solver, max_iter=3, preprocessing=steps, warm_start=True)
    model.fit(X, y).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert list(loaded.preprocessing) == list(loaded.settings_["preprocessing"]) == steps
    assert_array_equal(loaded.fit(X, y).predict_proba(X), model.fit(X, y).predict_proba(X))
    with pytest.raises(CeptronError, match="preprocessing cannot change"):
        loaded.set_params(preprocessing=steps[::-1]).fit(X, y)


def test_a_chain_of_only_categories_has_nothing_to_do(mixed):
    model = MLPClassifier(4, preprocessing=["robust", "range"], **QUICK)
    assert model.fit(mixed[["site"]], mixed["site"]).score(mixed, mixed["site"]) == 1


def snv(x):
    centred = x - x.sum() / x.width
    return centred / ((centred * centred).sum() / x.width).apply("sqrt")


def nearly_everything(x):
    edges, heights = np.array([-1.0, 0, 2]), np.array([[0.0, 1], [1, 0], [0.5, 3]])
    bent = Node(Lookup(np.zeros(x.width), (edges,) * x.width, (heights,) * x.width), x)
    return Node(
        Concat(),
        bent,
        (1 + x * x).apply("log") - x.max(),
        2 / (1 + x.apply("tanh").apply("exp")),
        x.apply("ratio", 1 + abs(x)),
    )


@pytest.mark.parametrize("describe", [snv, nearly_everything])
def test_a_new_step_needs_nothing_but_its_description(describe, new_step, spectra, tmp_path):
    X, y = spectra
    model = MLPRegressor(4, preprocessing=[new_step(describe), "standard"], **QUICK).fit(X, y)
    X[0, 3] = np.nan
    expected = model.predict(X)
    model.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(X), expected)
    assert_allclose(model.predict(np.tile(X, (11, 1)))[:200], expected, atol=1e-5)  # on the kernels
    for suffix in SUFFIXES:
        model.export(tmp_path / f"m{suffix}")
    for result in (
        by_onnx(tmp_path / "m.onnx", X)["prediction"],
        by_c(tmp_path / "m.c", X),
        by_hand(tmp_path / "m.txt", X),
    ):
        assert_allclose(result.ravel(), expected, atol=1e-4 * y.std())


def test_a_description_computes_what_it_says(new_step, spectra):
    X, _ = spectra
    expected = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    assert_allclose(new_step(snv).fit_transform(X), expected)


class Reversed:
    def __call__(self, x):
        return x[:, ::-1]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["cbrt", "Reversed"])
def test_an_exporter_refuses_what_it_does_not_know(
    name, suffix, new_step, spectra, tmp_path, monkeypatch
):
    monkeypatch.setitem(FUNCTIONS, "cbrt", np.cbrt)
    step = new_step(lambda x: x.apply(name) if name == "cbrt" else Node(Reversed(), x))
    model = MLPRegressor(4, preprocessing=[step], **QUICK).fit(*spectra)
    with pytest.raises(CeptronError, match=f"'{name}', which cannot be exported"):
        model.export(tmp_path / f"m{suffix}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (["robust", "whitten"], "'whiten'.*not 'whitten'"),
        (["auto", "robust"], "a step is one of"),
        ([None], "not None"),
        ([StandardScaler()], "from ceptron.preprocessing"),
        ([Whiten(0)], "n_components"),
        ([Whiten(2), Whiten(3)], "vary in only 2"),
    ],
)
def test_a_wrong_chain_is_named(steps, words, spectra):
    with pytest.raises(CeptronError, match=words):
        MLPRegressor(preprocessing=steps, **QUICK).fit(*spectra)


def test_the_flag_spells_a_chain(run, spectra):
    X, y = spectra
    pl.DataFrame(X).with_columns(y=y).write_csv("t.csv")
    line = "train t.csv --out m --solver adam --hidden 4 --max-iter 2 --preprocessing"
    run(line, "Robust, whiten:3")
    assert load("m").preprocessing == ("robust", Whiten(3))
    assert "[robust, Whiten(n_components=3)]" in run("inspect m").stdout
    assert "whiten:N_COMPONENTS" in run(line, "whiten:3:1", fails=True)
    assert "'wavelet:2'" in run(line, "robust,wavelet:2", fails=True)
