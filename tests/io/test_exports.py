"""Spectra as instruments' programs export them. All are simulated, and so are the layouts."""

import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from instruments import jcamp, opus
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from test_properties import damaged, seeded

from ceptron import CeptronError, CeptronWarning, read_recordings, read_table, workflow
from ceptron.io.folder import readers

X = 900 + 12.5 * np.arange(20)
Y = np.random.default_rng(0).uniform(0.1, 0.9, (8, 20)).round(4)
NOISE = np.random.default_rng(1).uniform(100, 900, 20).round(2)
# The headings of an export. A star marks the result.
COLUMNS = [
    "nm|*Abs",
    "Wavelength (nm)|*Absorbance (AU)|Reference Signal|Sample Signal",
    "Wave [nm]|Sample|Dark|Reference|*Reflectance",
    "Pixel|Wavelength|Dark|Raw data|*Dark Subtracted",
    "Raman shift|Baseline|*Intensity|Std dev",
    "Energy (keV)|*Counts|Error",
    "Wellenlänge|Referenz|*Extinktion",
    "Longueur d'onde|Noir|Référence|Échantillon|*Réflectance",
    "Wvl|absorbance_std|*absorbance_mean",
]
ABOVE = [
    [],
    [["Method:", "Quick"], ["Shift coefficients:", "-8.25", "0.061", "-0.0001"], ["Repeats:", "4"]],
    [["TITLE", "tea"], ["FIRSTX", "900"], ["NPOINTS", "20"], ["XYDATA"]],
    [["# Exported on 3 May"], [], ["20"], ["Integration time [ms]: 12.5"], []],
]
BELOW = [
    [],
    [[">>>>>End Spectral Data<<<<<"]],
    [
        [],
        ["[Comments]"],
        ["Sample name", "tea"],
        ["Scans", "16"],
        [],
        ["Lamp", "on"],
        ["Slit", "2"],
    ],
]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, rows, separator=",", decimal=".", end="\n"):
    def spell(cell):
        return cell if isinstance(cell, str) else f"{cell:g}".replace(".", decimal)

    Path(name).parent.mkdir(parents=True, exist_ok=True)
    text = "".join(separator.join(map(spell, row)) + end for row in rows)
    Path(name).write_bytes(text.encode())
    return name


def export(headings, y):
    names = headings.split("|")
    axis = 1 if names[0] == "Pixel" else 0
    columns = [y if name[0] == "*" else NOISE + at for at, name in enumerate(names)]
    columns[0], columns[axis] = np.arange(20), X
    return [[name.lstrip("*") for name in names], *zip(*columns, strict=True)]


def channels(table):
    return table.select(pl.selectors.numeric()).to_numpy()


@st.composite
def folders(draw, place):
    """Write four files in one layout, and the last perhaps in another."""
    headings = draw(st.sampled_from(COLUMNS))
    for at in range(4):
        if at == 0 or (at == 3 and draw(st.booleans())):
            above, below = draw(st.sampled_from(ABOVE)), draw(st.sampled_from(BELOW))
            marks = draw(st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]))
            end, pad = draw(st.sampled_from(["\n", "\r\n"])), draw(st.sampled_from([[], [""]]))
        rows = [[*row, *pad] for row in export(headings, Y[at])]
        save(f"{place}/s{at}.txt", [*above, *rows, *below], *marks, end)
    return place


@seeded(40)
@given(folders("f"))
def test_an_export_gives_its_result(folder):
    table = read_table(folder)
    assert table.columns == ["file", *(f"{at:g}" for at in X)]
    assert_allclose(channels(table), Y[:4])


def outcome(read):
    try:
        return read()
    except CeptronError as error:
        return error.notice.code


def assert_as_alone(read):
    found = outcome(read)
    with patch.object(readers, "MOST_TEMPLATES", 0):
        alone = outcome(read)
    if isinstance(alone, pl.DataFrame):
        assert_frame_equal(found, alone, check_dtypes=False)
    else:
        assert found == alone


@seeded(40)
@given(st.data(), st.sampled_from([",.", ";,", " ."]), st.booleans())
def test_a_template_gives_what_each_file_gives_alone(data, marks, recorded):
    for at in range(2):
        rows = [["time", "a", "b"], *zip(range(20), Y[at], NOISE, strict=True)]
        rows = rows if recorded else [["Run", "7"], [], *export(COLUMNS[0], Y[at]), ["End"]]
        path = Path(save(f"f/s{at}.txt", rows, *marks))
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    assert_as_alone(lambda: read_recordings("f")[0][-1] if recorded else read_table("f"))


