"""The choice of cases, against a listing of every possible case."""

from itertools import combinations, product

import pytest
from factors import EXCLUDED, FACTORS
from pairwise import pair, pairwise

TOY = {"a": "123", "b": "123", "c": "12", "d": "1234"}


def pairs_of(cases):
    return {frozenset(two) for case in cases for two in combinations(case.items(), 2)}


@pytest.mark.parametrize(
    ("factors", "excluded"),
    [(TOY, []), (TOY, [pair(a="1", c="1"), pair(b="2", d="4")]), (FACTORS, EXCLUDED)],
)
def test_every_allowed_pair_is_covered_and_no_other(factors, excluded):
    every_pair = {
        pair(**{first: one, second: other})
        for first, second in combinations(factors, 2)
        for one, other in product(factors[first], factors[second])
    }
    assert every_pair >= set(excluded)
    cases = pairwise(factors, excluded)
    assert all(list(case) == list(factors) for case in cases)
    assert pairs_of(cases) == every_pair - set(excluded)

    # The two largest factors alone need this many cases.
    *_, second_largest, largest = sorted(map(len, factors.values()))
    assert len(cases) <= 1.5 * largest * second_largest


def test_the_seed_alone_decides_the_cases():
    assert pairwise(TOY, seed=1) == pairwise(TOY, seed=1) != pairwise(TOY, seed=2)


def test_a_pair_that_no_allowed_case_can_hold_is_an_error():
    with pytest.raises(ValueError, match="'a': '1', 'b': '1'"):
        pairwise(TOY, [pair(a="1", c="1"), pair(b="1", c="2")])
