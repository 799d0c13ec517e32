import itertools
from statistics import fmean

import pytest
from hypothesis import given, strategies as st

from thoughtdag.analysis.stats.rows import RowResult, RowTable
from thoughtdag.analysis.stats.tally import summarise


def row(problem, correct, closeness, malformed=False):
    correct = False if malformed and correct else correct
    is_lost = malformed and correct is None
    return RowResult(key=problem, correct=correct, closeness=closeness, malformed=malformed, is_lost=is_lost)


def scores(rows):
    table = RowTable()
    for each in rows:
        table.add(row(*each))
    return summarise(table.clusters())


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


def test_an_unreadable_record_is_left_out_and_gives_bounds():
    found = scores([("a", True, 1.0), (None, None, None, True), ("b", False, 1.0), ("b", None, None, True)])
    assert (found.pass_at_1.value, found.scored, found.lost) == (0.5, 2, 2)
    assert found.bounds == pytest.approx((1 / 3, 2.5 / 3))


def test_pass_at_k_is_the_mean_over_all_draws():
    samples = [True, False, False, False, True]
    for k, estimate in scores([("a", each, None) for each in samples]).pass_at_k.items():
        assert estimate.value == pytest.approx(fmean(map(any, itertools.combinations(samples, k))))
    for k, estimate in scores([("a", each, None) for each in samples]).pass_hat_k.items():
        assert estimate.value == pytest.approx(fmean(map(all, itertools.combinations(samples, k))))
    assert list(scores([("a", True, None)] * 5 + [("b", True, None)] * 3).pass_at_k) == [2, 3]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.sampled_from([0, 0.2, 1 / 3, 1.0])), min_size=1))
def test_auc_is_the_area_under_the_curve(rows):
    found = scores(rows)
    area = sum((t - before) * share for (before, _), (t, share) in itertools.pairwise(found.curve))
    assert (area, found.curve[0][1], found.curve[-1][1]) == pytest.approx(
        (found.auc.value, found.pass_at_1.value, found.prr.value)
    )