@pytest.mark.parametrize("kind", ["spectra", "named", "recordings"])
def test_the_layout_is_sought_only_once(kind, monkeypatch):
    for at, y in enumerate(Y):
        timed = [["time", "a"], *((f"12:00:{n:02}", one) for n, one in enumerate(y))]
        rows = export(COLUMNS[1] if kind == "spectra" else f"nm|*tea {at}", y)
        save(f"f/s{at}.csv", timed if kind == "recordings" else [[f"Scan no. {at}"], *rows])
    opened, open_table = [], readers.open_table
    monkeypatch.setattr(readers, "open_table", lambda one: opened.append(one) or open_table(one))
    assert_allclose(channels(read_table("f")).reshape(Y.shape), Y)
    assert len(opened) == 1


def test_the_column_is_named_and_a_model_keeps_another():
    for at, y in enumerate(Y):
        save(f"f/{'ab'[at % 2]}/s{at}.csv", export(COLUMNS[1], y))
    with pytest.warns(CeptronWarning, match=r"read 'Absorbance \(AU\)'.*not 'Ref.*ordinate="):
        read_table("f")
    for stated in ("Sample Signal", "sample", 4):
        assert_allclose(channels(read_table("f", ordinate=stated)), [NOISE + 3] * 8)
    assert_allclose(channels(read_table("f/a/s0.csv", ordinate="absorbance")), Y[:1])

    for at, y in enumerate(Y):
        save(f"f/{'ab'[at % 2]}/s{at}.csv", export("nm|Absorbance|*Smoothed", y))
    model = workflow.train("f", ordinate="Smoothed", solver="lbfgs", hidden=0).model
    with warnings.catch_warnings(action="error"):
        assert_allclose(channels(read_table("f/a/s2.csv", model=model)), Y[2:3])
        assert_allclose(channels(read_table("f/a", model=model)), Y[::2])


@pytest.mark.parametrize("names", ["Scan 1|Scan 2", "Abs 1|Abs 2|Abs 3", "oat|rye|spelt"])
def test_repeats_and_samples_in_one_file_are_all_read(names):
    n = len(names := names.split("|"))
    for at in (0, 1):
        save(f"f/s{at}.csv", [["nm", *names, "Dark"], *zip(X, *Y[at : at + n], NOISE, strict=True)])
    table = read_table("f")
    assert table["spectrum"].to_list() == names * 2
    assert_allclose(channels(table), [*Y[:n], *Y[1 : n + 1]])


def test_dark_and_reference_blocks_are_passed_over():
    blocks = {"[Dark]": NOISE, "[Sample]": Y[0], "[Reference]": NOISE + 1}
    save(
        "f/s.txt", [row for name, y in blocks.items() for row in [[name], *export("nm|*counts", y)]]
    )
    Path("j").write_bytes(b"".join(jcamp(X, y, name[1:-1]) for name, y in blocks.items()))
    for path in ("f", "j"):
        assert_allclose(channels(read_table(path)), Y[:1], atol=1e-5)
        assert_allclose(channels(read_table(path, ordinate="dark")), [NOISE], atol=1e-5)
    Path("o").write_bytes(opus(X, Y[0]))
    assert read_table("o", ordinate="single channel").shape == (1, 20)
    with pytest.raises(CeptronError, match=r"no column or block 'raman'.*'absorbance'"):
        read_table("o", ordinate="raman")


@pytest.mark.parametrize("at", [2, 10, 19])
@pytest.mark.parametrize("line", [["ERR", "lamp"], ["1x0", "0.5"]])
def test_a_garbled_line_never_cuts_a_spectrum_short(at, line):
    rows = export(COLUMNS[0], Y[0])
    save("f/s.csv", [*rows[:at], line, *rows[at:]])
    with pytest.raises(CeptronError, match="where a spectrum has numbers"):
        read_table("f")
    assert_allclose(channels(read_table("f", skip_bad_lines=True)), Y[:1])


@pytest.mark.parametrize(
    ("first", "spectra"),
    [
        (lambda at: X, True),
        (lambda at: X[::-1], True),
        (lambda at: X - X[0], False),  # a clock from its start
        (lambda at: X + 1000 * at, False),  # a clock that runs on
    ],
)
def test_columns_without_names_are_told_from_a_clock(first, spectra):
    for at in range(3):
        save(f"f/s{at}.txt", zip(first(at), Y[at], Y[at + 3] / 100, strict=True), "\t")
    assert read_table("f").height == (3 if spectra else 60)
    assert_allclose(channels(read_table("f", ordinate=2))[:, 0], Y[:3, 0]) if spectra else None
    assert len(read_recordings("f")[0]) == 3


def pairs(lengths=(20, 20, 20), units=("Abs",) * 3, names=("oat", "rye", "spelt"), gap=()):
    rows = [[], [], *([] for _ in X)]
    for y, n, unit, name in zip(Y, lengths, units, names, strict=False):
        own = [(name, ""), ("Wavelength (nm)", unit), *zip(X[:n], y, strict=False)]
        for row, cells in zip(rows, own + [("", "")] * (20 - n), strict=True):
            row += [*cells, *gap]
    return rows


