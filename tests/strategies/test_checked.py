import json

import pytest
from support.scripted import replying

from thoughtdag import EmptyPool, InputError, evaluate, solve
from thoughtdag.strategies.problem_kinds import kind_of_problem
from thoughtdag.strategies.recalculation import recalculated

PROBLEM = "Ann has 3 bags of 4 pears and 2 boxes of 5 figs. She eats 1 pear. How much fruit is left?"


def steps_of(solution):
    trace = solution.audit.trace
    return {id: (step.text, trace.graph.parents(id)) for id, step in trace.steps().items()}


def test_parents_are_what_a_step_refers_to():
    reply = "Pears: 3 * 4 = 12\nFigs: 2 * 5 = 10\nBags and boxes: 3 + 2 = 5\nLeft: 12 + 10 - 1 = 21\nThe answer is 21."
    solution = solve(PROBLEM, model=replying(reply))
    assert [parents for _, parents in steps_of(solution).values()] == [(), (), (), ("1", "2"), ("4",)]
    assert (solution.answer, solution.audit.unused, solution.audit.closeness) == ("21", ("3",), 0.75)


def test_a_repair_redoes_only_descendants_and_keeps_the_draft():
    model = replying("Pears: 3 * 4 = 14\nFigs: 2 * 5 = 10\nLeft: 14 + 10 - 1 = 23\nThe answer is 23.")
    solution = solve(PROBLEM, "checked@n=1", model=model)
    assert steps_of(solution) == {
        "1": ("Pears: 3 * 4 = 14", ()),
        "2": ("Figs: 2 * 5 = 10", ()),
        "3": ("Left: 14 + 10 - 1 = 23", ("1", "2")),
        "4": ("The answer is 23.", ("3",)),
        "1.1": ("Pears: 3 * 4 = 12", ()),
        "3.1": ("Left: 12 + 10 - 1 = 21", ("1.1", "2")),
        "4.1": ("The answer is 21.", ("3.1",)),
    }
    assert (solution.answer, solution.stands, len(model.asked)) == ("21", True, 1)
    assert (solution.audit.refuted, solution.audit.tainted) == (("1",), {"3", "4"})
    assert solution.audit.closeness == 1  # of the draft


def test_a_number_with_two_possible_sources_is_left_to_the_model():
    model = replying("Pears: 3 * 4 = 5\nAll: 5 + 2 * 5 = 15\nThe answer is 15.", "All: 12 + 2 * 5 = 22")
    solution = solve(PROBLEM, "checked@n=1", model=model)
    assert solution.answer == "22"
    assert "Pears: 3 * 4 = 12" in model.asked[1]


def test_a_step_that_stays_false_is_given_up_and_reported():
    model = replying("Each: 10 / 3 = 7\nThe answer is 7.", "Each: 10 / 3 = 7")
    solution = solve(PROBLEM, "checked@n=1", model=model)
    assert (solution.answer, solution.stands, len(model.asked)) == ("7", False, 4)


def test_declared_parents_are_followed():
    steps = [
        {"step_id": 1, "edge": "", "direct_dependent_steps": None, "node": "3 * 4 = 13"},
        {"step_id": 2, "edge": "", "direct_dependent_steps": [1], "node": "The final answer is 13."},
    ]
    assert solve(PROBLEM, model=replying(json.dumps({"steps": steps}))).answer == "12"


def test_a_reply_without_an_answer_is_a_clear_failure():
    with pytest.raises(EmptyPool, match="states no answer"):
        solve(PROBLEM, model=replying("I would rather not."))


def drafts(*answers):
    return replying(*(f"The answer is {answer}." for answer in answers))


@pytest.mark.parametrize(
    ("answers", "chosen", "drawn", "agreeing"),
    [([7, 7], "7", 2, 2), ([1, 7, 7, 7], "7", 4, 3), ([1, 2, 3, 4, 7, 7], "7", 6, 2), ([1, 2, 3, 4, 5, 6], "1", 6, 1)],
)
def test_drafts_are_drawn_until_one_answer_leads(answers, chosen, drawn, agreeing):
    solution = solve(PROBLEM, model=drafts(*answers))
    labels = solution.audit.trace.labels
    assert (solution.answer, solution.cost.samples, labels["agreeing"]) == (chosen, drawn, agreeing)


