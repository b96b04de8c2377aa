"""Tables with repeats or with order, each with a true test set: new specimens, or later rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.signal import lfilter

from ceptron import read_table

Rng = np.random.Generator
EARLIER = 0.7  # of the rows, that train


class Drawn(NamedTuple):
    table: pl.DataFrame  # the target is its last column, and text if it is a class
    training: np.ndarray
    test: np.ndarray


class Case(NamedTuple):
    name: str
    draw: Callable[[int], Drawn]  # from a seed
    draws: int = 4
    unseen_drift: bool = False  # by its construction, the change begins after the training rows


def frame(x: np.ndarray, y: np.ndarray, **more: np.ndarray) -> pl.DataFrame:
    return pl.from_numpy(x, orient="row").with_columns(**more).with_columns(target=y)


def classes(scores: np.ndarray, count: int = 2) -> np.ndarray:
    edges = np.quantile(scores, np.arange(1, count) / count)
    return np.char.add("class ", np.digitize(scores, edges).astype(str))


def curve(x: np.ndarray) -> np.ndarray:
    return x[:, 0] + np.sin(1.5 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 0]


def by_time(table: pl.DataFrame, rng: Rng | None = None) -> Drawn:
    """Train on the earlier rows, shuffled if there is a generator."""
    earlier, later = np.split(np.arange(table.height), [round(EARLIER * table.height)])
    return Drawn(table, rng.permutation(earlier) if rng else earlier, later)


def by_specimen(
    table: pl.DataFrame, owners: np.ndarray, tested: np.ndarray, order: str, rng: Rng
) -> Drawn:
    training = np.flatnonzero(~np.isin(owners, tested))
    if order != "adjacent":
        training = rng.permutation(training)
    if order == "sorted":
        training = training[np.argsort(table[training, -1].to_numpy(), kind="stable")]
    return Drawn(table, training, np.flatnonzero(np.isin(owners, tested)))


# Simulated.


def repeats(
    rng: Rng,
    specimens: int = 60,
    times: tuple[int, int] = (4, 4),
    columns: int = 10,
    scatter: float = 0.1,
    target: str = "coin",
    order: str = "shuffled",
    extra: str = "",
) -> Drawn:
    """Measure each specimen several times. Its inputs tell only a part of its target."""
    count = specimens + 600
    owners = np.repeat(np.arange(count), rng.integers(times[0], times[1] + 1, count))
    true, own = rng.normal(size=(count, columns)), rng.normal(size=count)
    x = true[owners] + rng.normal(0, scatter, (len(owners), columns))
    y = {
        "coin": classes(own)[owners],
        "class": classes(curve(true) + 0.7 * own, 3)[owners],
        "amount": (curve(true) + 0.7 * own)[owners],
        "reading": (curve(true) + 0.7 * own)[owners] + rng.normal(0, 0.2, len(owners)),
    }[target]
    more = {}
    if extra == "name":
        more["vial"] = np.char.add("v", rng.permutation(count).astype(str))[owners]
    elif extra == "number":
        more["subject"] = owners
    elif extra == "ambient":
        more = {f"ambient {k}": rng.normal(size=len(owners)) for k in range(3)}
    elif extra == "spectra":  # each filling of the cell has its own offset and gain
        axis = np.arange(1100, 1700, 4)
        bands = np.exp(-np.square((axis - rng.uniform(1100, 1700, (columns, 1))) / 30))
        offset, gain = rng.normal([[0], [1]], [[0.15], [0.05]], (2, len(x)))[:, :, None]
        x = (1 + 0.1 * x) @ bands * gain + offset + rng.normal(0, 0.001, (len(x), len(axis)))
        table = pl.from_numpy(x, list(map(str, axis))).with_columns(target=y)
        return by_specimen(table, owners, np.arange(specimens, count), order, rng)
    return by_specimen(frame(x, y, **more), owners, np.arange(specimens, count), order, rng)


def wandering(rng: Rng, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """Draw stationary series of unit variance, whose lag-one correlation is `memory`."""
    steps = rng.normal(0, np.sqrt(1 - memory**2), shape)
    steps[0] = rng.normal(size=shape[1:])
    return lfilter([1], [1, -memory], steps, axis=0)


def log(
    rng: Rng,
    rows: int = 1500,
    inputs: float = 0.97,
    errors: float = 0.97,
    n_classes: int = 0,
    trend: float = 0.0,
    step: float = 0.0,
    dated: str = "",
) -> Drawn:
    """Log a process with a disturbance that is not measured, and perhaps a trend or a late step."""
    x, time = wandering(rng, (rows, 6), inputs), np.linspace(0, 1, rows)
    y = curve(x) + 0.6 * wandering(rng, (rows,), errors) + rng.normal(0, 0.15, rows)
    y += trend * time + step * (time > EARLIER)
    more = {"day": np.datetime64("2021-01-01") + np.arange(rows) * 900 // rows} if dated else {}
    table = frame(x, classes(y, n_classes) if n_classes else y, **more)
    return by_time(table, rng if dated == "shuffled" else None)


def ageing_sensors(rng: Rng, rows: int = 1200) -> Drawn:
    """Let the baselines of eight sensors wander, under four odors in any order."""
    odors = rng.integers(4, size=rows)
    x = rng.normal(size=(4, 8))[odors] + rng.normal(0, 0.6, (rows, 8))
    return by_time(frame(x + 1.5 * wandering(rng, (rows, 8), 0.995), odors.astype(str)))


def windows(rng: Rng, order: str) -> Drawn:
    """Average overlapping windows. A recording's own offsets say little of its class."""
    kinds = np.append(np.arange(24) // 8, np.arange(150) % 3)
    kinds[:24] = kinds[:24] if order == "by class" else rng.permutation(kinds[:24])
    signals = rng.normal(size=(len(kinds), 1, 6)) + 1.5 * np.eye(3, 6)[kinds, None]
    signals = signals + rng.normal(size=(len(kinds), 70, 6))
    x = np.stack([signals[:, at : at + 20].mean(axis=1) for at in range(0, 50, 2)], axis=1)
    table = frame(x.reshape(-1, 6), np.repeat(kinds, 25).astype(str))
    return Drawn(table, np.arange(600), np.arange(600, table.height))


def _seeded(make: Callable[..., Drawn], settings: dict[str, object], seed: int) -> Drawn:
    return make(np.random.default_rng(seed), **settings)


def simulated() -> list[Case]:
    def of(make: Callable[..., Drawn], name: str, **settings: object) -> Case:
        return Case(f"{name} (simulated)", partial(_seeded, make, settings))

    return [
        of(repeats, "Repeats, coin flips"),
        of(repeats, "Repeats, an amount", target="amount", specimens=80),
        of(repeats, "Pairs", target="amount", specimens=150, times=(2, 2), columns=6),
        of(repeats, "Pairs, named", target="class", specimens=150, times=(2, 2), extra="name"),
        of(repeats, "One to eight repeats", target="class", specimens=100, times=(1, 8)),
        of(repeats, "Twelve repeats", target="reading", specimens=40, times=(12, 12)),
        of(repeats, "Loose repeats", target="amount", columns=20, scatter=0.4),
        of(repeats, "Loose repeats, coin flips", columns=30, scatter=0.5),
        of(repeats, "Loose repeats, named", target="reading", scatter=0.6, extra="name"),
        of(repeats, "Subjects by number", target="reading", times=(10, 20), extra="number"),
        of(repeats, "Repeats, with ambient noise", target="class", extra="ambient"),
        of(repeats, "Repeats in four columns", target="amount", columns=4, scatter=0.05),
        of(repeats, "Repeated spectra", target="amount", columns=12, extra="spectra"),
        of(repeats, "Repeated spectra, coin flips", columns=12, extra="spectra"),
        of(repeats, "Adjacent repeats", target="class", scatter=0.5, order="adjacent"),
        of(repeats, "Repeats, sorted by target", target="amount", scatter=0.3, order="sorted"),
        of(repeats, "Repeats of 2,000 specimens", target="class", specimens=2000, times=(3, 3)),
        of(windows, "Windows, by class", order="by class"),
        of(windows, "Windows, in any order", order="any"),
        of(log, "A log"),
        of(log, "A short log", rows=300, inputs=0.9, errors=0.9),
        of(log, "A long log", rows=12_000, inputs=0.995, errors=0.995),
        of(log, "A log of classes", n_classes=3),
        of(log, "A log with dates, shuffled", dated="shuffled"),
        of(log, "Dated sales with a trend", inputs=0, errors=0.99, trend=2, dated="sorted"),
        of(log, "Dated sales, shuffled", inputs=0, errors=0.995, dated="shuffled"),
        of(log, "A trend, with no date", inputs=0, errors=0, trend=3),
        of(ageing_sensors, "Ageing sensors"),
        of(log, "A step after training", inputs=0, errors=0, step=2)._replace(unseen_drift=True),
    ]


# Real.


def in_file_order(path: Path, seed: int) -> Drawn:
    table = read_table(path)
    if table[:, -1].dtype.is_integer() and table[:, -1].n_unique() <= 10:
        table = table.cast({table.columns[-1]: pl.String})
    return by_time(table)


def air_quality(path: Path, seed: int) -> Drawn:
    table = read_table(path, missing=[-200]).drop_nulls("CO(GT)")
    return by_time(table.select(pl.exclude(r"^.*\(GT\)$"), "CO(GT)"))


def gas_batches(path: Path, last: int, tested: list[int], seed: int) -> Drawn:
    table = pl.read_csv(path)
    batches = table["batch"].to_numpy()
    rows = np.flatnonzero(batches <= last), np.flatnonzero(np.isin(batches, tested))
    return Drawn(table.drop("batch"), *rows)


def grouped_spectra(path: Path, group: str, order: str, named: bool, seed: int) -> Drawn:
    """Test on a quarter of the groups. Four seeds in a row test each group once."""
    table, rng = pl.read_csv(path), np.random.default_rng(seed // 4)
    owners = table[group].to_numpy()
    tested = rng.permutation(np.unique(owners))[seed % 4 :: 4]
    return by_specimen(table if named else table.drop(group), owners, tested, order, rng)


def real(folder: Path) -> list[Case]:
    def path(name: str) -> Path:
        return folder / f"{name}.csv.gz"

    ordered = ["logs/debutanizer", "logs/sulfur", "bike_hourly", "abalone", "concrete"]
    cases = [Case(name, partial(in_file_order, path(name)), 1) for name in ordered]
    cases.append(Case("AirQualityUCI", partial(air_quality, folder / "raw/AirQualityUCI.csv"), 1))
    for last, tested in ((2, [3]), (3, [4, 5]), (5, [6]), (6, [8, 9])):
        name = f"gas_drift, batches 1 to {last}, then {' and '.join(map(str, tested))}"
        cases.append(Case(name, partial(gas_batches, path("gas_drift"), last, tested), 1))
    ways = {"": ("adjacent", False), ", shuffled": ("", False), ", with its column": ("", True)}
    for name, group in (("mayonnaise", "sample"), ("mash", "run"), ("pork_fat", "pig")):
        for way, how in ways.items():
            draw = partial(grouped_spectra, path(f"spectra/{name}"), group, *how)
            cases.append(Case(f"{name}{way}", draw, 8))
    return cases
