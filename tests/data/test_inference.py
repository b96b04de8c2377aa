"""The same cells get the same type and values from a file, a frame of strings and a stream."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from ceptron import CeptronError, read_table
from ceptron.data.streams import renumbered
from ceptron.data.table import conform_table, learn_table
from ceptron.io.line_reader import LineReader
from ceptron.io.options import ReadOptions
from ceptron.io.read import read_file

N_ROWS = 40
EPOCH = datetime(1970, 1, 1)


def amounts(rng, mark, _):
    other = "," if mark == "." else "."
    grouping, form = rng.choice(["", " ", other]), rng.choice(["{}", "{}%", "{} €"])
    values = rng.normal(0, 3000, N_ROWS).round(2)
    spelled = (f"{one:_.2f}".replace(".", mark).replace("_", grouping) for one in values)
    return "number", list(map(form.format, spelled)), values


def thousands(rng, mark, _):
    """No cell of its own shows whether 1.234 is a thousand."""
    values = rng.integers(1000, 99_999, N_ROWS)
    return (
        "number",
        [f"{one:,}".replace(",", "," if mark == "." else ".") for one in values],
        values,
    )


def truths(rng, *_):
    values = rng.integers(0, 2, N_ROWS)
    return "number", [("false", "TRUE")[one] for one in values], values


def dates(rng, _, order):
    days = [
        datetime(2021, 1, 25) + timedelta(int(one))
        for one in [0, *rng.integers(0, 999, N_ROWS - 1)]
    ]
    return (
        "date",
        [day.strftime(order) for day in days],
        [(day - EPOCH).total_seconds() for day in days],
    )


def clocks(rng, *_):
    """Times of day, or a stopwatch that passes 24 hours."""
    hours = rng.choice([23, 99])
    seconds = np.array([3600 * hours, *rng.integers(0, 3600 * hours, N_ROWS - 1)])
    words = [f"{one // 3600}:{one // 60 % 60:02}:{one % 60:02}" for one in seconds]
    return "date" if hours < 24 else "number", words, seconds


def categories(*spellings, meant=None):
    def make(rng, *_):
        words = [spellings[at % len(spellings)] for at in rng.permutation(N_ROWS)]
        values = [(meant or {}).get(word, word) for word in words]
        return "category", words, np.unique(values, return_inverse=True)[1]

    return make


MAKERS = [
    amounts,
    thousands,
    truths,
    dates,
    clocks,
    categories("007", "7", "12"),
    categories("1.1", "1.10", "2.3"),
    categories("Oat", "Oat", "Oat", "oat", "rye", meant={"oat": "Oat"}),
    categories("Co", "CO"),
    categories("EU", "NA", "SA"),
    categories("2", "3", "more"),
    categories("none", "-"),
]


def drawn(rng):
    """A table of strings, with the kind of each column and its true cells."""
    mark, order = rng.choice([".", ","]), rng.choice(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d"])
    makers = [amounts, *(MAKERS[at] for at in rng.choice(len(MAKERS), 5, replace=False))]
    kinds, columns, cells = zip(*(make(rng, mark, order) for make in makers), strict=True)
    cells = np.array(cells, float).T
    for at in range(1, len(columns)):
        if kinds[at] != "category":
            row = rng.integers(1, N_ROWS)
            columns[at][row], cells[row, at] = str(rng.choice(["", "?", "-", "n/a"])), np.nan
    return pl.DataFrame(dict(zip("abcdef", columns, strict=True))), list(kinds), cells


@pytest.mark.parametrize("seed", range(40))
def test_a_file_a_frame_and_a_stream_agree(tmp_path, seed):
    strings, kinds, cells = drawn(rng := np.random.default_rng(seed))
    strings.write_csv(path := tmp_path / "t.csv", separator=";")
    reading = read_file(path, ReadOptions())
    of_file, of_frame = learn_table(reading.frame, []), learn_table(strings, [])
    for table in (
        of_file,
        of_frame,
        learn_table(pd.DataFrame(strings.to_dict(as_series=False)), []),
    ):
        assert [column.kind for column in table.schema.columns] == kinds
        assert_allclose(table.cells(slice(None)), cells, rtol=1e-14)

    # Either model then reads a few rows, which alone might be read otherwise, in any of the ways.
    for schema in (replace(of_file.schema, dialect=reading.log.dialect), of_frame.schema):
        rows = np.sort(rng.choice(N_ROWS, rng.integers(1, 4), replace=False))
        strings[rows].write_csv(path, separator=";")
        for X in (strings[rows], read_file(path, ReadOptions(), schema).frame):
            assert_allclose(
                conform_table(X, schema, []).cells(slice(None)), cells[rows], rtol=1e-14
            )
        reader, lines = LineReader(schema, []), path.read_text(encoding="utf-8").splitlines()
        for batches in ([[line] for line in lines], [lines]):
            runs = [run.cells for batch in batches for run in reader.read(batch, [])]
            assert_allclose(np.vstack(runs), cells[rows], rtol=1e-14)


@pytest.mark.parametrize(
    ("words", "code", "options"),
    [
        (["1,234", "2,500"], "ambiguous number", {"decimal": ","}),
        (["03/04/2004", "05/04/2004"], "ambiguous dates", {"dates": "dmy"}),
        (["1,5", "OVER", "2,5"], "bad cell", {"missing": ["OVER"]}),
    ],
)
@pytest.mark.parametrize("given", ["frame", "csv", "parquet"])
def test_a_fault_has_one_code_and_a_remedy_that_works(tmp_path, words, code, options, given):
    data = pl.DataFrame({"x": words, "n": 1})
    if given != "frame":
        getattr(data, f"write_{given}")(data := tmp_path / "t")
    with pytest.raises(CeptronError) as caught:
        learn_table(data if given == "frame" else read_table(data), [])
    [(name, value)] = options.items()
    assert caught.value.notice.code == code
    assert value in caught.value.notice.remedy.settings[name]
    assert learn_table(read_table(data, **options), []).schema.columns[0].kind != "category"


def test_case_that_was_kept_stays_apart():
    strings, notices = pl.DataFrame({"x": ["Yes", "Yes", "yes", "No"]}), []
    assert learn_table(strings, notices).schema.columns[0].categories == ("No", "Yes")
    assert "yes" not in notices[0].as_saved().text
    kept = learn_table(read_table(strings, keep_case=True), [])
    assert kept.schema.columns[0].categories == ("No", "Yes", "yes")


def test_a_float_among_words_is_never_thousands():
    schema = learn_table(pl.DataFrame({"x": ["0,5", "1.234,5"]}), []).schema
    table = conform_table(np.array([[1.234], ["?"]], object), schema, [])
    assert_allclose(table.cells(slice(None)), [[1.234], [np.nan]])


def test_an_error_counts_rows_from_the_start_of_the_table():
    schema = learn_table(pl.DataFrame({"x": [1.0]}), []).schema
    with pytest.raises(CeptronError, match=r"^Row 502 of column 'x'") as caught, renumbered(500):
        conform_table(pl.DataFrame({"x": ["1", "OVER"]}), schema, [])
    assert caught.value.notice.facts["row"] == 502
    assert caught.value.notice.remedy.settings["missing"] == (["OVER"],)


def test_a_line_with_a_cell_of_another_kind_is_garbled():
    schema = learn_table(pl.DataFrame({"day": [EPOCH], "x": [1.0]}), []).schema
    reader, lines = LineReader(schema, []), ["day;x", "99:00;1", "1970-01-02;2", "1970-01-03;1:30"]
    runs = [run for line in lines for run in reader.read([line], [])]
    assert [run.cells.tolist() for run in runs] == [[[86_400, 2]]]
    assert reader.n_garbled == 2
