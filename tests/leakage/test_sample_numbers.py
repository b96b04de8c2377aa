"""Sample numbers are found, and whole quantities that rise are not. All data are simulated."""

import numpy as np
import polars as pl
import pytest

from ceptron import MLPClassifier
from ceptron.base.errors import CeptronWarning
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.leakage.sample_numbers import sample_numbers

N = 200
ROWS = np.arange(N)
SORTED = ROWS * 3 // N


def gaps(rng, most=5):
    return 1000.0 + rng.integers(1, most + 1, N).cumsum()


def marred(rng):
    numbers = gaps(rng)
    numbers[[20, 90, 150]], numbers[[5, 77, 160]] = numbers[[19, 3, 149]], np.nan
    return numbers


def verdict(name, column, y, rng, shuffled=False):
    X = pl.DataFrame(rng.normal(size=(N, 3)), list("abc")).with_columns(pl.Series(name, column))
    y = y(X) if callable(y) else y
    order = rng.permutation(N) if shuffled else ROWS
    data = learn_dataset(RawRows(X[order], y[order]), y.dtype.kind != "f")
    return next((one.verdict for one in sample_numbers(data)), None)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "numbers",
    [gaps, marred, lambda _: ROWS, lambda _: -ROWS, lambda rng: gaps(rng) + 5000 * SORTED],
)
def test_numbers_given_after_sorting_are_sure_under_any_name(numbers, shuffled, rng):
    amounts = np.sort(rng.normal(size=N))
    for y in (SORTED, SORTED == 1, amounts, amounts.round(1), 10.0 * SORTED):
        if y.dtype != bool or numbers in (gaps, marred):
            assert verdict("Prüfling", numbers(rng), y, rng, shuffled) == "sure"


@pytest.mark.parametrize("name", ["id", "Sample No.", "PassengerId", "lab_id", "Unnamed: 0", "#"])
def test_a_name_settles_it_however_the_numbers_lie(name, rng):
    numbers = rng.choice(10**7, N, replace=False)
    assert verdict(name, numbers, numbers + rng.normal(0, 1e6, N), rng) == "sure"


@pytest.mark.parametrize("name", ["dose", "Year", "cycle_number", "x", "feed (t/h)", "heatTime"])
def test_a_named_quantity_stays_whatever_the_target_does(name, rng):
    for y in (SORTED, np.sin(ROWS / 9), rng.normal(size=N)):
        assert verdict(name, ROWS, y, rng) is None


@pytest.mark.parametrize("name", ["q", "Reynolds number", "acid", "fluid"])
def test_other_quantities_are_never_left_out(name, rng):
    def noise(size):
        return rng.normal(0, size, N)

    curves = [np.sin(ROWS / 3), ROWS**2.0, np.sqrt(ROWS), ROWS + noise(9), ROWS + noise(0.05)]
    hidden = lambda X: 100 * X["a"].to_numpy() + ROWS / 50 + noise(1)  # noqa: E731
    for y in (*curves, ROWS + noise(30) > 100, hidden):
        assert verdict(name, ROWS, y, rng) == "trend"
        assert verdict(name, 5 * ROWS, y, rng) in (None, "steps")
        assert verdict(name, ROWS, y, rng, shuffled=True) is None
    for most in (50, 500, 5000, 10**6):  # a table that is sorted by a measured count
        counts = np.sort(rng.integers(most, size=N))
        for y in (counts + noise(most / 5), counts + noise(most / 5) > most / 2, noise(1)):
            assert verdict(name, counts, y, rng) is None
        assert verdict(name, counts, counts > most / 2, rng) in (None, "steps")


def test_numbers_that_the_target_ignores_are_idle_and_wide_gaps_are_in_doubt(rng):
    for _ in range(20):
        assert verdict("q", gaps(rng), rng.integers(2, size=N), rng) == "idle"
    assert verdict("q", gaps(rng, 5000), SORTED, rng) == "steps"


def test_a_few_strays_or_a_second_label_hide_nothing(rng):
    strayed = SORTED.copy()
    strayed[[10, 150]] = 1
    for y in (strayed, np.column_stack([SORTED > 0, rng.random(N) < 0.5]), ROWS // 20 % 2):
        assert verdict("Nr. (Labor)", gaps(rng), y, rng) == "sure"


def test_the_only_input_stays():
    assert not sample_numbers(learn_dataset(RawRows(ROWS[:, None], SORTED), True))


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.to_numpy])
def test_an_estimator_leaves_them_out_and_its_advice_overrules_that(form, rng):
    X, y = pl.DataFrame({"id": gaps(rng), "a": rng.normal(size=N)}), ROWS // 100
    model = MLPClassifier(effort="fast", random_state=0)
    with pytest.warns(CeptronWarning, match="only numbers the rows.*add 0.5"):
        assert model.fit(form(X), y).validation_.value < 0.65
    renumbered = form(X.with_columns(pl.col("id").reverse()))
    assert model.predict_proba(renumbered) == pytest.approx(model.predict_proba(form(X)))
    assert model.fit(form(X.with_columns(pl.col("id") + 0.5)), y).validation_.value > 0.9
