"""`split` and `reduce`: nothing is lost, and an edit costs little."""

import random

import pytest
from hypothesis import given as for_any, settings, strategies as st

from thoughtdag import InputError, Model, PromptTooLong, flow, generate, given, prompt, refine, revise, split, why
from thoughtdag.engine.flows.parts import parts_of_list, parts_of_text
from thoughtdag.graph.values import digest

MODEL = Model(lambda text: digest(text, length=12), name="digest")


@prompt(str)
def note(part):
    return f"Note: {part}"


@prompt(str)
def merge(notes):
    return "Merge: " + " | ".join(notes)


def paragraphs(count, seed=0):
    choice = random.Random(seed)
    return [f"Ticket {n}. " + "Some words. " * choice.randint(3, 12) + "\n\n" for n in range(count)]


def summary(text, **options):
    return split(given(text), tokens=100).for_each(lambda part: generate(note, part).first()).reduce(merge, **options)


PIECES = st.sampled_from(["word", " ", ". ", "\n", "\n\n", "\r\n", "# Title\n", "句子。", "é", "😀", "x" * 50, ", "])


@settings(derandomize=True, max_examples=300, deadline=None)
@for_any(st.lists(PIECES, max_size=60).map("".join) | st.text(max_size=80), st.integers(1, 30))
def test_the_parts_fit_and_give_the_text_back(text, tokens):
    parts = parts_of_text(text, tokens)
    assert "".join(parts) == text
    assert all(len(part.encode(errors="replace")) <= 4 * tokens for part in parts)
    assert all(parts) or not text


@settings(derandomize=True, max_examples=100, deadline=None)
@for_any(st.lists(st.integers() | st.text(max_size=30), max_size=40), st.integers(1, 30))
def test_the_parts_of_a_list_give_it_back(items, tokens):
    assert [item for part in parts_of_list(items, tokens) for item in part] == items


def test_parts_end_at_the_best_boundary_that_there_is():
    assert all(part.endswith("\n\n") for part in parts_of_text("".join(paragraphs(50)), 100))
    assert all(part.endswith(". ") for part in parts_of_text("One more sentence. " * 50, 20))
    document = "".join(
        f"## Section {n}\n\n" + "A sentence of it. " * 6 + "\n\n" + "And more. " * 9 + "\n\n" for n in range(9)
    )
    assert not any(part.rstrip().rpartition("\n")[2].startswith("#") for part in parts_of_text(document, 40))


@pytest.mark.parametrize("fan_in", [None, 4, 2])
@pytest.mark.parametrize("seed", range(3))
def test_an_edit_an_insertion_or_a_revision_costs_little(seed, fan_in):
    tickets = paragraphs(310, seed)
    first = summary("".join(tickets), fan_in=fan_in).run(model=MODEL)
    assert 90 <= len(parts_of_text("".join(tickets), 100)) <= 115
    longer = [*tickets[:20], tickets[20].strip() + " It grew by a sentence or two." * 3 + "\n\n", *tickets[21:]]
    for changed in (longer, ["A new one in front.\n\n", *tickets], tickets[:99] + tickets[100:]):
        again = summary("".join(changed), fan_in=fan_in).run(model=MODEL)
        assert 0 < again.usage.requests <= 0.15 * first.usage.requests
        assert sum(node.id not in first.graph for node in again.graph) <= 0.15 * len(first.graph)
    reply = next(node.id for node in why(first) if node.name == "note")
    assert 0 < revise(first, reply, value="Another note.").result.usage.requests <= 0.15 * first.usage.requests


def test_with_each_an_edited_item_changes_only_its_own_nodes():
    def ids(documents):
        return {
            node.id for node in given(documents).each().for_each(lambda d: generate(note, d)).run(model=MODEL).graph
        }

    documents = [*paragraphs(20), "twice", "twice"]
    assert len(ids(documents)) == 45
    assert len(ids(["Edited.", *documents[1:]]) - ids(documents)) == 3


@pytest.mark.parametrize("fan_in", [None, 2, 3])
def test_reduce_keeps_the_order(fan_in):
    letters = given([chr(0x4E00 + n) for n in range(100)]).each()
    concatenate = prompt(str)(lambda values: "".join(values))
    for merger in (concatenate, "".join, flow(lambda pool: pool.map("".join))):
        assert letters.reduce(merger, fan_in=fan_in).run(model=str).value == "".join(letters.run(model=str).value)


def test_a_plain_function_gets_every_value_at_once():
    assert given(list(range(100))).each().reduce(len).run(model=str).value == 100
    assert given([]).each().reduce(sum).run(model=str).value == 0


def test_groups_fit_the_tokens_and_are_halved_for_a_smaller_model():
    def model(text):
        asked.append(text)
        if len(text) > most:
            raise PromptTooLong("Over the context.")
        return "short"

    asked, most, documents = [], 10_000, given(paragraphs(40)).each()
    documents.reduce(merge, tokens=100).run(model=model)
    assert max(map(len, asked)) < 450
    most = 400
    assert documents.reduce(merge).run(model=model).value == "short"
    most = 60
    with pytest.raises(PromptTooLong, match=r"merge of parts \d+ to \d+ of 40 failed: The prompt merge is too long"):
        documents.reduce(merge).run(model=model)
    with pytest.raises(PromptTooLong, match=r"Part \d+ of 40 .* The prompt note is too long"):
        documents.for_each(lambda each: generate(note, each)).run(model=model)


def test_each_merge_can_be_drawn_scored_and_refined():
    improve = prompt(str)(lambda draft, values: f"Improve: {draft}")
    replies = iter(["a", "bbb", "cc", "ddddd"])
    goal = given(["x", "y"]).each().reduce(merge, n=2, score=lambda draft, values: len(draft), refine=improve)
    assert goal.run(model=lambda text: next(replies), concurrency=1).value == "ddddd"


def test_mistakes_are_named():
    with pytest.raises(InputError, match="needs score="):
        given([]).each().reduce(merge, n=3)
    with pytest.raises(InputError, match="needs a text or a list, and the thought holds a int"):
        split(given(5)).run(model=str)


def test_the_first_of_a_refinement_is_the_revision():
    assert refine(note, given("draft")).first().run(model=str.upper).value == "NOTE: DRAFT"
    assert refine(note, given("draft")).validate(bool).first().run(model=str.upper).value == "NOTE: DRAFT"
