"""Properties of reading, on tables and damage that Hypothesis draws."""

import csv
import gzip
import io
import json
import os
from dataclasses import replace
from datetime import datetime, time, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from instruments import opus, spc
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

from ceptron import CeptronError, load, read_table
from ceptron.cli import main
from ceptron.data.table import conform_table, learn_table
from ceptron.io import read, source
from ceptron.io.formats import delimited
from ceptron.io.options import ReadOptions

TESTS = Path(__file__).parents[1]
EFFORT = int(os.environ.get("CEPTRON_EXAMPLES", "1"))  # a larger number searches for longer


def seeded(examples):
    return settings(
        max_examples=examples * EFFORT,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking a table takes minutes
        suppress_health_check=list(HealthCheck),
    )


NAMES = ["a", "Temp °C", "flow, in", "µ", "peak area", "x;y", "R (ohm)", "pH", "site", "é"]
DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%y %H.%M.%S",
    "%d %b %Y %H:%M",
    "%Y/%m/%dT%H:%MZ",
]
# For each kind of column: a cell that shows the kind beyond doubt, and a maker of any cell.
KINDS = {
    "real": (0.25, lambda r: round(r.gauss(0, 3000), 2)),
    "whole": (7, lambda r: r.randint(-5000, 5000)),
    "word": ("roof", lambda r: r.choice(["north; upper", 'the "roof"', "café, bar", "none"])),
    "code": ("007", lambda r: r.choice(["007", "010", "12"])),
    "truth": (True, lambda r: r.random() < 0.5),
    "date": (
        datetime(2021, 1, 25),
        lambda r: datetime(2021, 1, 1) + timedelta(minutes=r.randrange(10**6)),
    ),
    "time": (time(9, 5, 3), lambda r: time(r.randrange(24), r.randrange(60), r.randrange(60))),
    "duration": (timedelta(hours=30), lambda r: timedelta(seconds=r.randrange(10**5))),
}


@st.composite
def tables(draw):
    kinds = draw(
        st.permutations(
            ["real", *draw(st.lists(st.sampled_from([*KINDS]), min_size=2, max_size=6))]
        )
    )
    names, n_rows = draw(st.permutations(NAMES)), draw(st.integers(2, 150))
    random, blanks = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([0, 0.1]))
    columns = {}
    for at, kind in enumerate(kinds):
        first, make = KINDS[kind]
        # A row that is all blank is no row, and a lone word at the end is a footer.
        may_lack = 0 if at in (1, 2) else blanks
        cells = [None if random.random() < may_lack else make(random) for _ in range(n_rows - 1)]
        columns[names[at]] = [first, *cells]
    return pl.DataFrame(columns)


@st.composite
def saved(draw, table):
    """The table in a random dialect."""

    def pick(*options):
        return draw(st.sampled_from(options))

    separator, decimal, dates = pick(*",;\t|"), pick(*".,"), pick(*DATES)
    thousands = pick("", "", "," if decimal == "." else ".", " ")
    blank, pad, end = pick("", "NA", "?", "NaN"), pick("", " "), pick("\n", "\r\n", "\r")
    extra, clock = [""] * pick(0, 2), pick("{}:{:02}:{:02}", "{:02}:{:02}:{:02}", "{}:{}:{}")

    def spell(cell):
        if isinstance(cell, float):
            return f"{cell:_.2f}".replace(".", decimal).replace("_", thousands)
        if isinstance(cell, timedelta):
            minutes, seconds = divmod(int(cell.total_seconds()), 60)
            return clock.format(*divmod(minutes, 60), seconds)
        if isinstance(cell, time):
            return clock.format(cell.hour, cell.minute, cell.second)
        if isinstance(cell, datetime):
            return cell.strftime(dates)
        return blank if cell is None else pad + str(cell)

    out = io.StringIO(newline="")
    writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=pick(0, 0, 1))
    out.write(pick("", f"sep={separator}{end}") + pick("", f"Run of the big nose{end}{end}"))
    writer.writerow([pad + name for name in table.columns] + extra)
    writer.writerows([["[unit]"] * table.width + extra] * pick(0, 1))
    gaps = draw(st.sets(st.integers(0, table.height), max_size=2))
    for number, row in enumerate(table.iter_rows()):
        writer.writerow([*map(spell, row), *extra])
        writer.writerows([pick([], [""] * table.width + extra)] if number in gaps else [])
    out.write(pick("", end * 2, f"End of the run{end}"))
    data = out.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return pick(bytes, gzip.compress)(data)


