"""What a flow would cost, before anything is paid."""

from pathlib import Path

import pytest
from support.places import ROOT
from support.scripted import always_right

from thoughtdag import Model, Paused, estimate, flow, generate, given, perform, prompt, run_file, runs, split

TEXT = "".join(f"Ticket {n} says " + "this and that. " * (n % 7 + 1) + "\n\n" for n in range(200))


@prompt(str, max_tokens=10)
def note(part):
    return f"Note: {part}"


@prompt(str, max_tokens=10)
def merge(notes):
    return "Merge: " + " | ".join(notes)


def model(text):
    return f"{hash(text):040}"


def summary(**options):
    return (
        split(given(TEXT), tokens=60).for_each(lambda part: generate(note, part, n=2).vote()).reduce(merge, **options)
    )


@pytest.mark.parametrize("options", [{}, {"fan_in": 2}, {"fan_in": 3, "n": 2, "score": lambda draft, notes: 1}])
def test_it_agrees_with_the_run_and_asks_nothing(options):
    def refuses(text):
        raise AssertionError("The model was asked.")

    expected = estimate(summary(**options), model=Model(refuses, name="m", price=(1, 2)))
    assert runs() == []
    usage = summary(**options).run(model=Model(model, name="m", price=(1, 2))).usage
    assert (expected.requests, expected.samples) == (usage.requests, usage.samples)
    assert (expected.input_tokens, expected.dollars) == pytest.approx((usage.input_tokens, usage.dollars), rel=0.05)


def test_it_takes_off_what_the_journal_has():
    named = Model(model, name="m")
    whole = estimate(summary(), model=named).requests
    with pytest.raises(Paused):
        summary().run(model=named, max_requests=51)
    assert estimate(summary(), model=named).requests == whole - 51
    summary().run(model=named)
    assert (estimate(summary(), model=named).requests, estimate(summary(), model=named).dollars) == (0, 0)


def test_it_says_what_it_assumed():
    topics = generate(prompt(list[str])(lambda: "Name some topics.")).first()
    expected = estimate(topics.each().for_each(lambda topic: generate(note, topic)), model=model)
    assert expected.requests == 4
    assert any("has 3 items" in each for each in expected.assumptions)


def test_no_side_effect_is_made_and_a_loop_on_stand_ins_ends():
    @flow
    def until_short(text):
        return text if len(text.value) < 5 else until_short(generate(note, text).first())

    written = perform(Path.touch, until_short(given("A long text.")).map(lambda text: Path("made")))
    expected = estimate(written, model=model)
    assert not Path("made").exists()
    assert any("cannot be followed" in each for each in expected.assumptions)


def test_the_command(cli, server):
    reference, numbers = f"{ROOT}/examples/merge_sort.py:merge_sort", list(range(64, 0, -1))
    printed = cli("run", reference, "--input", str(numbers), "--estimate", "--price", "1,2", "--json").json["estimate"]
    assert server.requests == []
    assert printed["requests"] >= run_file(reference, numbers, model=always_right).usage.requests > 0
    assert printed["dollars"] > 0
    assert "may stop sooner" in cli("run", reference, "--input", str(numbers), "--estimate").out
