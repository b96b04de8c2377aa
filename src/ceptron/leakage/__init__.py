"""Leaks: what a held-out row can share with fitted rows, so that a score flatters."""

from dataclasses import replace

from ceptron.data.dataset import Dataset
from ceptron.leakage.duplicates import DUPLICATES
from ceptron.leakage.leak import Leak
from ceptron.leakage.replicates import REPLICATES
from ceptron.leakage.restated_target import RESTATED_TARGET
from ceptron.leakage.sample_numbers import SAMPLE_NUMBERS
from ceptron.leakage.serial_correlation import SERIAL_CORRELATION
from ceptron.leakage.specimens import SPECIMENS

# Each sees the rows as those before it left them.
LEAKS: list[Leak] = [
    SPECIMENS,
    SAMPLE_NUMBERS,
    DUPLICATES,
    REPLICATES,
    SERIAL_CORRELATION,
    RESTATED_TARGET,
]


def without_leaks(data: Dataset, split: bool = True, columns: bool = False) -> Dataset:
    """Prevent the leaks that can be found.

    With `split`, groups and times are sought, unless there are some. With `columns`, the inputs are
    judged too.
    """
    stated = data.all_times is not None or (data.all_groups is not None and not data.grouped_by)
    for leak in LEAKS:
        allowed = (split or not leak.of_split) and (columns or not leak.of_columns)
        if leak.of_split and stated:  # the user has settled it
            data = replace(data, checked=(*data.checked, leak.code))
        elif allowed and len(data.rows) >= leak.least_rows:
            data = replace(leak.prevent(data), checked=(*data.checked, leak.code))
    return replace(data, all_codes={})
