"""Leaks: what a held-out row can share with fitted rows, so that a score flatters."""

from ceptron.data.dataset import Dataset
from ceptron.data.table import Table
from ceptron.leakage.duplicates import Duplicates
from ceptron.leakage.leak import Leak, Validation
from ceptron.leakage.replicates import Replicates
from ceptron.leakage.serial_correlation import SerialCorrelation

LEAKS: list[type[Leak]] = [Duplicates, SerialCorrelation, Replicates]


def without_leaks(data: Dataset, table: Table | None = None) -> Dataset:
    """Mark the rows that a split must keep together. `table` has the inputs, if `data` does not."""
    for leak in LEAKS:
        data = leak.prevent(data, table or data.table)
    return data


def suspected_leaks(validation: Validation) -> list[Leak]:
    """Find the leaks that may have flattered a validation."""
    return [found for leak in LEAKS if (found := leak.suspect(validation))]
