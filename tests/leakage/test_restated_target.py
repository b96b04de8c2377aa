"""Columns that restate the target, in simulated tables whose truth is known."""

import json

import numpy as np
import polars as pl
import pytest

from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.leakage.restated_target import with_restatements_named

SIZES = [150, 3000]


def named(columns, y, groups=None):
    classify = not isinstance(y, pl.DataFrame) and np.asarray(y).dtype.kind in "bU"
    X = pl.DataFrame(columns, nan_to_null=True) if isinstance(columns, dict) else columns
    data = with_restatements_named(learn_dataset(RawRows(X, y, groups=groups), classify))
    return sorted(name for one in data.notices for name in one.facts.get("columns", ()))


def process(rng, n):
    """Honest inputs, and an amount of which they explain about two thirds."""
    inputs = {name: rng.normal(size=n) for name in ("heat", "flow", "stir", "dose")}
    inputs["site"] = rng.choice(["roof", "cellar", "yard"], n)
    signal = inputs["heat"] + 0.7 * inputs["flow"] + (inputs["site"] == "roof")
    return inputs, 50 + 5 * (signal + 0.9 * rng.normal(size=n))


def grades(values):
    return np.array(["low", "fair", "high"])[np.digitize(values, [46, 55])]


def leaks(rng, y):
    """Give each kind of leak as its columns and its target."""
    n = len(y)
    share, noise, count = rng.uniform(0.1, 0.4, n), rng.normal(size=n), rng.integers(1, 9, n)
    start, sick, grade = rng.normal(500, 100, n), y > 53, grades(y)
    rides = np.exp(y / 10).round()
    return {
        "units": ({"p": 1.8 * y + 32}, y),
        "rounded": ({"p": y.round()}, y),
        "noise": ({"p": y + 0.3 * noise}, y),
        "logarithm": ({"p": y}, np.exp(y / 3)),
        "noisy logarithm": ({"p": y + 0.1 * noise}, np.exp(y / 3)),
        "reciprocal": ({"p": 1 / y}, y),
        "partly blank": ({"p": np.where(share < 0.2, np.nan, 2 * y)}, y),
        "mistyped": ({"p": np.where(np.arange(n) % 200 == 7, 10 * y, y)}, y),
        "grade from an amount": ({"p": grade}, y),
        "flag from an amount": ({"p": y > 57}, y),
        "class from a score": ({"p": y}, sick),
        "grade from a whole score": ({"p": y.round()}, grades(y.round())),
        "category": ({"p": np.char.add(grade, rng.choice(["1", "2"], n))}, grade),
        "code": ({"p": np.unique(grade, return_inverse=True)[1] * 10}, grade),
        "noisy code": ({"p": sick + 0.03 * noise}, sick),
        "indicators": ({"p": grade == "low", "q": grade == "high"}, grade),
        "two": ({"p": y / 1000, "q": y + 0.1 * noise}, y),
        "two of a class": ({"p": np.where(sick, "ward", "home"), "q": sick + 0.02 * noise}, sick),
        "three": ({"p": y + 0.1 * noise, "q": y + share, "r": np.log(y).round(3)}, y),
        "sum": ({"p": (share * rides).round(), "q": rides - (share * rides).round()}, rides),
        "difference": ({"p": start.round(1), "q": (start + y).round(1)}, y.round(1)),
        "product": ({"p": (y / count).round(2), "q": count}, y.round(2)),
        "ratio": ({"p": (y * (1 + share) ** 2).round(1), "q": (1 + share).round(3)}, y.round(1)),
        "parts of 100": (
            {"p": (share * (100 - y)).round(1), "q": ((1 - share) * (100 - y)).round(1)},
            y.round(1),
        ),
        "one and a sum": ({"p": 2 * y, "q": start, "r": y - start}, y),
        "blank for a class": ({"p": np.where(grade == "low", np.nan, noise)}, grade),
        "blank for nothing": ({"p": np.where(sick, noise, np.nan)}, (y - 53).clip(0)),
    }


@pytest.mark.parametrize("n", SIZES)
def test_each_kind_is_named_and_no_honest_column_with_it(rng, n):
    inputs, y = process(rng, n)
    found = {
        kind: (named(inputs | columns, target), list(columns))
        for kind, (columns, target) in leaks(rng, y).items()
    }
    assert {kind: own for kind, (own, true) in found.items() if own != true} == {}


