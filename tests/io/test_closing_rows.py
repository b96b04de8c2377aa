"""Rows of statistics below simulated samples, and real last samples that only resemble them."""

import itertools
import statistics
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ceptron import CeptronWarning, read_table
from ceptron.io.formats import delimited
from ceptron.io.layout import body
from ceptron.io.options import Log, ReadOptions
from ceptron.io.read import open_large

pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder

OF = {
    "mean": statistics.mean,
    "sum": sum,
    "sd": statistics.stdev,
    "population sd": statistics.pstdev,
    "variance": statistics.variance,
    "median": statistics.median,
    "min": min,
    "max": max,
    "count": len,
    "rsd": lambda x: 100 * statistics.stdev(x) / statistics.mean(x),
    "error": lambda x: statistics.stdev(x) / len(x) ** 0.5,
}
LABELS = ["keskiarvo", "yhteensä", "hajonta", "pienin", "suurin"]  # in no list of the source


def samples(rng, n=24):
    return rng.normal([12, 40, 7], [2, 9, 1], (n, 3)).round(2)


def rows_of(x, names, places=3):
    return [[round(OF[name](own), places) for own in x.T.tolist()] for name in names]


def named(x):
    return [[f"S{at + 1}", *row] for at, row in enumerate(x.tolist())]


def write(rows, kind="csv"):
    rows = [[f"c{at}" for at in range(len(rows[0]))], *rows]
    if kind == "xlsx":
        with xlsxwriter.Workbook("t") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        return
    separator = {"csv": ",", "german": ";", "spaces": " "}[kind]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    Path("t").write_text(text.replace(".", ",") if kind == "german" else text, "utf-8")


def height(rows, kind="csv"):
    write(rows, kind)
    return read_table("t", header=True).height


@pytest.mark.parametrize("name", OF)
def test_each_statistic_is_known_by_its_arithmetic(name, rng):
    x = samples(rng)
    names = [name] if name not in ("min", "max", "count") else [name, "mean"]
    closing = rows_of(x, names)
    labelled = [[label, *row] for label, row in zip(LABELS, closing, strict=False)]
    assert height([*named(x), *labelled]) == 24
    assert height([*named(x), [], *(["", *row] for row in closing)]) == 24
    assert height([*x.tolist(), *closing]) == 24


@pytest.mark.parametrize("kind", ["csv", "german", "spaces", "xlsx"])
def test_a_block_gets_the_notice_of_a_footer(kind, rng):
    x = samples(rng)
    closing = rows_of(x, ["mean", "sum", "sd", "min", "max"], 2)
    write([*named(x), *([label, *row] for label, row in zip(LABELS, closing, strict=True))], kind)
    with pytest.warns(CeptronWarning, match="Footer: left out 5 rows, from 'keskiarvo'"):
        assert read_table("t").rows() == list(map(tuple, named(x)))
    assert read_table("t", footer=0).height == 29


def test_the_ways_in_which_people_write_them(rng):
    x = samples(rng)
    mean, total, sd, least = rows_of(x, ["mean", "sum", "sd", "min"])
    for closing in (
        [["Mittelwert", "", "", mean[2]]],
        [["yhteensä", total[0], mean[1], total[2]]],
        [["tulos", *(f"{a} ± {b}" for a, b in zip(mean, sd, strict=True))]],
        [["Statistik", "", "", ""], ["ka", *mean], ["Q1", 11, 35, 6], ["s", *sd], ["by A. N."]],
        [["Average", *mean], ["Std Dev", *sd], ["Min", *least]],
        [["Average", 1, 2, 3], ["Std Dev", 3, 2, 1], ["Min", 5, 5, 5]],  # which are out of date
        [["ka", *mean], ["Total", *total]],
        [["ka", *mean], ["s", *sd], ["vinous", 0.1, 0.2, 0.3], ["Q3", 13, 45, 8], ["Q1", 9, 5, 6]],
        [["tulos", "", "", mean[2]]],
        pd.DataFrame(x).describe().reset_index().to_numpy().tolist(),
    ):
        assert height([*named(x), *closing]) == 24, closing
    assert height([*named(x), ["Std", "Dev", *sd]], "spaces") == 24
    exact = x + rng.uniform(-0.005, 0.005, x.shape)  # the file shows fewer digits than were summed
    assert height([*named(x), ["ka", *exact.mean(0)], ["y", *exact.sum(0)]]) == 24


