"""JCAMP-DX, written here from the standard's description. All spectra are simulated."""

from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ceptron import CeptronError, CeptronWarning, load, read_table


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def block(table, n, title="t", more="##YFACTOR=0.001", form="XYDATA=(X++(Y..Y))"):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24\n{more}\n##FIRSTX=1000\n##LASTX={999 + n}\n"
        f"##NPOINTS={n}\n##{form}\n{table}\n##END=\n"
    )


def read(text, name="t.jdx"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return read_table(name)


def lettered(number, zero, positive, negative):
    first, rest = int(str(abs(number))[0]), str(abs(number))[1:]
    return (chr(ord(positive if number > 0 else negative) + first - 1) if first else zero) + rest


def encode(values, rng, forms, counts):
    """Each value takes one of the `forms` at random, and each line a random length."""
    lines, at, check = [], 0, False
    while at < len(values) or check:
        first, at = at - check, min(len(values), at + rng.integers(1, 40))
        tokens = []
        for index in range(first, at):
            value, form = values[index], rng.choice(forms)
            check = form == "DIF" and index > first
            if check:
                tokens.append(lettered(value - values[index - 1], "%", "J", "j"))
            else:
                plain = {"AFFN": f" {value}", "PAC": f"{value:+}", "EXP": f" {value:.8E}"}
                tokens.append(plain.get(form) or lettered(value, "@", "A", "a"))
        line = str(1000 + first)
        for token, run in groupby(tokens):
            times = str(len(list(run)))
            repeated = " STUVWXYZs"[int(times[0])] + times[1:]
            line += token + repeated if counts and times != "1" else token * int(times)
        lines.append(line)
    return "\n".join(lines)


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("forms", ["AFFN", "PAC", "EXP", "SQZ", "DIF", "AFFN PAC SQZ DIF DIF DIF"])
def test_every_form_gives_the_values_back(forms, counts, rng):
    for _ in range(25):
        steps = rng.integers(-9, 10, 12) * 10 ** rng.integers(0, 4, 12) * rng.integers(0, 2, 12)
        values = (rng.integers(-600, 600) + steps.repeat(rng.integers(1, 25, 12)).cumsum()).tolist()
        table = read(block(encode(values, rng, forms.split(), counts), len(values), more=""))
        assert table.columns[1:] == [str(1000 + at) for at in range(len(values))]
        assert list(table.row(0)[1:]) == values


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("1000A00VB50TC00A20U", [100] * 4 + [250] * 2 + [300] + [120] * 3),
        ("1000A00KS2J0U\n1015A54", [*range(100, 125, 2), 134, 144, 154]),
        ("1000A00J0J0C00J0J0J0J0\n1007C40", [100, 110, 120, 300, 310, 320, 330, 340]),
        ("1000E20J0J0k5K\n1004E17", [520, 530, 540, 515, 517]),
        ("1000E20E30\n1002e40", [520, 530, -540]),
        ("1000E20\n1001E30", [520, 530]),
        ("1000 1.5E2 2e1-3E-1", [150, 20, -0.3]),
        ("1000A0JJ $$ a remark\n1002@", [10, 11, 12]),
        ("1000 100 ? ? 260", [100, np.nan, np.nan, 260]),
        ("1000A00?TB60J", [100, np.nan, np.nan, 260, 261]),
    ],
)
@pytest.mark.parametrize("label", ["YFACTOR=0.001", "Y FACTOR = 1e-3", "y_factor=0,001"])
def test_the_corners_of_the_forms(table, values, label):
    found = read(block(table, len(values), more=f"##{label}")).drop("title")
    assert_allclose(found.to_numpy()[0], np.array(values) / 1000)


def test_pairs_keep_the_neighbours_of_a_blank():
    more, form = "##XFACTOR=0.5\n##YFACTOR=2", "XY POINTS= (XY..XY)"
    table = read(block("10,1; 12,2\n14,3; 20,?", 4, more=more, form=form)).drop("title")
    assert table.row(0, named=True) == {"5": 2, "6": 4, "7": 6, "10": None}


def test_an_uneven_axis_is_taken_from_its_lines():
    table = read(block("1000 1\n1001 2\n1002 3\n1003 4\n1004 5\n1100 6", 6))
    assert table.columns[-2:] == ["1004", "1100"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (block("1000 1 2 3", 4), "3 values for an axis of 4"),
        (block("1,1 2,2", 3, form="XYPOINTS=(XY..XY)"), "2 values for an axis of 3"),
        (block("1,1 2", 2, form="XYPOINTS=(XY..XY)"), "lacks a value"),
        (block("1000 1 2 x", 3), "'x' among its numbers"),
        (block("1000J1", 2), "no first value"),
        (block("1000As99999999999", 2), "past the limit of 200,000"),
        (block("1000 1 2", 2, more="##YFACTOR=big"), "no number for ##YFACTOR"),
        (block("1000 1 2", 2, form="XYDATA=(Z)"), "of the form"),
        (block("1000 1 2\n1400 3 4\n1004 5 6\n1006 7 8", 8), "even steps"),
        (block("1000 11 22", 2).removesuffix("2\n##END=\n"), "middle of a line"),
        (block("1.5,1 2,2", 2, form="PEAK TABLE=(XY..XY)"), "Peak tables"),
    ],
)
def test_a_fault_is_named(text, words):
    with pytest.raises(CeptronError, match=words):
        read(text)


