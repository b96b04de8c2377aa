"""Recordings and readings as makers save them. All are simulated."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from test_properties import seeded

from ceptron import CeptronError, CeptronWarning, read_recordings, read_table, workflow
from ceptron.data.table import learn_table
from ceptron.io.line_reader import LineReader

NAMES = ["ax", "ay", "gas 1"]
TAKES = np.random.default_rng(0).normal(5, 1, (12, 16, 3)).round(2)
TAKES[6:] += 3
QUICK = {"solver": "lbfgs", "hidden": 0, "seed": 0}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def records(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


SENSORS = [{"name": name, "units": "V"} for name in NAMES]
PAYLOADS = [
    lambda rows: {
        "signature": "0",
        "payload": {"interval_ms": 20, "sensors": SENSORS, "values": rows},
    },
    lambda rows: {"interval_ms": 20, "sensors": SENSORS, "values": rows},
    lambda rows: {"meta": {"sampleRate": 50}, "channels": NAMES, "data": rows},
    lambda rows: {
        "rate_hz": 50,
        "data": dict(zip(NAMES, np.transpose(rows).tolist(), strict=True)),
    },
    lambda rows: {"fs": 50, "device": "bench", "samples": records(rows)},
]


@pytest.mark.parametrize("payload", PAYLOADS)
def test_a_payload_is_a_recording(payload):
    for at, rows in enumerate(TAKES[:4].tolist()):
        save(f"f/{['sway', 'shake'][at % 2]}.{at}k2.json", json.dumps(payload(rows)))
    recordings, about = read_recordings("f")
    assert about["label"].to_list() == ["shake", "shake", "sway", "sway"]
    assert_allclose([one[NAMES] for one in recordings], TAKES[[1, 3, 0, 2]])
    assert_allclose(recordings[0]["timestamp"], 20 * np.arange(16))


def test_labels_come_from_a_list_or_from_the_payload():
    listed = []
    for at, rows in enumerate(TAKES[:4].tolist()):
        save(f"f/training/{at}.json", json.dumps(PAYLOADS[0](rows)))
        save(f"g/{at}.json", json.dumps(PAYLOADS[2](rows) | {"label": "ab"[at % 2]}))
        listed.append(
            {"path": f"training/{at}.json", "label": {"type": "label", "label": "ab"[at % 2]}}
        )
    save("f/info.labels", json.dumps({"version": 1, "files": listed}))
    for folder in "fg":
        assert read_recordings(folder)[1]["label"].to_list() == list("abab")


def test_other_json_keeps_its_reading():
    lone = {"payload": {"sensors": SENSORS[:1], "values": TAKES[0, :, 0].tolist()}}
    assert read_table(save("t", json.dumps(lone))).shape == (16, 1)
    row = {"id": 1, "front": list(range(8)), "back": list(range(8))}
    table = read_table(save("t", json.dumps([row | {"id": at} for at in range(20)])))
    model = workflow.train(table.with_columns(y=np.arange(20.5, 40)), keep="id", **QUICK).model
    assert read_table(save("t", json.dumps(row)), model=model).shape == (1, 17)


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        (["sway_{}", "shake_{}"], ["shake", "sway"]),
        (["sway{}", "Shake-0{}"], ["Shake", "sway"]),
        (["wave_left_{}", "wave_right_{}"], ["wave_left", "wave_right"]),
    ],
)
def test_names_give_the_classes_if_nothing_else_does(names, classes):
    for at, rows in enumerate(TAKES):
        save(f"f/{names[at // 6].format(at)}.csv", lines([NAMES, *rows]))
    assert list(workflow.train("f", **QUICK).model.classes_) == classes
    assert "label" not in read_table("f")  # it would be an input to a program that knows better
    save("f/wave_up_1.csv", lines([NAMES, *TAKES[0]]))
    if "_" in classes[0]:
        save("f/idle_1.csv", lines([NAMES, *TAKES[0]]))
        with pytest.raises(CeptronError, match="label_from='name' or label_from='stem'"):
            workflow.train("f", **QUICK)


def takes(some, clock=None, gap="\n"):
    timed = [np.column_stack([clock(at), rows]) if clock else rows for at, rows in enumerate(some)]
    return lines([["millis"] * bool(clock) + NAMES]) + gap.join(map(lines, timed))


@pytest.mark.parametrize("gap", ["\n", "\n\n", ",,\n"])
@pytest.mark.parametrize(
    "clock", [None, lambda at: np.arange(16), lambda at: at * 99 + np.arange(16)]
)
def test_blank_lines_part_takes(clock, gap):
    save("f/rest.csv", takes(TAKES[:6], clock, gap))
    save("f/wave_up.csv", takes(TAKES[6:], clock, gap) + gap)
    recordings, about = read_recordings("f")
    assert_allclose([one[NAMES] for one in recordings], TAKES)
    assert about["label"].to_list() == ["rest"] * 6 + ["wave_up"] * 6
    assert len(read_recordings("f", takes=False)[0]) == 2


def test_a_model_of_takes_parts_files_and_streams_alike(run):
    save("f/rest.csv", takes(TAKES[:6]))
    save("f/wave.csv", takes(TAKES[6:]))
    model = workflow.train("f", out="m", **QUICK)
    text = takes(TAKES[[0, 11]])
    answers = workflow.predict(model, save("new.csv", text))
    assert answers["take", "prediction"].rows() == [(1, "rest"), (2, "wave")]
    last = pl.read_csv(run("watch m", stdin=text).stdout.encode()).row(-1, named=True)
    assert last["probability_wave"] == pytest.approx(answers["probability_wave"][1], abs=1e-6)


def test_takes_of_one_file_are_held_out_together():
    for at in range(6):
        save(
            f"f/{['rest', 'wave'][at // 3]}/{'abc'[at % 3]}.csv", takes(TAKES[2 * at : 2 * at + 2])
        )
    score = workflow.train("f", effort="fast", seed=0).score
    assert (score.rows, score.groups) == (12, 6)


def test_other_blank_lines_part_nothing():
    whole = np.vstack(TAKES[:4])
    for text in (
        takes([whole[:25], whole[25:]]),  # a stray one
        takes(whole[:, None]),  # double spacing
        takes(TAKES[:4], lambda at: at * 16 + np.arange(16)),  # the clock goes on
    ):
        [recording], _ = read_recordings(Path(save("f/a.csv", text)).parent)
        assert_allclose(recording[NAMES], whole)
    with pytest.warns(CeptronWarning, match="Blank lines part it into 12 blocks.*takes=True"):
        assert read_table(save("t", takes(TAKES))).columns == NAMES


PREFIXES = [
    "",
    "12:01:{:02}.870 -> ",
    "12:01:{:02}.870 > ",
    "[2025-03-01 12:01:{:02}.870] ",
    "[Sat Mar 01 12:01:{:02}.870 2025] ",
    "[   {}.000123] ",
    "[00:01:{:02}.870,000] <inf> main: ",
    "\x1b[0;32mI (9{}) main: ",
    "12:01:{:02}.870\t",
]
PRINTED = [
    "{},{},{}",
    "ax:{},ay:{},gas 1:{}",
    "ax = {} V  ay = {} V  gas 1 = {} ppm",
    "ax: {}V; ay: {}V; gas 1: {}ppm",
    "ax: {}\nay: {}\ngas 1: {} ppm\n-----",
    ">ax:{}\n>ay:{}\n>gas 1:{}",
]


@seeded(60)
@given(st.sampled_from(PREFIXES), st.sampled_from(PRINTED), st.booleans(), st.booleans())
def test_a_monitor_s_text_gives_one_table_in_a_file_and_in_a_stream(prefix, line, greets, garbled):
    printed = [",".join(NAMES)] * (line[0] == "{") + [line.format(*row) for row in TAKES[0]]
    if garbled and (prefix or line[0] != "{") and "\n" not in line:
        printed.insert(9, line.format(*TAKES[1, 0])[:7])
    text = "\n".join(["Sensor ready"] * greets + printed)
    stamped = [prefix.format(at % 60) + one for at, one in enumerate(text.split("\n"))]
    expected = pl.DataFrame(TAKES[0], NAMES, orient="row")
    assert_frame_equal(read_table(save("t", "\n".join(stamped))), expected)

    runs = LineReader(learn_table(expected, []).schema, ["y"]).read(stamped, [])
    assert_allclose(np.vstack([run.cells for run in runs]), TAKES[0])


@pytest.mark.parametrize(
    "row",
    [
        "12:01:{:02}.870,1.5,2.5",
        "12:01:{:02}.870\t1,5\t2,5",
        "12:01:{:02}.870 1.5 2.5",
        "12:01:{:02} PM,1.5,2.5",
        "2025-03-01 12:01:{:02} +0100,1.5,2.5",
        "08:00:{0:02} -> 08:10:{0:02},1.5,2.5",
        "C18:1,{},2.5",
        "dose: {},high,low",
        "note: 5,{}.5,high",
    ],
)
def test_a_column_of_times_or_with_colons_is_no_monitor_s(row):
    separator = next(one for one in "\t, " if one in row)
    text = "\n".join([separator.join("tab"), *map(row.format, range(20))])
    assert read_table(save("t", text)).shape == (20, 3)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("Acc X: {} Y: {} Gyro X: {} Y: {}", ["Acc X", "Acc Y", "Gyro X", "Gyro Y"]),
        ("Acc X: {}, Y: {} g\nGyro X: {}, Y: {} rad/s\n", ["Acc X", "Acc Y", "Gyro X", "Gyro Y"]),
        ("Hum: {}%  Temp: {}°C {}°F  Hum: {}%", ["Hum", "Temp", "Temp_2", "Hum_2"]),
        ("{} a:{} b:{} c:{}", ["column_1", "a", "b", "c"]),
        ("({}, {}, {}, {})", ["column_1", "column_2", "column_3", "column_4"]),
    ],
)
def test_no_value_of_a_line_is_lost(line, names):
    rows = np.column_stack([TAKES[0], TAKES[1, :, 0]])
    text = "\n".join(line.format(*row) for row in rows)
    expected = pl.DataFrame(rows, names, orient="row")
    assert_frame_equal(read_table(save("t", text)), expected)
    runs = LineReader(learn_table(expected, []).schema, ["y"]).read(text.split("\n"), [])
    assert_allclose(np.vstack([run.cells for run in runs]), rows)


def test_a_start_that_is_garbled_adds_no_row_and_no_column():
    labelled = "".join("x:{},y:{},z:{},idle\n".format(*row) for row in TAKES[0])
    table = read_table(save("t", "load:0x3fff0018,len:4\nload:0x3fff001c,len:1044\n" + labelled))
    assert table.columns == ["x", "y", "z", "column_4"] and table.height == 16
    assert_allclose(read_table(save("t", "3,9.81\n" + lines(TAKES[0]))), TAKES[0])
