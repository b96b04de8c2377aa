"""A value of fewer than three rows stays out of every file, and small tables are still learned."""

import itertools

import numpy as np
import polars as pl
import pytest
from runners import by_c, by_onnx, unusual_by_c

from ceptron import MLPClassifier, MLPRegressor, diagnostics, distill, load
from ceptron.base.errors import CeptronError, CeptronWarning

QUICK = {"solver": "lbfgs", "hidden_layer_sizes": 4, "random_state": 0}
SECRET = "zq7"  # in every rare value


def people(n=150, first=0):
    rng, rows = np.random.default_rng(first), range(first, first + n)
    x, site = rng.normal(size=n), rng.choice(["north", "south"], n).astype(object)
    site[:6] = [*[f"{SECRET}{first}a"] * 2, f"{SECRET}{first}b", *["thrice"] * 3]
    return pl.DataFrame(
        {
            "email": [f"{SECRET}{row // 2 if row % 9 < 2 else row}@example.org" for row in rows],
            "x": x,
            "site": site.tolist(),
            "doors": [f"{SECRET}?", *(["2", "4", "more"][row % 3] for row in rows[1:])],
            "remark": [None if row % 4 else f"{SECRET} rang on day {row}" for row in rows],
            "y": x + 2 * (site == "north") + 3 * (np.array(rows) % 4 == 0),
        }
    )


def leaks(model, folder):
    model.save(folder / "m.ceptron")
    for suffix in ("onnx", "c"):
        model.export(folder / f"m.{suffix}")
    files = {path.name: path.read_bytes() for path in folder.glob("m.*")}
    assert all(b"thrice" in content for content in files.values())
    # By its start, since three letters would occur among the weights by chance.
    marks = [f"{SECRET}{end}".encode() for end in ("?", " rang", "0a", "0b", "500a", "1@", "7@")]
    return [name for name, content in files.items() if any(mark in content for mark in marks)]


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.lazy, pl.DataFrame.to_numpy])
@pytest.mark.usefixtures("brief_distilling")
def test_no_file_has_them_whatever_is_done_to_the_model(form, tmp_path):
    table, later = people(), people(first=500)
    X, new = (form(one.drop("y")) for one in (table, later))
    model = MLPRegressor(n_members=2, random_state=0).fit(X, table["y"])
    assert leaks(model, tmp_path) == []
    assert leaks(distill(model, X, 30_000, X_val=new, y_val=later["y"]), tmp_path) == []
    with pytest.warns(CeptronWarning, match=f"{SECRET}500a"):  # whoever trains may see them
        model.adapt(new, later["y"])
    assert leaks(model, tmp_path) == []
    assert leaks(model.partial_fit(new, later["y"]), tmp_path) == []


@pytest.mark.parametrize("flags", ["", "--keep email", "--categorical email", "--stream"])
def test_the_command_leaves_the_column_out(flags, run, tmp_path):
    people().write_csv("t.csv")
    result = run(f"train t.csv --solver lbfgs --hidden 4 --out m.ceptron {flags}")
    assert "Left out 'email'" in result.stderr
    assert load("m.ceptron").feature_names_in_.tolist() == ["x", "site", "doors", "remark"]
    assert leaks(load("m.ceptron"), tmp_path) == []


def test_in_python_it_keeps_its_place_and_has_no_effect(tmp_path):
    table, later = people(), people(first=500)
    with pytest.warns(CeptronWarning, match="Left out 'email'"):
        model = MLPRegressor(**QUICK).fit(table.drop("y"), table["y"])
    without = MLPRegressor(**QUICK).fit(table.drop("y", "email"), table["y"])
    new = later.drop("y")[6:]
    expected, flags = without.predict(new), without.unusual(new)
    for rows in (new, new.drop("email"), new.with_columns(email=pl.lit(None, pl.String))):
        assert model.predict(rows) == pytest.approx(expected, abs=1e-4)
        assert model.unusual(rows).tolist() == flags.tolist()
    assert expected == pytest.approx(
        later["y"][6:], abs=0.5
    )  # so a remark counts, but not its text
    assert flags.mean() < 0.1

    for suffix in ("onnx", "c"):
        model.export(tmp_path / f"m.{suffix}")
    outputs = by_onnx(tmp_path / "m.onnx", new)
    for found in (outputs["prediction"], by_c(tmp_path / "m.c", new).ravel()):
        assert found == pytest.approx(expected, abs=1e-3)
    for found in (outputs["unusual"], unusual_by_c(tmp_path / "m.c", new) > 0):
        assert found.tolist() == flags.tolist()
    assert diagnostics.sensitivity(model, new).importances["email"] == 0


def test_a_table_of_names_alone_is_refused():
    with pytest.raises(CeptronError, match=r"No column is left.*'email'"):
        MLPRegressor(**QUICK).fit(people().select("email"), people()["y"])


@pytest.mark.parametrize(("n_rare", "unusual"), [(4, True), (60, False)])
def test_a_new_value_is_answered_as_the_rare_ones_were(n_rare, unusual):
    """It is unusual only where training had few of those."""
    kinds = ["a", "b"] * 100 + [f"rare {number}" for number in range(n_rare)]
    y = [{"a": 1.0, "b": 2.0}.get(kind, 5.0) for kind in kinds]
    model = MLPRegressor(**QUICK).fit(pl.DataFrame({"kind": kinds}), y)
    new = pl.DataFrame({"kind": ["a", "rare 1", "never seen"]})
    assert model.predict(new) == pytest.approx([1, 5, 5], abs=0.1)
    assert model.unusual(new).tolist() == [False, unusual, unusual]


@pytest.mark.parametrize(
    ("levels", "rule"),
    [
        ([["on", "off"]], lambda a: a == "off"),
        ([["on", "off"]] * 2, lambda a, b: a != b),
        ([list("abcd"), ["hot", "cold"]], lambda a, b: a in "bd" or b == "hot"),
        ([list("abcdefgh"), ["hot", "cold"]], lambda a, _: a in "bdeh"),
    ],
)
def test_a_truth_table_or_a_small_design_in_words_is_learned(levels, rule):
    rows = list(itertools.product(*levels))
    X, y = pl.DataFrame(rows, orient="row"), [rule(*row) for row in rows]
    model = MLPClassifier(16, solver="lbfgs", random_state=0).fit(X, y)
    assert model.predict(X).tolist() == y