def test_formulas_that_were_never_computed_close_a_table_too(rng):
    write([*named(samples(rng)), ["ka", "=AVERAGE(B2:B25)", "", "=AVERAGE(D2:D25)"]], "xlsx")
    assert read_table("t").height == 24


def test_subtotals_go_only_if_every_group_has_them(rng):
    groups, rows = [samples(rng, n) for n in (3, 5, 4)], []
    for x in groups:
        mean, sd = rows_of(x, ["mean", "sd"])
        rows += [*named(x), ["ka", *mean], ["hajonta", *sd]]
    write([*rows, ["kaikki", *np.vstack(groups).mean(0)]])
    with pytest.warns(CeptronWarning, match="Subtotals: left out 6 rows .* lines 5, 6, 12"):
        assert (read_table("t")[:, 1:].to_numpy() == np.vstack(groups)).all()
    assert read_table("t", footer=0).height == 19
    assert height([*rows, *named(samples(rng, 3))]) == 21


def designs(rng):
    cube = np.array(list(itertools.product([-1, 1], repeat=3)))
    hypercube = np.array([(rng.permutation(9) + rng.random(9)) / 4.5 - 1 for _ in range(5)]).T
    for runs in (cube, cube[1:], np.vstack([cube, 1.68 * np.eye(3), -1.68 * np.eye(3)]), hypercube):
        yield np.vstack([runs, 0 * runs[0]]) * 12.5 + 40 + 10 * np.arange(runs.shape[1])
    corners = rng.dirichlet([1, 1, 1, 1], 5).round(2)
    corners[:, 0] = 1 - corners[:, 1:].sum(axis=1)
    yield np.vstack([corners, corners.mean(axis=0)])


def test_a_real_last_sample_stays(rng):
    tables = []
    for x, responses in itertools.product(designs(rng), (0, 2)):
        y = x @ rng.normal(size=(x.shape[1], responses))
        tables.append(np.hstack([x, y + rng.normal(0, 0.01, y.shape)]).round(3))
    amounts = np.array([*np.linspace(0, 1, 10), 0.5])
    tables.append(np.outer(amounts, np.exp(-(np.linspace(-1, 1, 40) ** 2))).round(4))
    wide = rng.normal(size=(30, 12)).round(2)
    tables += [np.sort(wide, axis=0)]
    tables += [rng.poisson(2, (n, 2)) for n in (3, 4, 6) for _ in range(5)]
    for x in tables:
        assert height(x.tolist()) == len(x)
        assert height([*named(x[:-1]), ["Centre", *x[-1]]]) == len(x)
    greatest = np.vstack([wide, wide.max(axis=0)])
    assert height(greatest.tolist()) == height(named(greatest)) == 31
    assert height([*named(wide), ["suurin", *greatest[-1]]]) == 30
    x = samples(rng)
    assert height(named(np.vstack([x, x.mean(axis=0)]))) == 25
    grades = ["good"] * 12 + ["average"] * 12
    assert height([[grade, *row] for grade, row in zip(grades, x.tolist(), strict=True)]) == 24


@pytest.mark.parametrize("label", ["", "ka"])  # a word among numbers stops polars
@pytest.mark.parametrize("n", [900, 2500])
def test_a_large_file_gets_the_same_whole_or_in_pieces(label, n, rng, monkeypatch):
    monkeypatch.setattr("ceptron.io.source.HEAD_BYTES", 15_000)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 9_000)
    monkeypatch.setattr(body, "BATCH_CELLS", 2_000)
    x = (samples(rng, n) + np.linspace(0, 9, n)[:, None]).round(2)
    x[:, 1] = x[:, 1].round()
    rows = [[at, a, int(b), c] for at, (a, b, c) in enumerate(x.tolist())]
    write([*rows, *([label, *row] for row in rows_of(x, ["mean", "median", "sd"], 4))])
    table = read_table("t")
    assert table.rows() == list(map(tuple, rows)) and table["c2"].dtype == pl.Int64
    pieces = list(open_large("t", Log(ReadOptions()), 0).pieces(verbatim=True))
    assert len(pieces) > 1 and sum(one.cells.height for one in pieces) == n
    assert all(one.original is None or one.original.height == one.cells.height for one in pieces)
