"""Input past a limit is refused in a process that has too little memory and time to take it in."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from ceptron.base import limits
from ceptron.io.options import Log, ReadOptions
from ceptron.io.source import Source

pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder

MB = 10**6
MEMORY, SECONDS = 900 * MB, 20  # the imports and polars' threads take about half of that memory
CAPPED = f"""
import os, resource, runpy
os.environ |= dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}))
resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS}, {SECONDS}))
runpy.run_module("ceptron", run_name="__main__")
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on resources")


def capped(command, **how):
    words = [sys.executable, "-c", CAPPED, *command.split()]
    return subprocess.run(words, capture_output=True, text=True, check=False, **how)


def zipped(head, piece, megabytes):
    """Members of gzip may follow one another, so one is packed and then repeated."""
    return gzip.compress(head) + gzip.compress(piece * (MB // len(piece))) * megabytes


def deflated(piece, megabytes):
    """A raw stream, which forgets its past after each megabyte and so can repeat that."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(piece * (MB // len(piece))) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + packer.flush()


def workbook(stray=None):
    with xlsxwriter.Workbook("t") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["a", "b"], *([n, n / 7] for n in range(30))]):
            sheet.write_row(number, 0, row)
        if stray:
            sheet.write(stray, "x")


def with_part(name, piece, megabytes):
    """A workbook in which that part is so much of `piece`."""
    workbook()
    with zipfile.ZipFile("t") as old:
        parts = {one: old.read(one) for one in old.namelist() if one != name}
    with zipfile.ZipFile("t", "w") as new:
        for one, content in (parts | {name: deflated(piece, megabytes)}).items():
            new.writestr(one, content)
        info = new.getinfo(name)
        info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, megabytes * MB


def ods(rows, columns):
    cell = f'table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"'
    row = f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {cell}/>'
    with zipfile.ZipFile("t", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f"<table:table>{row}</table:table-row></table:table>")


def mat():
    content = b"\x78\x9c" + deflated(b"\0", 4000)
    head = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
    return head + struct.pack("<II", 15, len(content)) + content


def parquet(column, n_rows, width):
    cells = (pl.repeat(column, n_rows).alias(str(at)) for at in range(width))
    pl.LazyFrame().select(cells).sink_parquet("t", statistics=False)


def damaged_page():
    """Its header claims two thousand million values, for which polars would make room."""
    pl.DataFrame({"a": np.arange(40.0)}).write_parquet("t", compression="uncompressed")
    return Path("t").read_bytes().replace(b"\x15\x50", b"\x15\xfe\xff\xff\xff\x0f", 1)


def long_line(rows_before):
    with open("t", "wb") as file:
        file.write(b"a,b\n" + b"1,2\n" * rows_before)
        file.writelines([b"1," * (MB // 2)] * 100)


EXPANDS, LINE = "expands to more than 500 MB and 200 times", "past the limit of 10 MB"
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
SPARSE = (
    "".join(f"@attribute a{at} real\n" for at in range(20_000)) + "@data\n" + "{0 1}\n" * 20_000
)
# What writes the file or gives its content, and the words of the refusal.
CASES = {
    "zipped rows": (lambda: zipped(b"a,b\n", b"1,2\n", 7800), EXPANDS),
    "a zipped line": (lambda: zipped(b"a,b\n", b"1", 7800), LINE),
    "zipped zeros": (lambda: zipped(b"", b"\0", 7800), "not text"),
    "zipped lines of an old Mac": (lambda: zipped(b"a,b\r", b"1,2\r", 7800), EXPANDS),
    "zipped JSON": (lambda: zipped(b"[[1", b",1", 7800), EXPANDS),
    "a long line": (lambda: long_line(1), LINE),
    "a long line far down": (lambda: long_line(500_000), LINE),
    "wide lines": (
        lambda: (b"1\t" * 500_000 + b"1\n") * 40,
        "columns is past the limit of 200,000",
    ),
    "a cell of 2 GB": (lambda: with_part(STRINGS, b"a", 2000), EXPANDS),
    "a cell of 400 MB": (lambda: with_part(STRINGS, b"a", 400), LINE),
    "a full sheet": (lambda: with_part(SHEET, b"<c><v>1</v></c>", 480), "limit of 30,000,000"),
    "repeated cells": (lambda: ods(1_000_000, 120), "limit of 30,000,000"),
    "MATLAB": (mat, EXPANDS),
    "Parquet": (lambda: parquet(True, 100_000_000, 3), EXPANDS),
    "a damaged page of Parquet": (damaged_page, EXPANDS),
    "LIBSVM": (lambda: b"1 150000:1\n" * 3000, "limit of 100,000,000"),
    "ARFF": (lambda: f"@relation r\n{SPARSE}".encode(), "limit of 100,000,000"),
    "JSON": (
        lambda: "".join(f'{{"k{at}": 1}}\n' for at in range(50_000)).encode(),
        "limit of 100,000,000",
    ),
}


@linux
@pytest.mark.parametrize("kind", CASES)
def test_a_refusal_takes_little_memory_and_time(kind):
    make, words = CASES[kind]
    if content := make():
        Path("t").write_bytes(content)
    command = "train t --out m" if kind in ("zipped rows", "a long line") else "inspect t"
    done = capped(command)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@linux
def test_a_pipe_without_an_end_is_refused():
    with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
        done = capped("inspect -", stdin=endless.stdout)
        endless.kill()
    assert "Standard input: It comes to more than 2 GB" in done.stderr


@linux
@pytest.mark.parametrize("stray", ["Z1048576", "XFD1048576"])
def test_empty_cells_cost_nothing(stray):
    workbook(stray)
    assert "30 rows, 2 columns" in capped("inspect t").stdout


@linux
def test_empty_lines_are_not_padded_to_the_width():
    row = b",".join([b"1.5"] * 500) + b"\n"
    Path("t").write_bytes(row * 600 + b"\n" * 1_000_000)
    assert "600 rows, 500 columns" in capped("inspect t").stdout


def test_a_zipped_table_streams_by_its_true_size(run, rng, monkeypatch):
    """It is past what may be held whole, and expands far more than measurements do."""
    frame = pl.DataFrame((rng.random((4000, 60)) < 0.02).astype(int)).with_columns(
        y=np.arange(4000) % 2
    )
    text = frame.write_csv().encode()
    Path("t.gz").write_bytes(gzip.compress(text))
    assert Source("t.gz", Log(ReadOptions())).size == len(text) > 20 * Path("t.gz").stat().st_size
    monkeypatch.setattr("ceptron.io.source.HEAD_BYTES", 10_000)
    monkeypatch.setattr("ceptron.workflow.loading.LARGE_BYTES", len(text))
    monkeypatch.setattr(limits, "FREE_BYTES", 20_000)
    monkeypatch.setattr(limits, "HELD_BYTES", len(text) - 1)
    train = "train t.gz --out m --solver adam --hidden 2 --max-iter 1"
    run(train)
    assert "read whole" in run(f"{train} --no-stream", fails=True)


def test_parquet_is_measured_as_pyarrow_measures_it(rng):
    from pyarrow import parquet

    from ceptron.io.formats.parquet_sizes import row_group_sizes

    frame = pl.DataFrame(rng.random((900, 20))).with_columns(
        word=pl.int_range(900).cast(str) + "abc"
    )
    frame.write_parquet("polars", row_group_size=300)
    parquet.write_table(
        frame.to_arrow(), "arrow", row_group_size=500, data_page_version="2.0", use_dictionary=False
    )
    for name in ("polars", "arrow"):
        stated = parquet.read_metadata(name)
        groups = map(stated.row_group, range(stated.num_row_groups))
        expected = [group.total_byte_size for group in groups]  # with the headers of its pages
        assert row_group_sizes(Path(name)) == pytest.approx(expected, rel=0.05)
