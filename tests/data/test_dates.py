"""Dates written by the standard library must read back."""

from datetime import UTC, datetime, time, timedelta, timezone

import numpy as np
import pytest

from ceptron.data.dates import Dates


def read(words):
    dates = Dates(words)
    return dates.order, dates.column(dates.order, np.arange(len(words))).to_list()


@pytest.fixture
def moments(rng):
    return [datetime(1969, 1, 2) + timedelta(minutes=int(m)) for m in rng.integers(0, 5e7, 300)]


@pytest.mark.parametrize(
    ("spelling", "order"),
    [
        ("%Y-%m-%d %H:%M", "any"),
        ("%Y-%m-%dT%H:%M:%S.%fZ", "any"),
        ("%Y/%m/%d %H:%M:%S UTC", "any"),
        ("%d.%m.%y %H.%M", "dmy"),
        ("%m/%d/%Y %I:%M %p", "mdy"),
        ("%A, %d %B %Y %H:%M", "any"),
        ("%b %d, %Y %H:%M", "any"),
    ],
)
def test_each_spelling_reads_back(moments, spelling, order):
    assert read([moment.strftime(spelling) for moment in moments]) == (order, moments)


@pytest.mark.parametrize("hours", [-9.5, 0, 2])
def test_a_zone_is_taken_off(moments, hours):
    zone = timezone(timedelta(hours=hours))
    words = [moment.replace(tzinfo=UTC).astimezone(zone).isoformat() for moment in moments]
    assert read(words) == ("any", moments)


@pytest.mark.parametrize(
    ("words", "order", "expected"),
    [
        (
            ["2024-02-28", "2024-02-29", "2023-02-29"],
            "any",
            [datetime(2024, 2, 28), datetime(2024, 2, 29), None],
        ),
        (["2024-02-28 24:00", "3 Mar 2024"], "any", [datetime(2024, 2, 29), datetime(2024, 3, 3)]),
        (["18.00.00", "18.01.02", "1.25"], "time", [time(18), time(18, 1, 2), None]),
        (["12:05 am", "7:00:01,5", "25:00"], "time", [time(0, 5), time(7, 0, 1, 500_000), None]),
        (["03/04/2004"], "ambiguous", [datetime(2004, 4, 3)]),
        (["1.25", "2.50"], None, [None, None]),
    ],
)
def test_edges(words, order, expected):
    assert read(words) == (order, expected)