def test_the_real_page_of_ntuples_is_read():
    text = (
        "##TITLE=t\n##JCAMP-DX=5.01\n##NTUPLES=NMR SPECTRUM\n##VAR_NAME=F,REAL,IMAG,PAGE\n"
        "##SYMBOL=X,R,I,N\n##VAR_DIM=3,3,3,2\n##FIRST=700,5,1,1\n##LAST=500,4,-1,2\n"
        "##FACTOR=1,0.5,3,1\n##PAGE=N=1\n##DATA TABLE=(X++(R..R)), XYDATA\n700 10 14 8\n"
        "##PAGE=N=2\n##DATA TABLE=(X++(I..I)), XYDATA\n700 2 8 3\n##END NTUPLES=NMR\n##END=\n"
    )
    with pytest.warns(CeptronWarning, match="read 'REAL', and not 'IMAG'"):
        assert read(text).row(0, named=True) == {"title": "t", "700": 5, "600": 7, "500": 4}


def test_pages_of_peaks_are_rows():
    text = (
        "##TITLE=t\n##JCAMP-DX=5\n##NTUPLES=MASS SPECTRUM\n##SYMBOL=X,Y,T\n##VAR_DIM=,,2\n"
        "##PAGE=T=1\n##NPOINTS=2\n##DATA TABLE=(XY..XY), PEAKS\n50, 2.5; 52, 9\n"
        "##PAGE=T=2\n##NPOINTS=1\n##DATA TABLE=(XY..XY), PEAKS\n51, 4\n##END NTUPLES=\n##END=\n"
    )
    assert read(text).rows() == [("1", 2.5, 0, 9), ("2", 0, 4, 0)]


def peaks(heights):
    table = " ".join(f"{mass},{height}" for mass, height in heights.items())
    return block(table, len(heights), more="", form="PEAK TABLE=(XY..XY)")


def test_peak_tables_are_never_interpolated(run, rng):
    rows = np.zeros((24, 12))
    for at, row in enumerate(rows):
        row[rng.choice(12, 5, replace=False)] = rng.integers(1, 999, 5)
        own = {40 + 3 * mass: height for mass, height in enumerate(row) if height}
        read(peaks(own), f"ms/{at // 12}/s{at}.jdx")
    assert_array_equal(read_table("ms").drop("file", "label"), rows)
    run("train ms --out m --solver lbfgs --hidden 2 --seed 0")
    read(peaks({43: 500, 44: 7, 70: 20}))
    with pytest.warns(CeptronWarning, match="no peak at 44"):
        new = read_table("t.jdx", model=load("m")).drop("title")
    assert new.row(0) == (0, 500, *[0] * 8, 20, 0)
    assert len(run("predict m t.jdx --json")["prediction"]) == 1


@pytest.mark.parametrize(
    ("titles", "kept"),
    [
        (["a: PROCESSED SPECTRUM", "a: DARK SPECTRUM", "a: REFERENCE SPECTRUM"], [0]),
        (["Dark", "Reference", "oil"], [2]),
        (["milk", "dark", "reference oil"], [0, 1, 2]),
    ],
)
def test_dark_and_reference_blocks_are_no_samples(titles, kept):
    text = "".join(block(f"1000 {at} 5", 2, title, "") for at, title in enumerate(titles))
    assert read(text)["1000"].to_list() == kept


def test_a_spectrum_comes_before_its_peaks():
    with pytest.warns(CeptronWarning, match="Peak tables: passed over"):
        assert read(peaks({1001: 5}) + block("1000 1 5", 2, more="")).rows() == [("t", 1, 5)]


def test_other_analytes_are_no_inputs(run, rng):
    stated = "##CONCENTRATIONS=(NCU)\n(<1,2-diol>,{},%)\n(protein, {},5 ,%)"
    spectra = [" ".join(map(str, row)) for row in rng.integers(1, 99, (24, 8))]
    blocks = (block(f"1000 {y}", 8, n, stated.format(n / 4, n)) for n, y in enumerate(spectra))
    assert read("".join(blocks))["1,2-diol", "protein"].row(2) == (0.5, 2.5)
    train = "train t.jdx --target protein --out m --solver lbfgs --hidden 2 --json"
    assert len(run(train)["features"]) == 8
    read(block(f"1000 {spectra[0]}", 8), "new.jdx")
    assert pl.read_csv(run("predict m new.jdx").stdout.encode()).height == 1
    assert run(f"{train} --keep 1,2-diol")["features"][-1] == "1,2-diol"