def test_drafts_are_compared_after_their_repair():
    model = replying("3 * 4 = 13\nThe answer is 13.", "3 * 4 = 14\nThe answer is 14.")
    solution = solve(PROBLEM, model=model)
    assert (solution.answer, len(model.asked)) == ("12", 2)


TICKET = "Hello, I was charged $49 twice on 3 May. How long will my refund take?"
OPTIONS = "A shelf has 3 rows of 4 jars. How many jars is that?\nA. 7\nB. 12\nC. 14\nD. 34"
EQUATION = "Solve 2x + 3 = 11."


@pytest.mark.parametrize(
    ("problem", "kind"),
    [
        (PROBLEM, "arithmetic"),
        ("17 * 23", "arithmetic"),
        ("Compute the sum of the divisors of 24.", "arithmetic"),
        ("Tom is twice as old as Ann, who is seven. What is his age?", "arithmetic"),
        (EQUATION, "algebra"),
        ("Find the least value of $f(t) = t^2 - 4t$.", "algebra"),
        (OPTIONS, "choice"),
        ("Which planet is the largest?\nA. Mars\nB. Jupiter\nC. Venus", "prose"),
        ("When did the war end?\nA. 1918\nB. 1939\nC. 1945", "prose"),
        ("How many moons did Galileo find in 1610?", "prose"),
        (TICKET, "prose"),
        ("Summarise this: sales rose from 40 to 55 units. What drove them was the price.", "prose"),
        ("def f(x):\n    return x + 1\nWhat is f(2) + 3?", "prose"),
        ("Open https://shop.example/?a=1&b=2 and say why it is slow.", "prose"),
    ],
)
def test_the_kind_of_a_problem(problem, kind):
    assert kind_of_problem(problem) == kind


@pytest.mark.parametrize("reply", ["Refunds take five days.", "It is a double charge.\nThe answer is billing."])
def test_with_nothing_to_check_it_is_a_chain_of_thought_and_says_so(cli, server, reply):
    server.script(reply)
    ran = cli("solve", TICKET)
    assert "Nothing could be checked" in ran.out
    found = cli("solve", TICKET, "--json").json
    assert "nothing-checked" in [finding["code"] for finding in found["audit"]["findings"]]
    chain = cli("solve", TICKET, "--strategy", "cot", "--json").json
    assert (len(server.requests), found["cost"], found["answer"]) == (1, chain["cost"], chain["answer"])


def test_prose_that_turns_out_to_be_a_calculation_is_repaired():
    solution = solve("Fruit?", model=replying("3 * 4 = 13\nThe answer is 13."))
    assert (solution.answer, solution.cost.samples) == ("12", 2)


def test_the_kind_can_be_given():
    assert solve(PROBLEM, "checked@kind=prose", model=drafts(7)).cost.samples == 1
    with pytest.raises(InputError, match="no kind 'poem'"):
        solve(PROBLEM, "checked@kind=poem", model=drafts(7))


@pytest.mark.parametrize("ending", ["The answer is C. 14", "The answer is C.", "The answer is 14."])
def test_a_recalculation_picks_the_option_anew(ending):
    model = replying(f"There are 3 * 4 = 14 jars.\n{ending}")
    solution = solve(OPTIONS, "checked@n=1", model=model)
    assert (solution.answer, solution.stands, len(model.asked)) == ("B", True, 1)


def test_a_result_that_is_no_option_is_left_to_the_model():
    model = replying("There are 3 * 5 = 14 jars.\nThe answer is C. 14", "The answer is D.")
    assert solve(OPTIONS, "checked@n=1", model=model).answer == "D"


@pytest.mark.parametrize("start", ["", "We have 2x + 3 = 11.\n"])
def test_algebra_goes_on_from_its_false_step(start):
    model = replying(
        "We have 2x + 3 = 11.\nSo 2x = 14.\nSo x = 7.\nThe answer is 7.", f"{start}So 2x = 8.\nThe answer is 4."
    )
    solution = solve(EQUATION, "checked@n=1", model=model)
    added = [(id, parents) for id, (_, parents) in steps_of(solution).items()][4:]
    assert added == [("2.1", ("1",)), ("3.1", ("2.1",))]
    assert (solution.answer, solution.stands, solution.audit.refuted) == ("4", True, ("2",))
    assert solution.audit.closeness is None  # nothing says what each step uses


