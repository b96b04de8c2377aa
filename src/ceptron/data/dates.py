"""Dates and times of day in their usual spellings, which may vary within one column."""

import polars as pl

from ceptron.base.errors import CeptronError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = "(?:" + "|".join(_MONTHS) + ")[a-z]*"
_CLOCK = (
    r"(?P<hour>\d{1,2})[:.](?P<minute>\d{2})(?:[:.](?P<second>\d{2}(?:[.,]\d+)?))?\s*(?P<half>[ap]m)?"
    r"\s*(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d{2}):?(?P<zone_minute>\d{2})?)?"
)
_DAY = (
    rf"(?P<a>\d{{1,4}}|{_NAME})(?:st|nd|rd|th)?[-/. ]+"
    rf"(?P<b>\d{{1,2}}|{_NAME})(?:st|nd|rd|th)?[-/., ]+(?P<c>\d{{1,4}})"
)
DATE = rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_DAY}(?:(?:t|,? +){_CLOCK})?$"
TIME = rf"^{_CLOCK}$"


def _seconds() -> pl.Expr:
    """Since midnight in UTC; null for an impossible time."""
    hour, minute, zone_hour, zone_minute = (
        pl.col(n).cast(pl.Int64).fill_null(0)
        for n in ("hour", "minute", "zone_hour", "zone_minute")
    )
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    hour = (
        pl.when(pl.col("half").is_null())
        .then(hour)
        .otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    )
    zone = (60 * zone_hour + zone_minute) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return pl.when((hour <= 24) & (minute < 60) & (second < 61)).then(
        3600 * hour + 60 * (minute - zone) + second
    )


def to_dates(text: pl.Series, order: str) -> pl.Series:
    """Null wherever the text is no date.

    `order` is "dmy" or "mdy" for dates that do not show it, or "time".
    """
    parts = (
        text.str.to_lowercase()
        .str.extract_groups(TIME if order == "time" else DATE)
        .struct.unnest()
    )
    if order == "time":
        timed = pl.col("hour").is_not_null() & (
            text.str.contains(":") | pl.col("second").is_not_null()
        )  # 1.25 is none
        return parts.select(
            pl.when(timed).then(_seconds() % 86_400 * 1e9).round().cast(pl.Int64).cast(pl.Time)
        ).to_series()
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_first = a.str.contains(r"^\d{4}$")
    month_first = a.str.contains("[a-z]") | (~b.str.contains("[a-z]") & (order == "mdy"))
    year = pl.when(year_first).then(a).when(c.str.len_chars() == 4).then(c)
    year = year.when(c.str.len_chars() == 2).then(
        pl.when(c < "69").then(pl.lit("20")).otherwise(pl.lit("19")) + c
    )
    month = pl.when(year_first | ~month_first).then(b).otherwise(a)
    month = month.str.slice(0, 3).replace(
        {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    )
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    midnight = pl.concat_str(year, month, day, separator="-").str.to_datetime(
        "%Y-%m-%d", time_unit="us", strict=False
    )
    return parts.select(
        midnight + pl.duration(microseconds=(_seconds() * 1e6).round().cast(pl.Int64))
    ).to_series()


def date_order(text: pl.Series) -> str | None:
    """How to read a column of dates: "dmy", "mdy", "time", "any" or "ambiguous"; or None if it
    holds none.
    """
    sample = text.drop_nulls().head(50).str.to_lowercase()
    if (
        not sample.len()
        or (sample.str.contains(DATE) | sample.str.contains(TIME)).sum() <= sample.len() / 2
    ):
        return None
    distinct = text.drop_nulls().unique()
    readings = {order: to_dates(distinct, order) for order in ("dmy", "mdy", "time")}
    best = max(readings, key=lambda order: readings[order].count())
    if readings[best].count() <= distinct.len() / 2:
        return None
    if best == "dmy" and readings["mdy"].count() == readings["dmy"].count():
        return "any" if readings["mdy"].equals(readings["dmy"]) else "ambiguous"
    return best


def ambiguity(name: str, text: pl.Series) -> CeptronError:
    return CeptronError(
        f"The dates in column {name!r}, such as {text.drop_nulls()[0]!r}, could be day first or "
        "month first. Say which with --dates dmy or --dates mdy (in Python, "
        "read_table(dates=...)), or leave the column out."
    )
