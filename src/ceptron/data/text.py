"""What text cells say: blanks, plain numbers and codes."""

import polars as pl

from ceptron.data.forks import fork_safe

# Among words, only spellings that nobody uses as a name: "none", "-" and "Na" can all be
# categories.
BLANK_WORDS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
BLANK_NUMBERS = [
    *{word.lower() for word in BLANK_WORDS},
    "none",
    "nil",
    "missing",
    "nat",
    "n.a.",
    "-",
    "--",
    "–",
    "—",
    ".",
    "#div/0!",
    "#value!",
    "#num!",
]


def tidy(text: pl.Series) -> pl.Series:
    """Without stray spaces, and with null for a blank."""
    text = text.str.strip_chars().str.normalize("NFC")  # macOS may spell é as two characters
    return text.set(text.is_in(BLANK_WORDS).fill_null(False), None)


def without_blanks(text: pl.Series) -> pl.Series:
    """With null for everything that stands for a blank among numbers or dates."""
    return text.set(text.str.to_lowercase().is_in(BLANK_NUMBERS).fill_null(False), None)


def to_numbers(text: pl.Series) -> pl.Series:
    """Null wherever the text is no number. True and false are 1 and 0."""
    return (
        text.str.to_lowercase().replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    )


def are_codes(text: pl.Series) -> bool:
    """Digits with a leading zero, such as 007, name something and do not count it."""
    return bool(text.str.contains(r"^0\d+$").any() and text.str.contains(r"^\w+$").all())


@fork_safe
def spell(values: pl.Series) -> pl.Series:
    """Any column as text. 1.0 is spelled 1, as it was before a blank made its column floats."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return tidy(values.cast(pl.String))
