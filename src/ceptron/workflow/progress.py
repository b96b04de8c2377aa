"""Telling the caller how far a job has come."""

from collections.abc import Callable
from typing import TypeAlias

from ceptron.base.checks import refuse
from ceptron.training.callbacks import Observer
from ceptron.training.progress import Shares

# A function of the share that is done. The front ends pass an observer, which hears more.
Progress: TypeAlias = Callable[[float], object] | Observer | None


def observer_of(progress: Progress) -> Observer:
    if progress is None or isinstance(progress, Observer):
        return progress or Observer()
    if not callable(progress):
        refuse("progress", progress, "a function of the share that is done")
    return Shares(progress)
