"""The graph of all the samples of one problem, and the figures of what right samples share."""

import json
import random
from collections import Counter

import pytest

from thoughtdag import InputError, audit, compare, export, view
from thoughtdag.views.roads import MOST_ANSWERS, MOST_RESULTS, roads_of

PROBLEM = "A crate holds 4 rows of 6 jars, and 5 break. How many are left?"
RIGHT = "4 * 6 = 24 jars.\n24 - 5 = 19.\nThe answer is 19."
WRONG = "4 * 6 = 26 jars.\n26 - 5 = 21.\nThe answer is 21."


@pytest.fixture
def log(tmp_path):
    def write(replies, name="log.jsonl", **more):
        base = {"problem_id": "jars", "problem": PROBLEM, "gold": "19"} | more
        rows = (base | (each if isinstance(each, dict) else {"response": each}) for each in replies)
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


def test_the_command_gives_results_and_answers(cli, log):
    replies = [RIGHT, RIGHT, "<think>Four rows: 4 times 6 is 24.</think>24 - 5 = 19.0. The answer is 19.0.", WRONG]
    printed = json.loads(cli("audit", log(replies), "--problem", "jars", "--json").out)
    results = {each["value"]: (each["samples"], each["right"], each["parents"]) for each in printed["graph"]["results"]}
    assert results == {"24": (3, 3, []), "19": (3, 3, ["24"]), "26": (1, 0, []), "21": (1, 0, ["26"])}
    assert printed["graph"]["answers"] == [
        {"value": "19", "samples": 3, "correct": True},
        {"value": "21", "samples": 1, "correct": False},
    ]
    assert "computes 26; 0 of the 3 right samples do" in cli("audit", log(replies), "--problem", "jars").out


def random_sample(choice):
    """A reply whose numbers are from a small pool, so that samples meet; and what it computes, from what."""
    lines, parents = [], {}
    for value in choice.sample(range(200, 215), choice.randint(1, 6)):
        used = choice.sample(list(parents), min(len(parents), choice.randint(0, 2)))
        lines.append(f"So {' + '.join(map(str, [*used, 5000]))} - {sum(used) + 5000 - value} = {value}.")
        parents[value] = used
    cut = choice.randint(0, len(lines))
    return f"<think>{' '.join(lines[:cut])}</think>{' '.join(lines[cut:])} The answer is {value}.", parents, value


@pytest.mark.parametrize("seed", range(15))
def test_the_counts_agree_with_a_brute_force_count(log, seed):
    choice = random.Random(seed)
    samples = [random_sample(choice) for _ in range(choice.randint(1, 12))]
    graph = audit(log([text for text, _, _ in samples], gold="203"), problem="jars").graph
    assert {int(each.value): (each.samples, each.right) for each in graph.results} == {
        value: (
            sum(value in parents for _, parents, _ in samples),
            sum(value in parents and answer == 203 for _, parents, answer in samples),
        )
        for _, own, _ in samples
        for value in own
    }
    assert {int(each.value): each.samples for each in graph.answers} == Counter(answer for _, _, answer in samples)
    written = {(parent, child) for _, parents, _ in samples for child in parents for parent in parents[child]}
    kept, ancestors = set(), {}
    for result in graph.results:  # This fails unless parents come first.
        parents = list(map(int, result.parents))
        ancestors[int(result.value)] = set(parents).union(*(ancestors[parent] for parent in parents))
        kept |= {(parent, int(result.value)) for parent in parents}
    assert kept <= written
    assert all(child in ancestors[parent] for parent, child in written - kept)  # Only a cycle loses an edge.


def test_the_reference_is_drawn_and_is_no_sample(log):
    graph = audit(log([WRONG], gold=f"There are {RIGHT}"), problem="jars").graph
    assert {each.value: (each.samples, each.in_reference) for each in graph.results} == {
        "24": (0, True),
        "19": (0, True),
        "26": (1, False),
        "21": (1, False),
    }


