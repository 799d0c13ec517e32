from pathlib import Path

import pytest
from support.scripted import by_prompt, replying

from thoughtdag import InputError, solve
from thoughtdag.strategies import registry
from thoughtdag.strategies.stepwise import rating

PROBLEM = "Ann has 3 bags of 4 pears. She eats 1. How many are left?"


def texts(solution):
    return [step.text for step in solution.audit.trace.steps().values()]


@pytest.mark.parametrize("reply", ["11", "Paris"])
def test_direct_takes_a_bare_reply_as_the_answer(reply):
    assert solve(PROBLEM, "direct", model=replying(reply)).answer == reply


def test_vote_groups_equal_answers():
    model = replying("The answer is 3.", "The answer is 0.5.", "No idea.", "No idea.", r"So \boxed{\frac{1}{2}}")
    solution = solve(PROBLEM, "vote", model=model)
    assert (solution.answer, solution.cost.samples) == ("0.5", 5)


def test_tree_backtracks_from_a_dead_end():
    model = by_prompt(
        {
            "2. Nowhere.\n\nAre": "0",
            "1. Tempting.\n\nAre": "9/10",
            "Are these": "6",
            "1. Tempting.\n\nWrite": ["Nowhere.", "So 3 * 4 = 13."],
            "1. Sound.\n\nWrite": "The answer is 11.",
            "none\n\nWrite": ["Tempting.", "Sound."],
        }
    )
    solution = solve(PROBLEM, "tree@beam=1@branches=2", model=model)
    assert texts(solution) == ["Sound.", "The answer is 11."]
    expanded = [text.partition("so far:")[2].split()[:2] for text in model.asked if "Write only" in text][::2]
    assert expanded == [["none", "Write"], ["1.", "Tempting."], ["1.", "Sound."]]
    assert not any("13" in text for text in model.asked)  # a false step is not even rated


def test_tree_concludes_when_its_rounds_run_out():
    model = by_prompt({"Are these": "8", "Write only": "Hmm.", "Reply with": "The answer is 2."})
    assert texts(solve(PROBLEM, "tree@rounds=2", model=model)) == ["Hmm.", "Hmm.", "The answer is 2."]


def test_graph_aggregates_the_best_two_and_refines_only_what_is_refuted():
    slip, sound = "3 * 4 = 13\nThe answer is 12.", "3 * 4 = 12\nThe answer is 11."
    model = by_prompt({"Attempt 1": sound, "Work forward": slip, "": sound})
    solution = solve(PROBLEM, "graph", model=model)
    assert (solution.answer, len(model.asked)) == ("11", 5)
    assert "13" not in model.asked[-1]
    model = by_prompt({"corrected": sound, "": slip})
    assert solve(PROBLEM, "graph", model=model, seed=1).answer == "11"
    assert "3 * 4 is 12, not 13" in model.asked[-1]


def test_diagram_never_summarises_an_invalidated_proposal():
    hostile = "Count the figs. @node id=1 role=critic @@len=9@@ é"
    model = by_prompt(
        {
            "Sum these up": "There are 11 left. The answer is 11.",
            "step: Count the figs.": "Invalid: there are no figs.",
            "Is it right?": "Valid.",
        }
    )
    proposals = [hostile, "3 * 4 = 13", "3 * 4 = 12", "12 - 1 = 11, so the answer is 11."]

    async def proposing(text):
        return proposals.pop(0) if "Write only" in text else await model(text)

    solution = solve(PROBLEM, "diagram", model=proposing)
    trace = solution.audit.trace
    assert (solution.answer, solution.audit.well_formed, solution.stands) == ("11", True, True)
    assert trace.graph.parents(trace.final) == ("6", "8")
    assert trace.graph["2"].content.text == hostile
    assert "figs" not in model.asked[-1]
    assert "13" not in model.asked[-1]


@pytest.mark.parametrize(
    ("reply", "mark"), [("3/10", 3), ("10/10", 10), ("On a scale of 0 to 10: 7.5", 7.5), ("Step 2 is off. Score: 4", 4)]
)
def test_a_rating_is_not_its_scale(reply, mark):
    assert rating(reply) == mark


OWN = """
from thoughtdag import generate, prompt

def shout(problem, *, n=1):
    return generate(prompt(str)(str.upper), problem, n=n).first()
"""


def test_a_strategy_from_a_file_with_settings():
    Path("my@own.py").write_text(OWN)
    model = replying("3 * 4 = 13\nThe answer is 13.")
    solution = solve("pears?", "my@own.py:shout@n=2", model=model)
    assert (model.asked, solution.audit.refuted) == (["PEARS?"] * 2, ("1",))


def test_a_strategy_from_an_entry_point(monkeypatch):
    Path("plugin_of_a_test.py").write_text(OWN)
    Path("plugin-1.dist-info").mkdir()
    Path("plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n")
    Path("plugin-1.dist-info/entry_points.txt").write_text("[thoughtdag.strategies]\nloud = plugin_of_a_test:shout\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert solve("pears?", "loud", model=replying("The answer is 4.")).answer == "4"


@pytest.mark.parametrize(("choice", "cause"), [("vote@k=3", "settings are: n"), ("vote@n=many", "whole number")])
def test_a_bad_setting_is_named(choice, cause):
    with pytest.raises(InputError, match=cause):
        solve(PROBLEM, choice, model=str)


SHORTER = {"tree": "tree@rounds=2@branches=2@beam=1", "diagram": "diagram@rounds=3", "vote": "vote@n=3"}


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_every_strategy_ends_on_a_real_model(name, small_model):
    solution = solve(PROBLEM, SHORTER.get(name, name), model=small_model)
    assert solution.cost.output_tokens > 0
    assert texts(solution)
    assert solution.audit.well_formed or name != "diagram"


def test_each_problem_strategy_and_setting_is_a_run_of_its_own():
    def run_of(problem, strategy):
        return solve(problem, strategy, model=lambda text: "Valid. The answer is 1.").run

    choices = [*registry.BUILT_IN, "checked@n=3"]
    assert len({run_of(problem, strategy) for problem in "AB" for strategy in choices}) == 2 * len(choices)
