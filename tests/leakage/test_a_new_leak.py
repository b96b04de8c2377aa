"""A check for a leak that is written here, and needs nothing but its line in the list."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

from ceptron import CeptronWarning, MLPRegressor, load
from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.evaluation import splits
from ceptron.leakage import LEAKS
from ceptron.leakage.leak import Leak

pytestmark = pytest.mark.usefixtures("unrendered")
ADVICE = remedy("Name the pairs with {groups}, or use {effort}.", groups=..., effort="fast")


@dataclass(frozen=True)
class Pairs(Leak):
    """It takes every two rows for one specimen, and asks for a score on two halves."""

    code, headline = "pairs", "The rows come in pairs"
    folds: list = ()

    @classmethod
    def prevent(cls, data, table):
        return replace(data, all_units=np.arange(table.n_rows) // 2)

    @classmethod
    def suspect(cls, validation):
        return cls(splits.folds(validation.data, 2, seed=0))

    def recorded(self, model, retest):
        text = f"Tested again on {retest.held.n_units} pairs."
        return model.with_notices(Notice(self.code, text, ADVICE))


@pytest.fixture
def listed():
    LEAKS.append(Pairs)
    yield
    LEAKS.remove(Pairs)


def test_it_shapes_the_split_warns_is_saved_and_is_in_the_verdict(listed, rng, run):
    table = pl.DataFrame(rng.normal(size=(60, 2)), ["a", "b"]).with_columns(
        y=pl.sum_horizontal("a", "b")
    )
    with pytest.warns(CeptronWarning, match="on 30 pairs. Name the pairs with groups=, or use"):
        MLPRegressor(effort="fast", random_state=0).fit(table["a", "b"], table["y"]).save("m")
    [notice] = (one for one in load("m")._model.record.notices if one.code == "pairs")
    assert notice.remedy == ADVICE
    table.write_csv("t.csv")
    [finding] = run("report m t.csv --out r.html --json")["verdict"]
    assert finding["headline"] == Pairs.headline and "--group" in finding["advice"]