def test_algebra_that_stays_false_is_given_up_and_reported():
    model = replying("We have 2x + 3 = 11.\nSo 2x = 14.\nThe answer is 7.")
    solution = solve(EQUATION, "checked@n=1", model=model)
    assert (solution.answer, solution.stands, len(model.asked)) == ("7", False, 4)


def no_promises(text, row):
    return "it promises a day" if "tomorrow" in text else True


def test_the_users_own_check_gets_prose_repaired():
    model = replying("We are sorry.\nYou get it tomorrow.", "We will look into it.")
    solution = solve("Reply to this customer, who was charged twice.", checks=[no_promises], model=model)
    assert "no_promises: it promises a day" in model.asked[1]
    assert (solution.answer, solution.stands, len(model.asked)) == ("We are sorry.\nWe will look into it.", True, 2)


def test_in_an_eval_a_check_sees_the_row_and_the_strategy_never_the_gold_answer():
    def in_source(text, row):
        return row["source"] in text

    def by_gold(text, row):
        return row["answer"] in text

    rows = [{"question": "Which team?", "source": "answer", "answer": "billing"}]
    model = replying("Sales.", "The answer is sales.")
    report = evaluate(rows, ["checked"], checks=[in_source, by_gold], model=model)
    assert (report.rows[0].answer, len(model.asked)) == ("sales", 2)


@pytest.mark.parametrize(
    ("flags", "turns"),
    [
        ([], 6),
        (["--effort", "high"], 2),
        (["--model", "openai:Qwen/Qwen3-8B", "--effort", "none"], 6),
        (["--strategy", "checked@examples=false"], 2),
    ],
)
def test_a_model_that_thinks_gets_no_example(cli, server, flags, turns):
    server.script("3 * 4 = 12\nThe answer is 12.")
    assert cli("solve", PROBLEM, *flags).status == 0
    assert len(server.requests[0]["messages"]) == turns


def test_that_a_model_thinks_is_learnt_from_its_replies(cli, server):
    server.script("<think>Three fours.</think>3 * 4 = 12\nThe answer is 12.")
    for problem, turns in ((PROBLEM, 6), (PROBLEM + " And why?", 2)):
        asked = len(server.requests)
        assert cli("solve", problem).status == 0
        assert len(server.requests[asked]["messages"]) == turns
    assert cli("solve", PROBLEM, "--offline").status == 0


def test_the_baselines_can_have_the_same_drafts():
    model = drafts(1, 7, 7, 7, 2)
    solve(PROBLEM, model=model)
    assert solve(PROBLEM, "cot@examples=true", model=model, offline=True).answer == "1"
    assert solve(PROBLEM, "vote@n=4@examples=true", model=model, offline=True).answer == "7"


@pytest.mark.parametrize(
    ("step", "corrected"),
    [
        ("Seats: 17 * 23 + 14 * 19 = 371 + 266 = 637.", "Seats: 17 * 23 + 14 * 19 = 657."),
        ("3 * 4 = 12 + 2 = 15", "3 * 4 = 12 + 2 = 14"),
        ("3 * 4 = 13 + 2 = 15", None),  # it may be a running tally, and then 12 is not what it means
    ],
)
def test_a_chain_of_sides_is_recalculated(step, corrected):
    assert recalculated(step) == corrected


@pytest.mark.parametrize("column", ["answer", "truth"])
def test_a_strategys_check_is_shown_no_solution(column):
    seen = []
    rows = [{"question": "Which team?", column: "billing", "Solution": "It is billing.", "level": 3}]
    check = lambda text, row: seen.append(set(row))  # noqa: E731
    evaluate(rows, ["checked"], checks=[check], fields={"gold": column}, model=replying("Sales."))
    assert seen[0] & {column, "Solution", "level"} == {"level"}


def test_a_number_with_two_sources_goes_back_to_the_model():
    draft = "3 * 4 = 13\n6 + 7 = 13\n13 + 13 = 26\nThe answer is 26."
    solution = solve(
        "Add 3 times 4 to the sum of 6 and 7.",
        "checked",
        model=lambda text: "12 + 13 = 25" if "Next step: 13 + 13" in text else draft,
    )
    assert solution.answer == "25"