def honest(rng, n):
    """Give each kind of table whose inputs predict all but perfectly, and leak nothing."""
    X, noise = rng.normal(size=(2, n, 6))
    ppm, heat, damp = rng.uniform(0, 100, n), rng.normal(20, 3, n), rng.normal(50, 9, n)
    air, steps = {"heat": heat, "damp": damp}, rng.choice([0.0, 10, 20, 50, 100], n)
    volts, amps, odor = rng.uniform(1, 9, n), rng.uniform(1, 3, n), rng.integers(0, 3, n)
    odors, sand = np.array(["air", "smoke", "wine"])[odor], rng.dirichlet([3, 3, 3], n)
    design = rng.integers(0, 3, (n, 4))
    bands = np.exp(-np.square(np.arange(80) - np.array([[20], [35], [60]])) / 50)
    array = {f"sensor {k}": ppm + 0.2 * 3**k * noise[:, k] for k in range(5)}
    return {
        "all inputs add up": ({"salt": X[:, 0], "sugar": X[:, 1]}, X[:, 0] + X[:, 1]),
        "a law": ({"volts": volts, "amps": amps}, volts * amps),
        "a law of powers": ({"volts": volts, "amps": amps} | air, volts**2 * amps / heat * damp),
        "a sum among decoys": (X, X[:, 0] + X[:, 1]),
        "a formula among decoys": (air | {"salt": ppm, "fat": volts}, 2 * ppm - 7 * volts),
        "one input among decoys": (X, 3 * X[:, 0] + 0.1 * noise[:, 0]),
        "a cut among decoys": (X, X[:, 0] > 0),
        "a ruling input": (air | {"load": ppm}, ppm**2 + 10 * heat + damp),
        "a mixture": (dict(zip(["sand", "silt", "clay"], sand.T, strict=True)), sand @ [1, 4, 9]),
        "a design": (design, design @ [8.0, 4, 2, 1]),
        "one sensor": ({"signal": ppm + noise[:, 0]}, ppm),
        "a sensor and the air": ({"signal": 0.02 * (ppm + 0.3 * noise[:, 0])} | air, ppm),
        "a sensor and standards": ({"signal": steps + 0.2 * noise[:, 0]} | air, steps),
        "two sensors": ({"left": ppm + noise[:, 0], "right": ppm + noise[:, 1]} | air, ppm),
        "a sensor that feels heat": (
            {"signal": ppm * (1 + heat / 200) + 0.1 * noise[:, 0], "rough": ppm + 30 * X[:, 0]}
            | air,
            ppm,
        ),
        "sensors of all grades": (array | air, ppm),
        "a valve": (air | {"open": odor == 0}, 100 * (odor == 0) + heat + damp),
        "spectra": (sand @ bands + rng.normal(0, 1e-3, (n, 80)), sand[:, 0]),
        "clean spectra": (sand @ bands, sand[:, 0]),
        "odors": (rng.uniform(0, 40, (3, 6))[odor] + noise, odors),
        "two odors": (rng.uniform(0, 20, (2, 6))[odor % 2] + noise, odor % 2 == 0),
        "odors and the air": (air | {"nose": 12 * odor + noise[:, 0]}, odors),
        "blanks at random": (air | {"ash": np.where(X[:, 0] > 0, np.nan, ppm)}, odors),
    }


@pytest.mark.parametrize("n", SIZES)
def test_honest_inputs_raise_no_alarm(rng, n):
    found = {kind: named(*table) for kind, table in honest(rng, n).items()}
    assert {kind: own for kind, own in found.items() if own} == {}


def test_columns_with_names_of_their_own_need_no_telling_neighbours(rng):
    price, quantity = rng.uniform(1, 50, 200).round(2), rng.integers(1, 20, 200)
    shop = {"price": price, "quantity": quantity, "till": rng.choice(["front", "back"], 200)}
    assert named(shop, price * quantity) == ["price", "quantity"]
    flips, noise = rng.random(200) < 0.5, {f"x{k}": rng.normal(size=200) for k in range(3)}
    copies = {"outcome": flips, "result": flips + rng.normal(0, 0.02, 200)}
    assert named(noise | copies, flips) == list(copies)
    assert named(noise | {"x3": 2 * price}, price) == ["x3"]  # an exact copy needs no name


def test_a_rare_class_a_wide_table_and_several_targets(rng):
    inputs, y = process(rng, 5000)
    rare = y > np.quantile(y, 0.995)
    assert named(inputs | {"refund": np.where(rare, y, np.nan)}, rare) == ["refund"]
    assert named(inputs | {"claim": rare}, rare) == ["claim"]
    wide = {f"gene {k}": rng.normal(size=5000) for k in range(200)}
    assert named(inputs | wide | {"pounds": 2.2 * y}, y) == ["pounds"]
    both = pl.DataFrame({"other": inputs["stir"] + rng.normal(size=5000), "mass": y})
    assert named(inputs | {"pounds": 2.2 * y}, both) == ["pounds"]


def test_what_is_constant_within_specimens_is_no_code(rng):
    specimen = np.arange(400) // 10
    columns = {"heat": rng.normal(size=400), "flow": rng.normal(size=400)}
    columns["donor"] = np.char.add("d", specimen.astype(str))
    assert named(columns, (rng.random(40) < 0.5)[specimen], specimen) == []


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_extreme_values(rng, size):
    inputs, y = process(rng, 200)
    assert named(inputs | {"p": size * y, "q": size * inputs["stir"]}, y) == ["p"]


def test_no_public_table_raises_an_alarm(public_data):
    for folder in (public_data, public_data / "wide"):
        for entry in json.loads((folder / "datasets.json").read_text()):
            table = pl.read_csv(folder / f"{entry['name']}.csv.gz", infer_schema_length=5000)
            y = table[entry.get("target", "target")]
            y = y.to_numpy().astype(str if entry["task"] == "classification" else float)
            assert named(table.drop(entry.get("target", "target")), y) == [], entry["name"]
