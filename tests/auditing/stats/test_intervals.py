import math
import random

import pytest
from hypothesis import given, strategies as st

from thoughtdag.analysis.stats.intervals import SHARE, Mean


def mean_of(values):
    mean = Mean()
    for value in values:
        mean.add([value])
    return mean


@pytest.mark.parametrize(
    ("right", "of", "ends"), [(0, 10, (0, 0.3085)), (10, 10, (0.6915, 1)), (3, 20, (0.0321, 0.3789))]
)
def test_a_share_has_clopper_and_pearsons_interval(right, of, ends):
    found = mean_of([1] * right + [0] * (of - right)).estimate(SHARE)
    assert (found.low, found.high) == pytest.approx(ends, abs=1e-4)


def test_one_more_right_answer_never_lowers_an_end():
    found = [mean_of([1] * right + [0] * (12 - right)).estimate(SHARE) for right in range(13)]
    assert [each.low for each in found] == sorted(each.low for each in found)
    assert [each.high for each in found] == sorted(each.high for each in found)


@pytest.mark.parametrize(("b", "c"), [(0, 0), (0, 5), (0, 10), (3, 3), (22, 35), (900, 1000)])
def test_p_is_mcnemars(b, c):
    exact = min(1, 2 * sum(math.comb(b + c, i) for i in range(min(b, c) + 1)) / 2 ** (b + c))
    assert mean_of([-1] * b + [1] * c + [0] * 7).tested(1).p == pytest.approx(exact, rel=1e-4)


@given(
    st.lists(st.sampled_from([-1, -0.5, 0, 0.1, 1 / 3, 1, 1, 1]), min_size=1, max_size=40), st.sampled_from([1, 3, 66])
)
def test_the_interval_leaves_out_zero_exactly_when_p_is_small(differences, comparisons):
    found = mean_of(differences).tested(1, comparisons)
    assert found.low <= found.difference <= found.high
    assert (found.low > 0 or found.high < 0) == (found.p < 0.05)


def test_the_ends_are_those_that_drawing_the_weights_gives():
    values, choose = [0, 0.25, 0.25, 0.5, 1, 1, 0.75, 0.5], random.Random(0)

    def weighted_mean():
        weights = [choose.expovariate(1) for _ in range(len(values) + 1)]
        return sum(weight * value for weight, value in zip(weights, [*values, 0], strict=True)) / sum(weights)

    drawn = sorted(weighted_mean() for _ in range(20_000))
    assert mean_of(values).estimate(SHARE).low == pytest.approx(drawn[500], abs=0.005)


def test_with_many_problems_it_is_as_wide_as_theory_says():
    found = mean_of(random.Random(each).random() for each in range(1200)).estimate(SHARE)
    assert found.high - found.low == pytest.approx(2 * 1.96 / (12 * 1200) ** 0.5, rel=0.05)


def test_problems_that_always_agree_count_once_for_their_cluster():
    grades, clustered = [1, 0, 1, 1, 0, 1], Mean()
    for grade in grades:
        clustered.add([grade] * 5)
    found, alone = clustered.estimate(SHARE), mean_of(grades).estimate(SHARE)
    assert (found.low, found.high) == pytest.approx((alone.low, alone.high))
