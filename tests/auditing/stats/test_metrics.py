import itertools
import random
from statistics import fmean

import pytest
from hypothesis import given, strategies as st

from thoughtdag.auditing.stats.metrics import Metrics, bootstrap


def scores(rows, seed=0):
    metrics = Metrics()
    for row in rows:
        metrics.add(*row)
    return metrics.scores(seed)


def test_means_are_within_each_problem_first():
    found = scores([("a", True, 1.0), ("a", True, 0.5), ("a", False, 1.0), ("a", True, 1.0, True), ("b", True, 1.0)])
    assert (found.traces, found.problems, found.malformed) == (5, 2, 1)
    assert (found.pass_at_1.value, found.prr.value, found.auc.value) == (0.75, 0.625, 0.6875)
    assert found.curve == [(0, 0.75), (0.5, 0.75), (1, 0.625)]


def test_what_cannot_be_computed_is_none():
    assert scores([]).pass_at_1 is None
    assert scores([("a", None, 1.0), (None, None, None, True)]).pass_at_1 is None
    plain = scores([("a", True, None), ("b", None, None)])
    assert (plain.pass_at_1.value, plain.prr, plain.auc, plain.curve) == (1, None, None, [])


def test_an_unreadable_record_counts_as_incorrect():
    found = scores([("a", True, 1.0), (None, None, None, True), ("ungraded", None, 1.0, True)])
    assert (found.pass_at_1.value, found.prr.value, found.problems) == (0.5, 0.5, 3)


def test_pass_at_k_is_the_mean_over_all_draws():
    samples = [True, False, False, False, True]
    for k, estimate in scores([("a", each, None) for each in samples]).pass_at_k.items():
        assert estimate.value == pytest.approx(fmean(map(any, itertools.combinations(samples, k))))
    assert list(scores([("a", True, None)] * 5 + [("b", True, None)] * 3).pass_at_k) == [2, 3]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.sampled_from([0, 0.2, 1 / 3, 1.0])), min_size=1))
def test_auc_is_the_area_under_the_curve(rows):
    found = scores(rows)
    area = sum((t - before) * share for (before, _), (t, share) in itertools.pairwise(found.curve))
    assert (area, found.curve[0][1], found.curve[-1][1]) == pytest.approx(
        (found.auc.value, found.pass_at_1.value, found.prr.value)
    )


def test_the_work_grows_as_the_problems_do():
    def instructions(problems):
        metrics, ticks = Metrics(), []
        for problem in range(problems):
            metrics.add(str(problem), problem % 2 == 0, 1.0)
        metrics._table._database.set_progress_handler(lambda: ticks.append(1), 100)
        metrics.scores()
        return len(ticks)

    assert instructions(2000) <= 11 * instructions(200)


def test_the_interval_is_seeded_and_as_wide_as_theory_says():
    values = [random.Random(each).random() for each in range(1200)]
    estimate = bootstrap(values)
    assert estimate == bootstrap(values[::-1]) != bootstrap(values, seed=1)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 / (12 * 1200) ** 0.5, rel=0.1)


def test_problems_that_all_agree_do_not_claim_certainty():
    """The exact binomial interval for 0 of 10 is 0 to 30.85%."""
    wrong, right = Metrics(), Metrics()
    for problem in range(10):
        wrong.add(str(problem), False, None)
        right.add(str(problem), True, None)
    none, every = wrong.scores().pass_at_1, right.scores().pass_at_1
    assert (none.low, none.value, none.high) == pytest.approx((0, 0, 0.3085), abs=1e-4)
    assert (every.low, every.value, every.high) == pytest.approx((0.6915, 1, 1), abs=1e-4)
