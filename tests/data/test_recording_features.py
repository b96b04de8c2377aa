"""The features and the sampling of recordings, against their plain definitions."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from scipy.stats import skew

from ceptron.data.inputs import conform_inputs, learn_inputs
from ceptron.data.recordings import tables
from ceptron.data.recordings.features import FEATURES
from ceptron.data.recordings.given import Windowing
from ceptron.data.recordings.running import FIRST, LEVEL, Change
from ceptron.data.recordings.sampling import Sampler
from ceptron.data.recordings.streaming import StreamingFeatures
from ceptron.data.recordings.summary import FeatureSet
from ceptron.data.schema import RecordingSchema, Schema


def walk(rng, length, sensors=3):
    """Whole numbers, which float32 holds exactly."""
    return 500.0 + rng.integers(-9, 12, (length, sensors)).cumsum(axis=0)


def plain_features(x, n_baseline):
    n, baseline, floor = len(x), x[:n_baseline].mean(axis=0), 0.02 * np.ptp(x, axis=0)
    parts = x.repeat(8, axis=0).reshape(8, n, -1).mean(axis=1)
    peak, size = parts.max(axis=0) + parts.min(axis=0) - 2 * baseline, abs(baseline) + floor
    steps = np.diff(x, axis=0, prepend=x[:1])
    travel = abs(steps).sum(axis=0)
    features = {
        "baseline": baseline,
        "mean": x.mean(axis=0),
        "deviation": x.std(axis=0),
        "least": x.min(axis=0),
        "greatest": x.max(axis=0),
        "change": x.mean(axis=0) - baseline,
        "peak change": peak,
        "relative change": (x.mean(axis=0) - baseline) / size,
        "relative peak change": peak / size,
        "skewness": skew(x),
        "roughness": travel / n / x.std(axis=0),
        "jitter": abs(np.diff(steps, axis=0)).sum(axis=0) / travel,
        "time of change": np.arange(n) / n @ abs(steps) / travel,
        "share of the level": x.mean(axis=0) / np.linalg.norm([x.mean(axis=0), floor]),
        "share of the change": peak / np.linalg.norm([peak, floor]),
        "share of the relative change": peak / size / np.linalg.norm([peak / size, floor / size]),
    }
    for k, part in enumerate(parts, 1):
        features[f"mean of part {k}"] = part
        features[f"shape of part {k}"] = (part - x.mean(axis=0)) / x.std(axis=0)
    for how, share in (("", 1), (", smoothed", 0.25), (", slow", 0.05)):
        average = lfilter([share], [1, share - 1], steps, axis=0)
        features[f"mean step{how}"] = abs(average).mean(axis=0)
        features[f"steepest rise{how}"] = average.max(axis=0)
        features[f"steepest fall{how}"] = average.min(axis=0)
    assert set(features) == set(FEATURES.names)
    return np.concatenate([features[name] for name in FEATURES.names])


def cells_of(table):
    return table.cells(slice(None))


def features_of(table):
    """Without the trace and the flag."""
    return cells_of(table)[:, table.schema.positions("number")[:-1]]


@pytest.mark.parametrize("length", [3, 11, 15, 16, 64, 1024])
def test_each_feature_follows_its_definition(length, rng):
    """At these lengths the running sums fall on the parts' edges, and so are exact."""
    x = walk(rng, length)
    [row] = features_of(learn_inputs([x], []))
    assert row == pytest.approx(plain_features(x, max(1, length // 20)), rel=1e-8, abs=1e-9)


@pytest.mark.parametrize("length", [17, 100, 777])
def test_at_other_lengths_the_parts_of_a_smooth_response_are_close(length):
    x = 100 + 100 * np.sin(np.linspace(0, [2, 3], length))
    [row] = features_of(learn_inputs([x], []))
    parts = np.char.startswith(FEATURES.names, "mean of part").repeat(2)
    assert row[parts] == pytest.approx(plain_features(x, 1)[parts], abs=4)  # of a range of 100


def test_the_patterns_do_not_depend_on_the_strength(rng):
    response = walk(rng, 40) - 500
    response[:2] = 0
    rows = features_of(learn_inputs([200 + response, 200 + 4 * response], []))
    pattern = np.equal(FEATURES.names, "share of the change").repeat(3)
    assert rows[0, pattern] == pytest.approx(rows[1, pattern])
    assert np.linalg.norm(rows[0, pattern]) == pytest.approx(1, abs=0.01)


def test_windows_are_the_features_of_slices(rng):
    x = walk(rng, 50)
    table = learn_inputs([x], [], Windowing(16, 7))
    assert table.origins.ends.tolist() == [15, 22, 29, 36, 43]
    expected = [plain_features(x[end - 15 : end + 1], 1) for end in table.origins.ends]
    assert features_of(table) == pytest.approx(np.array(expected))


def test_recordings_that_are_computed_together_keep_their_own_rows(rng, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 100)  # two of the shorter ones at a time
    X = [walk(rng, length) for length in (16, 32, 16, 16, 11, 32)]
    expected = [plain_features(x, 1) for x in X]
    assert features_of(learn_inputs(X, [])) == pytest.approx(np.array(expected))


def test_a_feature_cannot_be_made_of_a_signal():
    with pytest.raises(TypeError, match="a feature of statistics"):
        FeatureSet({"wrong": {"step": FIRST + Change(LEVEL)}})


def test_an_idle_sensor_gives_finite_features_and_a_dead_one_blanks(rng):
    x = np.column_stack([walk(rng, 30, 1), np.zeros(30), np.full(30, np.nan)])
    notices = []
    by_sensor = cells_of(learn_inputs([x], notices))[0, :-1].reshape(-1, 3).T
    assert np.isfinite(by_sensor[:2]).all()
    assert np.isnan(by_sensor[2]).all()
    assert "no value at all for 'x2'" in notices[-1].text


def test_sampling_interpolates_to_a_steady_rate(rng):
    times, x = rng.uniform(0.2, 3, 200).cumsum(), walk(rng, 200, 1)
    schema = RecordingSchema(Schema.numbered(1), interval=1.5, precise=True)
    samples, sources, _ = Sampler(schema).add(x, np.diff(times, prepend=times[0]))
    ticks = times[0] + 1.5 * np.arange(len(samples))
    assert ticks[-1] - 0.02 <= times[-1] < ticks[-1] + 1.5
    on_time = times[sources] >= ticks  # the others came a moment early, and count as they are
    assert on_time.mean() > 0.95
    assert samples[on_time, 0] == pytest.approx(np.interp(ticks, times, x[:, 0])[on_time])


def test_a_recording_at_another_rate_has_the_same_features():
    def recorded(interval):
        time = np.arange(0, 60.01, interval)
        return pl.DataFrame({"time": time, "a": 5 + np.sin(time / 9), "b": np.sqrt(time + 1)})

    table = learn_inputs([recorded(0.5)], [])
    faster = conform_inputs([recorded(0.125)], table.schema, [])
    assert cells_of(faster) == pytest.approx(cells_of(table), rel=1e-5)


@pytest.mark.parametrize("windowing", [(None, None), (12, 1), (12, 5), (12, 12), (12, 30)])
@pytest.mark.parametrize("clocked", [False, True])
def test_a_recording_in_pieces_gives_the_rows_of_the_whole(windowing, clocked, rng):
    x, times = walk(rng, 150), rng.uniform(0.3, 2.5, 150).cumsum()
    x[rng.random(x.shape) < 0.1] = np.nan
    x[:4, 1] = np.nan
    frame = pl.DataFrame(x).with_columns(**{"time": times} if clocked else {})
    table = learn_inputs([frame], [], Windowing(*windowing))
    stream, rows, ends = StreamingFeatures(table.schema.recordings), [], []
    for piece in np.split(np.arange(150), np.unique(rng.integers(1, 150, 40))):
        for due in stream.add(x[piece], times[piece] if clocked else None, []):
            rows += list(due.rows)
            ends += list(piece[due.sources])
    if windowing[0]:
        assert ends == table.origins.ends.tolist()
    assert np.array(rows[-table.n_rows :]) == pytest.approx(cells_of(table), rel=1e-6, abs=1e-6)


def test_a_stream_that_never_ends_starts_other_recordings(rng):
    x, notices = walk(rng, 80), []
    table = learn_inputs([x[60:]], [])
    [due] = StreamingFeatures(table.schema.recordings).add(x, None, notices)
    assert due.rows[-1] == pytest.approx(cells_of(table)[0])
    assert due.sources.tolist() == [*range(11, 60), *range(71, 80)]
    assert "window" in notices[0].remedy.settings


def test_a_clock_that_goes_back_starts_another_recording_but_midnight_does_not(rng):
    x, times = walk(rng, 40), np.arange(40.0)
    schema = learn_inputs([pl.DataFrame(x).with_columns(time=times)], [], Windowing(16, 16)).schema
    own = schema.recordings
    dues = StreamingFeatures(own).add(x, times % 20, [])
    assert [due.sources.tolist() for due in dues] == [[15], [35]]
    of_day = replace(own, clock=replace(own.clock, kind="date", date_order="time"))
    [due] = StreamingFeatures(of_day).add(x, (times - 20) % 86400, [])
    assert due.sources.tolist() == [15, 31]
