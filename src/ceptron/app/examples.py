"""The app's examples, written as the files that a user would have."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.datasets.flours import FIRST, flours
from ceptron.datasets.nose import ODORS, Nose


class Example(NamedTuple):
    title: str
    text: str
    write: Callable[[Path, bool], None]  # into a folder; the new samples, or else those to train on


def _wines(folder: Path, new: bool) -> None:
    from sklearn.datasets import load_wine

    wine = load_wine()
    table = pl.DataFrame(wine.data, wine.feature_names, orient="row")
    table = table.with_columns(grape=np.array(["Barolo", "Grignolino", "Barbera"])[wine.target])
    table = table[np.random.default_rng(0).permutation(len(table))]
    if new:
        table[150:].write_csv(folder / "more-wines.csv")
    else:
        table[:150].write_csv(folder / "wines.csv")


def _flours(folder: Path, new: bool) -> None:
    rng = np.random.default_rng(int(new))
    shares = flours(20 if new else 80, rng)
    names = pl.Series("sample", [f"{'new ' * new}flour {n + 1}" for n in range(len(shares))])
    spectra = FIRST.measure(shares, rng).select(pl.all().round(5)).insert_column(0, names)
    table = spectra.with_columns(protein=(100 * shares[:, 0]).round(2))
    table.write_csv(folder / f"{'more-' * new}simulated-flours.csv")


def _odors(folder: Path, new: bool) -> None:
    nose, known = Nose(), ODORS * 12
    odors = [*known, *ODORS * 2, "garlic"]  # the last is a stranger, to be flagged
    numbered = list(enumerate(zip(odors, nose.sniffs(odors), strict=True), 1))
    for number, (odor, recording) in numbered[len(known) :] if new else numbered[: len(known)]:
        path = folder / f"{'more-' * new}simulated-odors" / odor / f"sniff-{number}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        recording.write_csv(path)


EXAMPLES = {
    "table": Example(
        "A table",
        "Tell the grape from 13 analyses of Italian wines. Real data, by M. Forina and others.",
        _wines,
    ),
    "spectra": Example(
        "Spectra", "Predict protein from near-infrared spectra of flour. Simulated data.", _flours
    ),
    "recordings": Example(
        "Recordings",
        "Tell five odors apart by the response of six sensors. Simulated data.",
        _odors,
    ),
}
