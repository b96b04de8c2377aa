"""Instruments' formats, folders of spectra, and targets from a second file.

The files are written here from the formats' descriptions, and their spectra are simulated.
"""

import gzip
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from instruments import jcamp, opus, spc
from numpy.testing import assert_allclose, assert_array_equal
from simulated import AXIS, amounts, measure, share

from ceptron import CeptronError, CeptronWarning, load, read_table

CHANNELS = [f"{place:g}" for place in AXIS]


def text(x, y, line="{:g},{:.7f}\n", header="nm,absorbance\n"):
    return (header + "".join(map(line.format, x, y))).encode()


WRITERS = {
    "csv": text,
    "no header": lambda x, y: text(x, y, "{:.1f}\t{:.7e}\r\n", ""),
    "german": lambda x, y: text(x, y, "{:.2f};{:.7f}\n", "Wellenlänge;E\n").replace(b".", b","),
    "titled": lambda x, y: text(x, y, "  {:g}  {:.7f}\n", "# Lamp: on\n# Scans averaged: 32\n\n"),
    "axis last": lambda x, y: text(y, x, "{:.7f},{:g}\n", "absorbance,nm\n"),
    "jcamp": jcamp,
    "jcamp for Windows": lambda x, y: b"\xef\xbb\xbf" + jcamp(x, y).replace(b"\n", b"\r\n"),
    "spc": spc,
    "spc of integers": lambda x, y: spc(x, y, exponent=3),
    "spc with its axis": lambda x, y: spc(x, y, own_axis=True),
    "opus": opus,
    "zipped opus": lambda x, y: gzip.compress(opus(x, y)),
}


@pytest.fixture
def spectra(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = amounts(12, rng)
    return measure(truth, rng), share(truth)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def fill(folder, rows, writer=text):
    for at, row in enumerate(rows, 1):
        write(f"{folder}/s{at}.dat", writer(AXIS, row))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_folder_gives_a_row_for_each_file(kind, spectra, capsys):
    fill("nir", spectra[0], WRITERS[kind])
    write("nir/.DS_Store", b"\0")
    table = read_table("nir")
    assert table.columns == ["file", *CHANNELS]
    assert table["file"].to_list() == [f"s{at}.dat" for at in range(1, 13)]
    assert_allclose(table[CHANNELS], spectra[0], atol=1e-6)
    assert read_table(["nir/s1.dat", Path("nir/s2.dat")]).equals(table[:2])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("linked", [False, True])
def test_blocks_of_jcamp_are_rows_with_their_concentrations(linked, spectra):
    X, y = spectra
    blocks = b"".join(
        jcamp(AXIS, row, f"{at:03}", f"##CONCENTRATIONS=(NCU)\n(fat, {own}, %)\n")
        for at, (row, own) in enumerate(zip(X, y, strict=True))
    )
    head = b"##TITLE=all\n##JCAMP-DX=4.24\n##DATA TYPE=LINK\n##BLOCKS=12\n"
    write("all.jdx", head + blocks + b"##END=\n" if linked else blocks)
    table = read_table("all.jdx")
    assert table.columns == ["title", *CHANNELS, "fat"]
    assert table["title"][1] == "001"
    assert_allclose(table.drop("title"), np.column_stack([X, y]), atol=1e-6)


def test_compressed_jcamp_is_read_and_checked(spectra):
    head = "##TITLE=t\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX=7\n##NPOINTS=7\n##XYDATA=(X++(Y..Y))\n"
    write("t.dx", f"{head}1A0KTj\n4A3%NJ0\n##END=\n".encode())
    assert read_table("t.dx").drop("title").row(0) == (10, 12, 14, 13, 13, 18, 28)
    write("t.dx", f"{head}1A0KTj\n4A4%NJ0\n##END=\n".encode())
    with pytest.raises(CeptronError, match="fail their own check"):
        read_table("t.dx")


@pytest.mark.parametrize("exponent", [-128, 3])
def test_the_parts_of_an_spc_file_are_rows(exponent, spectra):
    write("all.spc", spc(AXIS, spectra[0], exponent))
    assert_allclose(read_table("all.spc").drop("spectrum"), spectra[0], atol=1e-6)


@pytest.mark.parametrize("writer", [jcamp, spc, opus])
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.9])
def test_a_file_that_was_cut_short_is_named(writer, kept, spectra):
    fill("nir", spectra[0][:3], writer)
    whole = writer(AXIS, spectra[0][1])
    write("nir/s2.dat", whole[: int(kept * len(whole))])
    with pytest.raises(CeptronError, match=r"nir: .*s2\.dat"):
        read_table("nir")


@pytest.mark.parametrize(
    ("writer", "module"),
    [(spc, "spc_io.low_level.spc_raw"), (opus, "brukeropus")],
)
def test_a_missing_library_names_the_extra(writer, module, spectra, monkeypatch):
    write("one", writer(AXIS, spectra[0][0]))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CeptronError, match=r"\[instruments\]"):
        read_table("one")


