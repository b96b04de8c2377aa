"""Cross-fitting: fitting without each fold in turn, and predicting the rows that it holds out.

The ensemble, a named solver's calibration, `adapt` and `selection` all go through this file. Each
brings its own learner, and its own way to run the fits.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ceptron.evaluation.splits import Split

Kept = TypeVar("Kept")


class FoldFit(NamedTuple, Generic[Kept]):
    """What a learner gives for one fold."""

    kept: Kept  # the model, or as much of it as is needed later
    held_outputs: np.ndarray  # held-out rows x logits or estimates


# From a fold's number and its rows. It gives None if the fit failed, or there was no time for it.
Learner: TypeAlias = Callable[[int, Split], FoldFit[Kept] | None]
Runner: TypeAlias = Callable[[Sequence[Callable[[], Any]]], list[Any]]


@dataclass(eq=False)
class CrossFit(Generic[Kept]):
    """A learner, with its fits on the folds so far."""

    learner: Learner[Kept]
    folds: Sequence[Split]
    fits: dict[int, FoldFit[Kept]] = field(default_factory=dict)  # by the fold's number

    @property
    def kept(self) -> list[Kept]:
        """What was kept of each fit."""
        return [fit.kept for fit in self.fits.values()]

    @property
    def held_rows(self) -> np.ndarray:
        """The held-out rows of one fit after another."""
        return np.concatenate([self.folds[k].held for k in self.fits])

    @property
    def held_outputs(self) -> np.ndarray:
        """The outputs for `held_rows`."""
        return np.concatenate([fit.held_outputs for fit in self.fits.values()])


def in_turn(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run one job after another, which leaves all the threads to each."""
    return [job() for job in jobs]


def cross_fit(
    learners: Iterable[Learner[Kept]], folds: Sequence[Split], run: Runner = in_turn
) -> list[CrossFit[Kept]]:
    """Fit every learner on every fold."""
    results = [CrossFit(learner, folds) for learner in learners]
    extend([(one, k) for one in results for k in range(len(folds))], run)
    return results


def extend(grid: Sequence[tuple[CrossFit[Kept], int]], run: Runner) -> None:
    """Give each of these learners a fit on the fold whose number stands beside it."""
    fits = run([partial(one.learner, k, one.folds[k]) for one, k in grid])
    for (one, k), fit in zip(grid, fits, strict=True):
        if fit is not None:
            one.fits[k] = fit


def shared_folds(results: Sequence[CrossFit[Kept]]) -> list[int]:
    """List the folds on which every one of these learners has a fit."""
    return [k for k in sorted(results[0].fits) if all(k in one.fits for one in results)]


def out_of_fold(results: Sequence[CrossFit[Kept]]) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows that all have held out, in order, and learners x rows x their mean outputs."""
    first = results[0]
    held = {k: first.folds[k].held for k in shared_folds(results)}
    rows, repeats = np.unique(np.concatenate(list(held.values())), return_counts=True)
    sums = np.zeros((len(results), len(rows), first.fits[min(held)].held_outputs.shape[1]))
    for k, own in held.items():
        sums[:, np.searchsorted(rows, own)] += [one.fits[k].held_outputs for one in results]
    return rows, sums / repeats[:, None]
