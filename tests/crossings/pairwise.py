"""Chooses few cases in which every two levels of different factors still meet.

Most faults between features need only two of them. The method is the greedy one of Cohen, Dalal,
Fredman and Patton, "The AETG system" (1997).
"""

import random
from collections.abc import Collection, Mapping
from itertools import combinations

Choice = tuple[str, str]  # a factor and one of its levels
Pair = frozenset[Choice]
Case = dict[str, str]  # the level of each factor

CANDIDATES = 8  # for each case; the one that covers the most new pairs is kept


def pair(**levels: str) -> Pair:
    return frozenset(levels.items())


def pairwise(
    factors: Mapping[str, Collection[str]], excluded: Collection[Pair] = (), seed: int = 0
) -> list[Case]:
    """Cases that hold every pair of levels but the `excluded` ones, and none of those."""
    rng = random.Random(seed)
    choices = [(factor, level) for factor, levels in factors.items() for level in levels]
    pairs = [frozenset((a, b)) for a, b in combinations(choices, 2) if a[0] != b[0]]
    uncovered = set(pairs) - set(excluded)

    def complete(case: Case) -> Case | None:
        """Fill in the other factors, best level first, and back up from a dead end."""
        open_factors = [factor for factor in factors if factor not in case]
        if not open_factors:
            return case
        factor = rng.choice(open_factors)
        options = [case | {factor: level} for level in factors[factor]]
        options = [option for option in options if _pairs_in(option).isdisjoint(excluded)]
        rng.shuffle(options)
        options.sort(key=new_pairs, reverse=True)
        return next(filter(None, map(complete, options)), None)

    def new_pairs(case: Case) -> int:
        return len(_pairs_in(case) & uncovered)

    cases = []
    for wanted in pairs:
        if wanted not in uncovered:
            continue
        start = dict(sorted(wanted))
        candidates = [complete(start) for _ in range(CANDIDATES)]
        if candidates[0] is None:
            raise ValueError(f"No allowed case holds {start}. Exclude that pair too.")
        best = max(candidates, key=new_pairs)
        uncovered -= _pairs_in(best)
        cases.append({factor: best[factor] for factor in factors})
    return cases


def _pairs_in(case: Case) -> set[Pair]:
    return {frozenset(two) for two in combinations(case.items(), 2)}