def test_files_on_nearby_axes_meet_on_what_they_share(spectra, rng):
    truth = amounts(5, rng)
    axes = [AXIS, AXIS, AXIS[::-1], AXIS + 0.5, np.arange(1090, 1331, 1.0)]
    for at, axis in enumerate(axes):
        write(f"nir/s{at}.csv", text(axis, measure(truth[at], axis=axis)))
    with pytest.warns(CeptronWarning, match=r"'s3.csv', 's4.csv' differs.*from 1102 to 1330"):
        table = read_table("nir")
    assert_allclose(table.drop("file"), measure(truth, axis=AXIS[1:-4]), atol=1e-4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            lambda y: text(AXIS + 1000, y),
            "do not overlap enough: 'odd.csv' has 120 channels from 2100",
        ),
        (lambda y: text(np.minimum(AXIS, 1300), y), "odd.csv: Its axis has a blank or a repeated"),
        (lambda y: text(AXIS, y, "{},{},1\n", "a,b,c\n"), "odd.csv. has other columns"),
        (lambda y: b"file,fat\ns1,2\ns2,3\n", "odd.csv: .*holds 's1'.*join="),
        (lambda y: jcamp(AXIS, y, units="TRANSMITTANCE"), "differ in their units"),
        (lambda y: opus(AXIS, y, kinds=(2,)), "odd.csv: It holds no spectrum"),
        (lambda y: b"\0M" + bytes(600), "old variant of SPC"),
        (lambda y: text(AXIS, y * np.nan), "odd.csv: It has an axis, but no values"),
        (lambda y: b"", "odd.csv: The table is empty"),
    ],
)
def test_a_file_that_does_not_belong_is_named(content, words, spectra):
    fill("nir", spectra[0][:3], jcamp)
    write("nir/odd.csv", content(spectra[0][3]))
    with pytest.raises(CeptronError, match=words):
        read_table("nir")


@pytest.mark.parametrize("key", ["s{}.dat", "s{}", " S{}"])
@pytest.mark.parametrize("place", ["lab.csv", "nir/lab.csv"])
def test_targets_are_joined_by_the_file_s_name(key, place, spectra):
    fill("nir", spectra[0])
    lines = [
        f"{key.format(at)};{own:.9f}".replace(";0.", ";0,") for at, own in enumerate(spectra[1], 1)
    ]
    write(place, "\n".join(["Probe;fat", *lines[::-1]]).encode())
    with warnings.catch_warnings(action="error"):
        table = read_table("nir", join=place)
    assert_allclose(table["fat"], spectra[1])
    assert table.equals(read_table("nir", join=place, on="probe"))


def test_two_tables_are_joined_and_odd_keys_are_named(spectra):
    write("x.csv", b"id,t,x\n007,1,1.5\n008,1,2.5\n008,2,3.5\n009,1,4.5\n")
    write("y.csv", b"ID,y,lot\n8,20,1\n7,10,1\n5,0,2\n")
    with pytest.warns(CeptronWarning) as told:
        table = read_table("x.csv", join="y.csv", categorical=["lot", "t"])
    assert table["y"].to_list() == [10, 20, 20, None]
    assert table["lot"].dtype == table["t"].dtype == pl.Categorical
    notices = " ".join(str(one.message) for one in told)
    assert "no row for the id '009'" in notices
    assert "matched nothing: '5'" in notices

    for content, options, words in [
        (b"id,y\n7,1\n8,2\n8,3\n", {}, "more than one row for the id '8'"),
        (b"id,y\n1,1\n2,2\n", {}, "No id .* is among those of y.csv"),
        (b"name,y\n7,1\n", {}, "no column in common"),
        (b"name,y\n7,1\n", {"on": "name"}, "no column 'name'"),
        (b"id,y\n7,1\n", {"on": "nope"}, "no column 'nope' for on"),
        (b"id,t,y\n7,1,1\n8,1,2\n", {}, "shares the columns 'id', 't'.*on="),
    ]:
        write("y.csv", content)
        with pytest.raises(CeptronError, match=words):
            read_table("x.csv", join="y.csv", **options)
    assert read_table("x.csv", join="y.csv", on="id").columns == ["id", "t", "x", "t_2", "y"]
    with pytest.raises(CeptronError, match="there is none"):
        read_table("x.csv", on="id")


def test_the_commands_take_a_folder_files_or_one_spectrum(run, rng):
    truth = amounts(30, rng)
    X, y = measure(truth, rng), share(truth)
    fill("nir", X)
    pl.DataFrame({"file": [f"s{at}" for at in range(1, 31)], "fat": y}).write_csv("lab.csv")
    assert "--join" in run("train nir --out m", fails=True)
    assert "would replace" in run("train nir --join lab.csv --out lab.csv", fails=True)
    assert run("train nir --join lab.csv --out m --seed 0 --json")["features"] == CHANNELS
    assert run("evaluate m nir --join lab.csv --json")["score"]["r2"] > 0.99
    assert "would replace" in run("predict m nir --out nir/s1.dat", fails=True)

    expected = load("m").predict(X)
    for files, rows in (("nir", 30), ("nir/s1.dat nir/s2.dat", 2), ("nir/s1.dat", 1)):
        table = pl.read_csv(run(f"predict m {files}").stdout.encode())
        assert table.columns == ["file", "prediction", "unusual"]
        assert_allclose(table["prediction"], expected[:rows], atol=1e-5)
    assert run("inspect nir --json")["rows"] == 30
    run("adapt m nir --join lab.csv --out adapted")


def test_sub_folders_are_classes(run, rng):
    for name, centre in (("olive", 0.5), ("rape seed", 3)):
        fill(f"oils/{name}", measure(amounts(4, rng) * [1, centre, 1, 1], rng), spc)
    write("oils/README.txt", b"Simulated.")
    trained = run("train oils --out m --seed 0")
    assert "Passed over 'README.txt'" in trained.stderr
    assert load("m").feature_names_in_.tolist() == CHANNELS
    table = pl.read_csv(run("predict m oils").stdout.encode())
    assert_array_equal(table["prediction"], ["olive"] * 4 + ["rape seed"] * 4)
    assert_array_equal(table["label"], table["prediction"])
    assert run("predict m oils/olive/s1.dat --json")["prediction"] == ["olive"]