def test_a_result_is_shown_in_the_words_of_a_right_sample(log):
    replies = [
        "There are 4 * 6 = 24 broken jars. The answer is 24.",
        "It holds 4 * 6 = 24. 24 - 5 = 19. The answer is 19.",
    ]
    assert "It holds" in audit(log(replies), problem="jars").graph.results[0].calculation


def test_several_systems_are_joined(log):
    other = {"problem_id": "tiles", "response": RIGHT}
    graph = audit(log([RIGHT, other], "a.jsonl"), log([WRONG, other], "b.jsonl"), problem="jars").graph
    assert [path.name for path in graph.paths] == ["jars of a.jsonl", "jars of b.jsonl"]


def test_a_log_without_problem_ids_is_joined_by_the_text(log):
    rows = [{"response": RIGHT}, {"response": RIGHT, "problem": "Another."}, {"response": WRONG}]
    assert audit(log(rows, problem_id=None), problem="log.jsonl#3").graph.samples == 2


def test_an_unknown_or_ambiguous_problem_is_refused(log):
    file = log([{"response": RIGHT, "task": "sums"}, {"response": WRONG, "task": "words"}])
    with pytest.raises(InputError, match=r"no problem 'tiles'\. The first problems have the ids jars"):
        audit(file, problem="tiles")
    with pytest.raises(InputError, match="sums/jars, words/jars"):
        audit(file, problem="jars")
    assert audit(file, problem="words/jars").graph.right == 0


def test_fifty_long_samples_fold_to_a_few_places(log):
    def reply(number):
        musing = " ".join(f"Try {1000 * number + step} + 1 = {1000 * number + step + 1}." for step in range(40))
        ending = (
            RIGHT if number % 2 else f"4 * 6 = 24. 24 + {100 + number} = {124 + number}. The answer is {124 + number}."
        )
        return f"<think>{musing}</think>{ending}"

    roads = roads_of(audit(log(map(reply, range(1, 51))), problem="jars").graph)
    assert len(roads.places) <= MOST_RESULTS + MOST_ANSWERS
    assert [place.value for place in roads.places.values() if place.is_main] == ["24", "19", "19"]
    assert sum(place.samples for place in roads.places.values() if place.result is None) == 50


def test_it_is_drawn_and_exported(log, tmp_path):
    file = log([RIGHT, WRONG])
    assert "26: 1 of 2 samples, 0 right" in export(file, "mermaid", problem="jars")
    assert json.loads(export(file, problem="jars"))["graph"] == audit(file, problem="jars").graph.to_json()
    assert "turns off" in view(file, problem="jars", output=tmp_path / "graph.svg").read_text()
    with pytest.raises(InputError, match="not one trace"):
        export(file, "dag-math", problem="jars")


def chains(start_of):
    for problem in range(12):
        for sample in range(2):
            first = start_of(problem)
            steps = [f"{first + n} + 1 = {first + n + 1}." for n in range(5)]
            reply = "\n".join([f"9000 + {100 * problem + sample} = {9000 + 100 * problem + sample}.", *steps])
            yield {"problem_id": problem, "gold": first + 5, "response": f"{reply}\nThe answer is {first + 5}."}


def test_what_right_samples_share_and_what_leads_nowhere(cli, log):
    file = log(chains(lambda problem: 200 + 50 * problem))
    sharing = audit(file).summary.sharing
    assert (sharing.shared.value, sharing.shared_control) == (pytest.approx(5 / 6), 0)
    assert sharing.dead_ends.value == pytest.approx(1 / 6)
    assert "83.3%" in cli("audit", file, "--summary").out
    other = log(chains(lambda problem: 200 + 50 * problem), "other.jsonl")
    assert [system.summary.sharing for system in compare(file, other).systems] == [sharing] * 2


def test_a_figure_that_fails_its_control_is_not_given(cli, log):
    file = log(chains(lambda problem: 200))
    assert audit(file).summary.sharing.shared is None
    assert "Shared" not in cli("audit", file).out
