"""Laboratory values that join a simulated log by the nearest time."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ceptron import CeptronError
from ceptron.io.options import ReadOptions
from ceptron.io.read import read_file
from ceptron.workflow.job import Job
from ceptron.workflow.loading import training_rows
from ceptron.workflow.settings import READING, ROLES, TRAINING

START = datetime(2025, 2, 3, 22)
LOGGED = np.arange(0, 300, 5)  # minutes, past midnight
TAKEN = np.array([10, 42, 71, 118, 123, 199, 294])
ISO, GERMAN, AMERICAN = "%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"


def stamped(minutes, shift=0, **forms):
    """Columns of these minutes: in a format of dates, or as numbers times a factor."""
    moments = [START + timedelta(minutes=float(one + shift)) for one in minutes]
    return {
        name: [one.strftime(form) for one in moments] if isinstance(form, str) else minutes * form
        for name, form in (forms or {"time": ISO}).items()
    }


def log_of(minutes=LOGGED, **forms):
    return pl.DataFrame(stamped(minutes, **forms) | {"x": minutes + 0.5})


def lab_of(minutes=TAKEN, **forms):
    minutes = np.array(minutes)
    return pl.DataFrame(stamped(minutes, **forms) | {"y": minutes + 0.25})


@pytest.fixture
def joined(tmp_path):
    """Read two files, for the minutes of each reading with those of its sample, and the notices."""

    def read(first, second, **options):
        first.write_csv(tmp_path / "a.csv")
        second.write_csv(tmp_path / "b.csv")
        reading = read_file(tmp_path / "a.csv", ReadOptions(join=tmp_path / "b.csv", **options))
        pairs = reading.frame.select(pl.col("x") - 0.5, pl.col("y") - 0.25).drop_nulls().rows()
        return sorted(pairs), {one.code: one.text for one in reading.log.notices}

    return read


def nearest(logged=LOGGED, taken=TAKEN):
    return sorted((min(logged, key=lambda one: abs(one - own)), own) for own in taken)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"time": ISO}, {"Time": GERMAN}),
        ({"Zeit": GERMAN}, {"sampled": ISO}),
        ({"time": GERMAN}, {"time": GERMAN}),
        ({"time": AMERICAN}, {"time": ISO}),
        ({"time": "%H:%M:%S"}, {"time": "%H:%M"}),
        ({"stamp": ISO}, {"taken": "%H:%M"}),
        ({"time": "%H:%M"}, {"time": ISO}),
        ({"Date": "%d/%m/%Y", "Time": "%H:%M"}, {"Date": "%Y-%m-%d", "Time": "%H:%M"}),
        ({"stamp": ISO}, {"day": "%Y-%m-%d", "at": "%H:%M"}),
        ({"time": ISO + "+01:00"}, {"time": ISO}),
        ({"time": ISO + "Z"}, {"time": ISO + "+01:00", "shift": 60}),
        ({"TIMESTAMP": "%Y%m%d%H%M"}, {"time": ISO}),
        ({"timestamp": "%Y%m%d%H%M%S"}, {"timestamp": "%Y%m%d%H%M%S"}),
        ({"elapsed": 1}, {"elapsed": 1}),
        ({"t": 0.1}, {"t": 0.1}),
        ({"millis": 60_000}, {"time (min)": 1}),
    ],
    ids=str,
)
def test_each_sample_goes_to_the_nearest_reading(ours, theirs, joined):
    pairs, notices = joined(log_of(**ours), lab_of(TAKEN[[3, 0, 6, 1, 5, 2, 4]], **theirs))
    assert pairs == nearest()
    assert "in 7 rows. The times miss by up to" in notices["nearest times"]
    assert ("one zone" in notices) == ("+01:00" in str(ours))
    assert "unmatched keys" not in notices


def test_either_table_may_come_first_and_in_any_order(joined):
    assert joined(log_of().reverse(), lab_of())[0] == nearest()
    assert joined(lab_of(), log_of())[0] == nearest()


@pytest.mark.parametrize("ticks", [60, 60_000])
def test_a_log_may_count_from_1970(ticks, joined):
    since = (START - datetime(1970, 1, 1)) // timedelta(minutes=1)
    pairs, notices = joined(log_of().with_columns(time=(since + LOGGED) * ticks), lab_of())
    assert pairs == nearest()
    assert "UTC" in notices["one zone"]


def test_times_of_day_over_several_days(joined):
    logged, taken = np.arange(0, 4000, 20), np.arange(33, 4000, 400)
    assert joined(log_of(logged, time="%H:%M"), lab_of(taken, time="%H:%M"))[0] == nearest(
        logged, taken
    )
    with pytest.raises(CeptronError, match="only one of them has dates"):
        joined(log_of(logged), lab_of(taken, time="%H:%M"))


def test_a_sample_outside_the_log_or_in_a_pause_is_named(joined):
    logged = LOGGED[(LOGGED < 100) | (LOGGED > 160)]
    pairs, notices = joined(log_of(logged), lab_of([-60, *TAKEN, 400]))
    assert pairs == nearest(logged, [10, 42, 71, 199, 294])
    assert "4 rows" in notices["unmatched keys"]
    assert "than 5 min: '2025-02-03 21:00:00', '2025-02-03 23:58:00'" in notices["unmatched keys"]
    with pytest.raises(CeptronError, match=r"No time of .* is near"):
        joined(log_of(), lab_of(TAKEN + 1440))


@pytest.mark.parametrize(
    ("within", "taken"),
    [(0, [10]), ("0", [10]), ("90 s", [10, 71, 199, 294]), (timedelta(hours=2), [*TAKEN, 400])],
)
def test_within_sets_the_limit(within, taken, joined):
    lab = lab_of([*TAKEN[:-1], 294, 400])
    expected = [pair for pair in nearest(taken=taken) if pair != (295, 400)]  # 294 is nearer
    assert joined(log_of(), lab, within=within)[0] == expected


def test_within_is_never_ignored(joined):
    for within in ("soon", "-1min", "5 parsecs", 5):
        with pytest.raises(CeptronError, match="within"):
            joined(log_of(), lab_of(), within=within)
    with pytest.raises(CeptronError, match="needs a time"):
        joined(log_of(sample=1), lab_of(sample=1), within="5min")
    assert joined(log_of(depth=1), lab_of(depth=1), on="depth", within=2)[0] == nearest()


def test_two_samples_for_one_reading(joined):
    lab = lab_of([12, 9, 42, 42, 71, 72]).with_columns(
        y=pl.Series([12, 9, 41, 44, None, 72]) + 0.25
    )
    pairs, notices = joined(log_of(), lab)
    assert pairs == [(10, 9), (40, 42.5), (70, 72)]
    assert "6 rows" in notices["shared reading"]
    long = pl.concat(lab_of().with_columns(analyte=pl.lit(one)) for one in ("fat", "ash"))
    with pytest.raises(CeptronError, match="'analyte' tells apart"):
        joined(log_of(), long)


@pytest.mark.parametrize(("key", "levels"), [("unit", "AB"), ("line", "AB"), ("unit", (1, 2))])
def test_a_log_of_several_units(key, levels, joined):
    def both(frame, name, value):
        return pl.concat(
            frame.select(pl.lit(one).alias(name), pl.exclude(value), pl.col(value) + 1000 * n)
            for n, one in enumerate(levels)
        )

    pairs, _ = joined(both(log_of(), "unit", "x").sort("time"), both(lab_of(), key, "y"))
    assert pairs == [(x + more, y + more) for more in (0, 1000) for x, y in nearest()]


def test_plain_keys_are_matched_exactly(joined):
    days = np.array([0, 1, 2, 5, 6]) * 1440
    for logged in (days, days.repeat(4)):
        lab = lab_of(np.array([0, 2, 3, 5]) * 1440, date="%Y-%m-%d")
        pairs, notices = joined(log_of(logged, date="%Y-%m-%d"), lab)
        assert pairs == [(one, one) for one in logged if one // 1440 in (0, 2, 5)]
        assert set(notices) == {"unmatched rows", "unmatched keys"}
    assert joined(log_of(sample=1), lab_of(sample=1))[0] == [(10, 10)]
    assert joined(log_of(T=1), lab_of(T=1))[0] == [(10, 10)]
    named = [frame.with_row_index("id") for frame in (log_of(TAKEN, seen=ISO), lab_of(TAKEN[::-1]))]
    assert joined(*named)[0] == list(zip(TAKEN, TAKEN[::-1], strict=True))
    first, second = (one.with_columns(pl.format("S{}", "id").alias("id")) for one in named)
    with pytest.raises(CeptronError, match="no column in common"):
        joined(first, second.rename({"id": "sample"}))


def trained(log, lab, **settings):
    job = Job("train", READING | ROLES | TRAINING, settings | {"join": lab}, data=log)
    return training_rows(job)[0]


@pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")
def test_later_rows_are_held_out_and_the_time_is_no_input(rng):
    for forms in ({"time": "%H:%M"}, {"Date": "%Y-%m-%d", "Time": "%H:%M"}, {"elapsed": 1}):
        log = log_of(**forms).with_columns(x=rng.normal(size=60))
        lab = lab_of(**forms).select(pl.lit(1.5).alias("ash"), pl.all())
        rows = trained(log, lab)
        assert rows.roles.inputs == ["x"]
        assert rows.dataset.groups is None
        assert (np.diff(rows.dataset.times) > 0).all()
    rows = trained(log, lab, split="random")
    assert (rows.roles.inputs, rows.dataset.times) == (["x"], None)
    assert trained(log, lab, keep="elapsed").roles.inputs == ["elapsed", "x"]


@pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")
@pytest.mark.parametrize(
    ("key", "form", "apart", "grouped", "timed"),
    [("batch", 1, 0, True, False), ("id", ISO, 400, True, True), ("unit", ISO, 0, False, True)],
)
def test_batches_are_held_out_whole_and_units_are_inputs(key, form, apart, grouped, timed, rng):
    log, lab = (
        pl.concat(
            make(minutes + n * apart, time=form).select(pl.lit(f"k{n}").alias(key), pl.all())
            for n in range(3)
        )
        for make, minutes in ((log_of, LOGGED), (lab_of, TAKEN))
    )
    rows = trained(log.with_columns(x=rng.normal(size=180)), lab)
    assert len(rows.dataset.rows) == 21
    assert (rows.dataset.groups is not None, rows.dataset.times is not None) == (grouped, timed)
    assert rows.roles.inputs == (["x"] if grouped else [key, "x"])