@seeded(120)
@given(st.data(), tables(), st.sampled_from([1000, 10**6]))
def test_a_table_reads_back_whole(tmp_path, data, table, head_bytes):
    (tmp_path / "t").write_bytes(data.draw(saved(table)))
    with patch.object(source, "HEAD_BYTES", head_bytes):  # a longer file goes the quick way
        assert_frame_equal(read_table(tmp_path / "t"), table)


@seeded(50)
@given(st.data(), tables())
def test_a_table_reads_back_in_pieces(tmp_path, data, table):
    """As `predict` reads a large file, with the schema of a model that was trained on it."""
    (tmp_path / "t").write_bytes(data.draw(saved(table)))
    whole = read.read_file(tmp_path / "t", ReadOptions())
    learned = learn_table(whole.frame, [])
    schema = replace(learned.schema, dialect=whole.log.dialect)
    with (
        patch.object(source, "HEAD_BYTES", 1000),
        patch.object(delimited, "PIECE_BYTES", 500),
        patch.object(read, "PREDICTION_BYTES", 0),
    ):
        pieces = [one.frame for one in read.readings(tmp_path / "t", ReadOptions(), schema, False)]
    cells = [conform_table(piece, schema, []).cells(slice(None)) for piece in pieces]
    assert_allclose(np.vstack(cells), learn_table(table, []).cells(slice(None)), rtol=1e-14)


@st.composite
def damaged(draw, data):
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        random = draw(st.randoms(use_true_random=True))
        at = random.randrange(min(len(data) + 1, random.choice([200, 10**9])))
        length = random.choice([0, 1, 1, 4, 30, 10**9])
        marks = st.sampled_from(
            [b"", b"\0", b"\n", b'"', b",", b"\xff" * 4, b"9" * 30, b"-", b"e999"]
        )
        copied = st.just(bytes(data[random.randrange(at + 1) :][:80]))
        new = draw(marks | copied | st.binary(max_size=4))
        data[at : at + (len(new) if random.random() < 0.5 else length)] = new
    return bytes(data)


def parquet():
    read_table(TESTS / "io/files/toa5.dat").write_parquet(file := io.BytesIO())
    return file.getvalue()


def lines(form):
    return "\n".join(form.format(at, at * at % 7) for at in range(20)).encode()


PAYLOAD = {
    "interval_ms": 10,
    "sensors": [{"name": name, "units": "g"} for name in "xyz"],
    "values": np.arange(60.0).reshape(20, 3).tolist(),
}
VALID = {path.name: path.read_bytes for path in sorted((TESTS / "io/files").iterdir())} | {
    "parquet": parquet,
    "spc": lambda: spc(np.arange(20.0), np.eye(3, 20)),
    "opus": lambda: opus(np.arange(20.0), np.ones(20)),
    "libsvm": lambda: b"1 1:0.5 3:2\n-1 2:1.5\n" * 9,
    "monitor": lambda: lines("12:01:{0:02}.870 -> temp: 2{0}.5 C, gas:{1},ppm:5.{0}"),
    "pairs": lambda: b"oat,,rye,\nnm,Abs,nm,Abs\n" + lines("4{0:02},0.{1},4{0:02}.5,0.{0}"),
    "payload": lambda: json.dumps({"payload": PAYLOAD}).encode(),
    "gzip": lambda: gzip.compress((TESTS / "io/files/sentinel.csv").read_bytes(), mtime=0),
}
del VALID["README.md"]


@pytest.mark.parametrize("name", VALID)
@seeded(6)
@given(st.data(), st.sampled_from(["", "", "--skip-bad-lines", "--transpose"]))
def test_a_damaged_file_gives_a_result_or_a_message(tmp_path, name, data, flag):
    file, model = tmp_path / "t", tmp_path / "m"
    file.write_bytes(data.draw(damaged(VALID[name]())))
    for command in (
        ["inspect", file],
        [
            "train",
            file,
            "--out",
            model,
            *["--solver", "adam", "--hidden", "0", "--max-iter", "1", "--seed", "0"],
        ],
        ["predict", model, file],
    ):
        arguments = [*map(str, command), *flag.split()]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == (2 if "Error: " in result.stderr else 0)
        if result.exit_code:
            break


@pytest.mark.parametrize("name", ["format-1-network", "format-2-student"])
@seeded(40)
@given(st.data())
def test_a_damaged_model_is_refused(tmp_path, name, data):
    whole = (TESTS / f"fixtures/{name}.ceptron").read_bytes()
    (tmp_path / "m").write_bytes(data.draw(damaged(whole).filter(whole.__ne__)))
    with pytest.raises(CeptronError):
        load(tmp_path / "m")