@seeded(15)
@given(
    st.lists(st.integers(15, 20), min_size=2, max_size=3),
    st.sampled_from([(), ("",)]),
    st.sampled_from(BELOW),
    st.sampled_from([",.", ";,", "\t.", "xlsx"]),
)
def test_each_pair_of_columns_is_a_spectrum(lengths, gap, below, marks):
    rows = [*pairs(lengths, gap=gap), *below]
    if marks == "xlsx":
        with xlsxwriter.Workbook("t") as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    table = read_table("t" if marks == "xlsx" else save("t", rows, *marks))
    assert table["sample"].to_list() == ["oat", "rye", "spelt"][: len(lengths)]
    assert_allclose(channels(table), Y[: len(lengths), : min(lengths)])


def test_pairs_with_other_headings():
    body = pairs()[2:]
    named = read_table(save("t", [["nm", "oat", "nm", "rye", "nm", "spelt"], *body]))
    assert_frame_equal(named, read_table(save("t", pairs())))
    assert_allclose(channels(read_table(save("t", body), transpose=True).drop("sample")), Y[:3])
    assert read_table(save("t", pairs()), transpose=False).height == 20

    with pytest.raises(CeptronError, match=r"'%T' in 'rye', but 'Abs' in 'oat'"):
        read_table(save("t", pairs(units=("Abs", "%T", "Abs"))))
    assert read_table("t", ordinate="Abs")["sample"].to_list() == ["oat", "spelt"]
    save("t", pairs(units=("%T", "Abs", "Abs"), names=("Baseline 100%T", "rye", "spelt")))
    assert_allclose(channels(read_table("t")), Y[1:3])


def test_tables_that_only_look_like_pairs_stay_tables():
    peaks = [["peak 1 (nm)", "height 1", "peak 2 (nm)", "height 2"], *Y[:4].T]
    series = [[*(f"{at:g} nm" for at in X[:4])], *np.sort(Y[:4]).T]  # of dilutions
    for rows in (peaks, series):
        assert read_table(save("t", rows)).shape == (20, 4)


@pytest.mark.parametrize("result", [lambda y: y, lambda y: 100 * y, lambda y: -np.log10(y)])
def test_a_result_is_known_by_its_arithmetic_in_any_language(result):
    dark, light = NOISE / 10, NOISE[::-1] + 1000
    for at, y in enumerate(Y[:2]):
        columns = X, dark, light, dark + y * (light - dark), result(y)
        save(
            f"f/{at}.csv",
            [["nm", "pimeä", "vertailu", "näyte", "tulos"], *zip(*columns, strict=True)],
        )
    assert_allclose(channels(read_table("f")), result(Y[:2]), rtol=1e-5)


def test_a_first_or_an_odd_file_does_not_change_the_column():
    for at, y in enumerate([0 * Y[0], *Y[1:4]]):
        save(f"f/{at}.csv", export("nm|*Absorbance|Reference|Sample", y))
    assert_allclose(channels(read_table("f"))[1:], Y[1:4])
    save("f/2.csv", export("nm|*Absorbance|Reference|Sample", [""] * 20))
    with pytest.raises(CeptronError, match=r"'2.csv' has other columns"):
        read_table("f")


def test_columns_of_samples_are_announced():
    save("f/a.csv", [["nm", "oat", "rye", "spelt", "Mean"], *zip(X, *Y[:4], strict=True)])
    with pytest.warns(CeptronWarning, match="each as a sample, and not 'Mean'"):
        assert_allclose(channels(read_table("f")), Y[:3])


@pytest.mark.parametrize(
    "names", ["temp,hum,ppm", "CO2 (ppm),temp,hum", "rpm,Torque (Nm),temp", "450nm,500nm,550nm"]
)
def test_a_sensor_with_the_unit_of_an_axis_is_no_axis(names):
    for at in range(2):
        columns = [np.cumsum(Y[at]) if "ppm" in name else Y[at + 2] for name in names.split(",")]
        save(f"f/{at}.csv", [names.split(","), *zip(*columns, strict=True)])
    assert read_table("f").height == 40


@pytest.mark.parametrize(
    "settings",
    [["#GR", "{}", "A", "1.0", "#DATA"], ["#AxisUnit[0]=Cnt", "#AxisUnit[1]={}"], ["X Units: {}"]],
)
def test_units_among_the_settings_are_compared(settings):
    for at, unit in enumerate(["NM", "1/cm"]):
        above = [[line.format(unit)] for line in settings]
        save(f"f/{at}.txt", [*above, *zip(X, Y[at], strict=True)], "\t")
    with pytest.raises(CeptronError, match="differ in their units"):
        read_table("f")
