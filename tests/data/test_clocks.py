"""Rates, pauses and overflows of simulated clocks, against the same readings on a steady one."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ceptron import CeptronError
from ceptron.data.inputs import conform_inputs, learn_inputs
from ceptron.data.recordings.given import Windowing
from ceptron.data.recordings.streaming import StreamingFeatures
from ceptron.model.keys import keys_of

N = 80
ROW = np.arange(N)
WINDOWS = Windowing(16, 8)


def recorded(times, name="millis"):
    rng = np.random.default_rng(0)
    return pl.DataFrame({name: times, "a": rng.normal(size=len(times)).cumsum()})


def stamps(start, seconds):
    return pl.Series([datetime.fromisoformat(start) + timedelta(0, float(one)) for one in seconds])


def cells(table):
    return table.cells(slice(None))


def read(frame, schema):
    """The rows and the notices, after checking that a stream of single readings gives the same."""
    table = conform_inputs([frame], schema, notices := [])
    own, streamed, rows = schema.recordings, [], []
    times, values = frame.to_series(0), frame.drop(frame.columns[0]).to_numpy()
    scale = 1e9 if times.dtype == pl.Time else 1e6 if times.dtype.is_temporal() else 1
    times, stream = times.to_physical().to_numpy() / scale, StreamingFeatures(own)
    for piece in np.split(np.arange(len(frame)), [1, 30, 31, 40]):
        rows += [due.rows for due in stream.add(values[piece], times[piece], streamed)]
    found = np.concatenate(rows)[0 if own.window else -1 :]
    assert found == pytest.approx(cells(table), rel=1e-5, abs=1e-5, nan_ok=True)
    assert {one.code for one in streamed} == {one.code for one in notices}
    return cells(table), notices, streamed


def learned(step=10, windowing=WINDOWS):
    return learn_inputs([recorded(ROW * step)], [], windowing).schema


@pytest.mark.parametrize(
    ("name", "step", "period", "signed"),
    [
        ("micros", 10_000, 2**32, False),
        ("millis", 10, 2**32, True),
        ("millis", 1000, 2**16, False),
        ("t", 20, 2**16, True),
        ("ticks_ms", 5, 2**30, False),
        ("clock", 33, 2**24, False),
        ("seconds", 0.01, 2**32 / 1e6, False),
        ("time (s)", 0.1, 2**32 / 1e3, False),
        ("time (s)", 0.02, 2**16 / 1e3, False),
        ("seconds", 60, 86_400, False),
    ],
)
def test_an_overflow_is_counted_on(name, step, period, signed):
    steady, half = (ROW - 29.5) * step, period / 2 * signed
    frame = recorded(steady % period - half, name)
    table = learn_inputs([frame], notices := [], WINDOWS)
    assert table.schema.recordings.clock.name == name
    expected = cells(learn_inputs([recorded(steady, name)], [], WINDOWS))
    assert cells(table) == pytest.approx(expected, abs=1e-4)
    found, later, streamed = read(frame, table.schema)
    assert found == pytest.approx(expected, abs=1e-4)
    for [notice] in (notices, later, streamed):
        assert notice.code == "clock overflow"
        assert "after reading 30" in notice.text
    assert "recording 1" not in notices[0].as_saved().text


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (stamps("2025-02-03 23:59:30", ROW).dt.time(), "midnight"),
        (stamps("2025-10-26 02:59:30", ROW - 3600 * (ROW >= 30)), "summer time ends"),
        (stamps("2025-11-02 01:59:30", ROW - 3600 * (ROW >= 30)).dt.time(), "summer time ends"),
        (stamps("2025-03-30 01:59:30", ROW + 3600 * (ROW >= 30)), "summer time begins"),
    ],
)
def test_local_times(times, words):
    table = learn_inputs([recorded(times, "when")], [])
    found, [notice], _ = read(recorded(times, "when"), table.schema)
    assert found == pytest.approx(cells(learn_inputs([recorded(ROW)], [])))
    assert words in notice.text


@pytest.mark.parametrize(
    "times",
    [
        *(np.append(end - ROW[40:0:-1] * 10, ROW[:40] * 10) for end in (400, 65_000, 4.29e9)),
        ROW % 66 * 1.0,  # a second short of 65.536
        ROW % 50 * 10 + 3 * (ROW >= 50),
        stamps("2025-10-27 02:59:30", ROW - 3600 * (ROW >= 30)),  # on a Monday
        stamps("2025-10-26 00:00:00", ROW % 60 * 60).dt.time(),  # a stopwatch
    ],
)
def test_a_reset_is_no_overflow(times):
    with pytest.raises(CeptronError, match=r"goes back at reading .* was reset") as caught:
        learn_inputs([recorded(times)], [])
    assert "sort" not in str(caught.value).lower()


def test_readings_out_of_order_may_be_sorted(rng):
    for order in (ROW[::-1], rng.permutation(N), np.r_[:9, 10, 9, 11:N]):
        with pytest.raises(CeptronError, match="out of order"):
            learn_inputs([recorded(order * 10)], [])


@pytest.mark.parametrize(("step", "marked"), [(50, True), (30, True), (20, False), (4, False)])
@pytest.mark.parametrize("windowing", [WINDOWS, Windowing()])
def test_another_rate_is_named_and_a_much_slower_one_marked(step, marked, windowing):
    times = np.arange(max(800 // step, 41)) * step
    found, [notice], streamed = read(recorded(times), learned(10, windowing))
    assert (np.isnan(found[:, -1]) == marked).all()
    for one in (notice, streamed[0]):
        assert f"'millis' advances by {step}, where the model has 10." in one.text
        assert ("marked as unusual" in one.text) == marked


def test_a_rate_that_changes_on_the_way_is_named():
    times = np.cumsum([10] * 40 + [50] * 25)
    conform_inputs([recorded(times)], learned(10, Windowing()), notices := [])
    [notice] = notices
    assert "advances by 50, where the model has 10" in notice.text


def test_minutes_and_seconds_are_a_clock():
    table = learn_inputs([recorded([f"01:{at // 10:02}.{at % 10}" for at in range(N)], "t")], [])
    assert table.schema.recordings.interval == pytest.approx(0.1)


def test_one_notice_for_many_training_recordings():
    X = [recorded(ROW * 10 + 9000 * (ROW >= 30))] * 30 + [recorded(ROW * 50)]
    table = learn_inputs(X, notices := [])
    rate, pause = (one.text for one in notices)
    assert "recording 31: 'millis' advances by 50, where the model has 10." in rate
    assert "about 9,000 in recording 1 after reading 30" in pause
    assert "27 more" in pause
    assert not np.isnan(cells(table)).any()
    again = conform_inputs(X, table.schema, [])  # the slow one is marked now, and still known
    assert np.isnan(cells(again)[-1, -1])
    keys = [keys_of(table.schema, cells(one), np.zeros(31), False) for one in (table, again)]
    assert (keys[0] == keys[1]).all()


@pytest.mark.parametrize("unevenness", ["jitter", "dropped", "coarse ticks", "random"])
def test_an_uneven_clock_is_no_alarm(unevenness, rng):
    def uneven():
        row = np.arange(120)
        times = {
            "jitter": 10 * row + rng.uniform(-4.5, 4.5, 120),
            "dropped": 10 * np.cumsum(1 + (rng.random(120) < 0.05) * rng.integers(1, 5, 120)),
            "coarse ticks": (23.4 * row + rng.uniform(0, 4, 120)) // 15.6 * 15.6,
            "random": rng.gamma(2, 5, 120).cumsum(),
        }
        return recorded(times[unevenness])

    schema = learn_inputs([uneven() for _ in range(20)], notices := []).schema
    table = conform_inputs([uneven() for _ in range(40)], schema, notices)
    assert not notices
    assert not np.isnan(cells(table)).any()


def test_no_window_crosses_a_pause():
    frame, schema = recorded(ROW * 10 + 60_003 * (ROW >= 30)), learned()
    found, [notice], [streamed] = read(frame, schema)
    assert found == pytest.approx(cells(conform_inputs([frame[:30], frame[30:]], schema, [])))
    assert "pauses for about 60,000 in recording 1 after reading 30" in notice.text
    assert "pauses for about 60,000 after reading 30" in streamed.text
    with pytest.raises(CeptronError, match="10 readings at most between pauses"):
        conform_inputs([frame[20:40]], schema, [])


def test_a_whole_recording_is_joined_across_a_pause_and_an_older_model_fills_it():
    frame, schema = recorded(ROW * 10 + 60_000 * (ROW >= 30)), learned(10, Windowing())
    assert read(frame, schema)[0] == pytest.approx(read(recorded(ROW * 10), schema)[0])
    older = replace(schema, recordings=replace(schema.recordings, usual_gap=0))
    filled = np.interp(np.arange(N + 31), ROW + 31 * (ROW >= 30), frame["a"])
    steady = pl.DataFrame({"millis": np.arange(N + 31) * 10, "a": filled})
    assert read(frame, older)[0] == pytest.approx(read(steady, older)[0], rel=1e-4, abs=1e-5)
