"""A part whose reply cannot be read fails the run, unless the flow asks to go on without it."""

from pathlib import Path

import pytest
from support.server import question

from thoughtdag import EmptyPool, gather, generate, given, prompt

PARTS = ["first ten", "garbled", "last ten"]


@prompt(int)
def count(part):
    return part


def model(text, messages):
    return "no idea" if any("garbled" in message["content"] for message in messages) else "10"


BUILDERS = {
    "pool": lambda part: generate(count, part),
    "first": lambda part: generate(count, part).first(),
    "best": lambda part: generate(count, part, n=2).score(abs).keep_best(),
    "vote": lambda part: generate(count, part, n=2).vote(),
    "mapped": lambda part: generate(count, part).first().map(abs),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_lost_part_fails_the_run_and_is_named(build):
    with pytest.raises(EmptyPool, match=r"Part 2 of 3.*garbled.*skip_lost=True"):
        given(PARTS).each().for_each(build).map(sum).run(model=model)


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_flow_may_go_on_without_it(build):
    result = given(PARTS).each().for_each(build, skip_lost=True).map(sum).run(model=model)
    assert (result.value, [(lost.part, lost.of) for lost in result.missing]) == (20, [(2, 3)])


def test_gathered_pools_are_not_added_up_without_one():
    pools = [generate(count, given(part)) for part in PARTS]
    with pytest.raises(EmptyPool, match="2 of 3"):
        gather(*pools).map(sum).run(model=model)
    result = gather(*pools, skip_lost=True).map(sum).run(model=model)
    assert (result.value, len(result.missing)) == (20, 1)


def test_a_part_with_no_valid_candidate_is_lost_too():
    counts = given(["a", "b"]).each().for_each(lambda part: generate(count, part).validate(lambda n: n > 10))
    with pytest.raises(EmptyPool, match=r"Part \d of 2"):
        counts.map(sum).run(model=model)


def test_what_the_flow_filters_out_of_the_results_is_not_lost():
    counts = given(["a", "b"]).each().for_each(lambda part: generate(count, part).first().map(lambda n: n + 1))
    result = counts.validate(lambda n: n > 10).map(sum).run(model=model)
    assert (result.value, result.missing) == (22, ())


def test_the_command_says_which_parts_are_missing(cli, server):
    server.respond = lambda body: model(question(body), body["messages"])
    Path("flow.py").write_text(
        "from thoughtdag import generate, prompt\n"
        "count = prompt(int)(lambda part: part)\n"
        "def total(parts):\n"
        "    return parts.each().for_each(lambda part: generate(count, part), skip_lost=True).map(sum)"
    )
    ran = cli("run", "flow.py:total", "--input", '["a", "garbled"]', "--json")
    assert (ran.status, ran.json["value"], [lost["part"] for lost in ran.json["missing"]]) == (0, 10, [2])
