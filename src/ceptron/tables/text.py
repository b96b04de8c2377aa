"""What text cells say: blanks, numbers and dates."""

import polars as pl

# Among words, only spellings that nobody uses as a name: "none", "-" and "Na" can all be categories.
BLANK_WORDS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
BLANK_NUMBERS = [*{word.lower() for word in BLANK_WORDS}, "none", "nil", "missing", "nat", "n.a.", "-", "--", "–", "."]

_TIMES = ["%H:%M:%S%.f", "%H:%M"]
DATE_FORMATS = [
    "%Y-%m-%d",
    *(f"%Y-%m-%d{gap}{time}{zone}" for gap in " T" for time in _TIMES for zone in ("", "%#z")),
]


def tidy(text: pl.Series) -> pl.Series:
    """Without stray spaces, and with null for a blank."""
    text = text.str.strip_chars()
    return text.set(text.is_in(BLANK_WORDS).fill_null(False), None)


def without_blanks(text: pl.Series) -> pl.Series:
    """With null for everything that stands for a blank among numbers or dates."""
    return text.set(text.str.to_lowercase().is_in(BLANK_NUMBERS).fill_null(False), None)


def to_numbers(text: pl.Series) -> pl.Series:
    """Null wherever the text is no number. True and false are 1 and 0."""
    return text.str.to_lowercase().replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)


def to_dates(text: pl.Series, date_format: str) -> pl.Series:
    return text.str.to_datetime(date_format, time_unit="us", strict=False)


def date_format_of(text: pl.Series) -> str | None:
    """The format that reads most of these cells, if any reads most of them."""
    sample = text.drop_nulls().head(200)
    if not sample.len() or not sample.str.contains(r"\d").all():
        return None
    failures = {spelling: to_dates(sample, spelling).null_count() for spelling in DATE_FORMATS}
    best = min(failures, key=failures.__getitem__)
    return best if failures[best] < sample.len() / 2 else None


def spell(values: pl.Series) -> pl.Series:
    """Any column as text. 1.0 is spelled 1, as it was before a blank made its column floats."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return tidy(values.cast(pl.String))
