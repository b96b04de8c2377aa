"""A check for a leak that is written here, and needs nothing but its line in the list."""

import polars as pl
import pytest

from ceptron import CeptronWarning, MLPRegressor, load
from ceptron.leakage import LEAKS
from ceptron.leakage.leak import Leak, split_anew, with_groups


def with_pairs_held(data):
    return split_anew(with_groups(data, data.rows // 2, "pair"), "The rows come in pairs.")


@pytest.fixture
def listed():
    LEAKS.append(Leak("pairs", "rows in pairs", with_pairs_held, of_split=True))
    yield
    LEAKS.pop()


def test_it_shapes_the_split_warns_is_saved_and_is_in_the_verdict(listed, rng, run, unrendered):
    table = pl.DataFrame(rng.normal(size=(60, 2)), ["a", "b"]).with_columns(
        y=pl.sum_horizontal("a", "b")
    )
    model = MLPRegressor(effort="fast", random_state=0)
    with pytest.warns(CeptronWarning, match="come in pairs. split='random' states"):
        model.fit(table["a", "b"], table["y"]).save("m")
    assert load("m").validation_.groups == 30
    table.write_csv("t.csv")
    assert "pairs" in str(run("report m t.csv --out r.html --json")["checks"])
    assert (
        model.set_params(split="random").fit(table["a", "b"], table["y"]).validation_.groups is None
    )
