import itertools
from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given, strategies as st
from support.logs import graded, write

from thoughtdag import audit
from thoughtdag.analysis.stats import votes
from thoughtdag.analysis.stats.rows import RowResult


def summary_of(*replies):
    return audit(write("a.jsonl", {"question": "Q", "gold": 1, "responses": list(replies)})).summary


def majority_at_k(classes, k):
    rows = [RowResult(answer=None if each is None else str(each), correct=each == -1) for each in classes]
    return votes.majority_at_k(votes.samples_of(rows), k)


def won(classes):
    counts = Counter(each for each in classes if each is not None)
    leaders = [each for each, count in counts.items() if count == max(counts.values())]
    return 1 / len(leaders) if -1 in leaders else 0


@given(st.lists(st.sampled_from([-1, 0, 1, None]), min_size=2, max_size=7), st.integers(1, 7))
def test_majority_is_the_mean_over_all_subsets(classes, k):
    k = min(k, len(classes))
    assert majority_at_k(classes, k) == pytest.approx(fmean(map(won, itertools.combinations(classes, k))))


def test_many_samples_are_sampled_closely():
    classes = [-1] * 7 + [0] * 6 + [1, 2, None]
    assert majority_at_k(classes, 6) == pytest.approx(fmean(map(won, itertools.combinations(classes, 6))), abs=0.03)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3)), min_size=3, max_size=6))
def test_best_of_k_is_the_mean_over_all_subsets(samples):
    def best(subset):
        return fmean(right for right, score in subset if score == max(score for _, score in subset))

    rows = [RowResult(answer="x", correct=right, rank=score) for right, score in samples]
    assert votes.best_of_k(votes.samples_of(rows), 3) == pytest.approx(
        fmean(map(best, itertools.combinations(samples, 3)))
    )


def test_one_wrong_answer_in_two_spellings_is_one_rival():
    assert summary_of("0.5", r"\boxed{\frac{1}{2}}", "1").majority_at_k[3].value == 0
    assert summary_of("2", "3", "1", "1.0", "No idea.").majority_at_k[5].value == 1


def test_right_answers_that_differ_do_not_vote_together():
    answers = [("2", 1), ("3", 1), ("7", 0), ("7", 0)]
    rows = [{"question": "A prime?", "gold": 5, "response": text, "is_correct": right} for text, right in answers]
    assert audit(write("a.jsonl", *rows)).summary.majority_at_k[4].value == 0


def test_what_an_early_stop_saves():
    stops = summary_of("1", "1", "2", "2", "2").early_stop
    assert (stops["decided"].accuracy, stops["decided"].samples_saved) == (0, 0)
    assert (stops["two-ahead"].accuracy, stops["two-ahead"].samples_saved) == (1, 0.6)


def test_pass_at_k_never_crosses_models_or_unnamed_files():
    summary = audit(graded("a.jsonl", [1, 0]), graded("b.jsonl", [0, 0])).summary
    assert (summary.pass_at_k, summary.majority_at_k, summary.systems, summary.problems) == ({}, {}, 2, 2)
    assert {name: group.pass_at_1.value for name, group in summary.groups["file"].items()} == {
        "a.jsonl": 0.5,
        "b.jsonl": 0,
    }
    assert audit(graded("a.jsonl", [1, 0], model="x"), graded("b.jsonl", [0, 0], model="y")).summary.pass_at_k == {}
    assert audit("a.jsonl", graded("b.jsonl", [0, 0], model="x")).summary.pass_at_k[2].value == 0.5


def test_files_that_are_one_reply_each_are_samples_of_their_folder():
    graded("out/1.json", [1])
    graded("out/2.json", [0])
    assert audit("out").summary.pass_at_k[2].value == 1
