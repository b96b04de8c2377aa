"""Columns in memory."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from ceptron.data.table import conform_table, learn_table

EVERY_TYPE_IN_A_FORK = """
import multiprocessing, numpy as np, polars as pl
from ceptron.data.labels import learn_labels
from ceptron.data.schema import Column
from ceptron.data.columns import to_cells
from ceptron.data.table import conform_table, learn_table

n = pl.when(pl.int_range(50_000) % 9 > 0).then(pl.int_range(50_000))
word, moment = pl.format("w{}", n % 3), (n * 10**9).cast(pl.Datetime("ms"))
frame = pl.select(
    word=word, many=pl.format("w{}", n), digits=n.cast(pl.String), whole=n, truth=n % 2 == 0,
    category=word.cast(pl.Categorical), enum=word.cast(pl.Enum(["w0", "w1", "w2"])),
    moment=moment, zoned=moment.dt.replace_time_zone("UTC"), day=moment.dt.date(),
    time=moment.dt.time(), span=n.cast(pl.Duration), money=n.cast(pl.Decimal(12, 2)),
    iso=moment.dt.strftime("%F %T"), written=moment.dt.strftime("%d/%m/%Y"), nothing=None,
)
frame = pl.concat([frame, frame], rechunk=False)
frame.group_by("word").len()  # the threads have started
targets = [frame[name] for name in ("word", "category", "enum", "truth")]
targets += [frame.select(a="truth", b="truth"), frame["whole"] % 3]

def read():
    table = learn_table(frame, [])
    cells = conform_table(frame, table.schema, []).cells(np.arange(0, 1000, 7))
    codes = [to_cells(Column("c", "category", ("1",)), column, []) for column in frame]
    labels = [learn_labels(y, True)[0].read(y) for y in targets]
    return [np.nansum(part) for part in (cells, *codes, *labels)]

expected = read()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(read).get(100) == expected
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_type_of_column_needs_the_threads_that_a_fork_has_lost():
    subprocess.run([sys.executable, "-c", EVERY_TYPE_IN_A_FORK], check=True)


@pytest.mark.parametrize(
    ("words", "kind", "cells"),
    [
        (
            [" 1.5", "-", "TRUE", None, "1e3", "-nan"],
            "number",
            [1.5, np.nan, 1, np.nan, 1000, np.nan],
        ),
        (["b ", "e\u0301", "NA", "é", "none", "b"], "category", [0, 2, np.nan, 2, 1, 0]),
        (["007", "12", "007"], "category", [0, 1, 0]),
        (["1970-01-02", "?", "3 Jan 1970"], "date", [86_400, np.nan, 172_800]),
        (["00:01", "1:00 pm"], "date", [60, 46_800]),
    ],
)
def test_text_is_typed_by_what_it_says(words, kind, cells):
    table = learn_table(pl.DataFrame({"x": words}), [])
    assert table.schema.columns[0].kind == kind
    np.testing.assert_allclose(table.cells(slice(None))[:, 0], cells)
    again = conform_table(np.array(words, object)[::-1, None], table.schema, [])
    np.testing.assert_allclose(again.cells(slice(None))[::-1, 0], cells)
