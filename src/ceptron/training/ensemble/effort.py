"""How much the default recipe spends. docs/accuracy.md has what each level gains."""

from dataclasses import dataclass

import numpy as np

from ceptron.training.settings import EffortName

FOLDS = 5  # that would hold out all of a small table between them
LEAST_SHARE = 0.01  # of the rows, that a fold holds out
LARGE_ROWS = 100_000  # beyond which a table gets fewer finals
ROWS_PER_NETWORK, LEAST_NETWORKS = 16, 4  # in the model, so that its size suits the table's


@dataclass(frozen=True)
class Effort:
    quick: bool  # only the cheapest kinds of member, and the lighter checks for unusual rows
    fold_rows: int  # the most that one fold holds out of a large table
    held_rows: int  # the folds go on until they have held out about so many, or all
    class_rows: int  # and until they have held out so many of each class
    trial_rows: int  # once so many are held out, the kinds that add little go no further
    finals: int  # networks on all the rows, shared among the kinds by their stacking weights

    def held_share(self, n_rows: int) -> float:
        return float(np.clip(self.fold_rows / n_rows, LEAST_SHARE, 1 / FOLDS))

    def final_count(self, n_rows: int, n_units: int) -> int:
        """The more rows, the less that networks differ and the more each costs.

        In the end those of the trial are enough, unless they left out more than a few rows.
        """
        wanted = round(self.finals * min(LARGE_ROWS / n_rows, 1))
        least = 2 if self.held_share(n_units) > 3 * LEAST_SHARE else 0
        return min(max(wanted, least), most_networks(n_rows))

    def fold_count(self, n_rows: int, rarest_share: float = 1.0) -> int:
        wanted = max(self.held_rows, self.class_rows / rarest_share)
        return folds_for(wanted, self.held_share(n_rows) * n_rows, FOLDS)


EFFORTS: dict[EffortName, Effort] = {
    "fast": Effort(True, fold_rows=1000, held_rows=150, class_rows=50, trial_rows=150, finals=2),
    "balanced": Effort(
        False, fold_rows=4000, held_rows=1000, class_rows=100, trial_rows=200, finals=7
    ),
}


def folds_for(wanted_rows: float, fold_rows: float, most: int) -> int:
    """A last fold is not worth training for a quarter of its rows."""
    return int(np.clip(np.ceil(wanted_rows / fold_rows - 0.25), 1, most))


def most_networks(n_rows: int) -> int:
    return max(n_rows // ROWS_PER_NETWORK, LEAST_NETWORKS)
