"""Trying a strategy's settings on labelled rows."""

import re
from pathlib import Path

import pytest
from support.places import ROOT

from thoughtdag import InputError, Model, tune

ROWS = [
    {"text": " ".join(f"Day {day} of trip {trip} was in Peru." for day in range(12)), "countries": ["Peru"] * 12}
    for trip in range(24)
]


def forgetful(text):
    """It holds three mentions in mind, and no more."""
    return re.findall("Peru", text)[:3]


def tuned(**options):
    return tune(
        ROWS, "graph", {"tokens": [10, 24, 60, 61]}, task="keywords", model=Model(forgetful, name="m"), **options
    )


def test_the_cheapest_of_the_best_wins_and_is_measured_on_other_rows():
    tuning = tuned()
    assert tuning.best == "graph@tokens=24"
    assert [(trial.rows, trial.quality.value) for trial in tuning.held_out] == [(12, 0), (12, 9), (12, 9)]
    winner, _, best_of_n = tuning.held_out
    assert best_of_n.tokens >= winner.tokens
    assert tuning.leads[best_of_n.strategy].high < 0
    assert tuning.frontier[-1].strategy == tuning.best
    assert tuned().usage.requests == 0


def test_a_setting_that_a_cheaper_one_beats_is_dropped_early():
    def confused(text):
        mentions = re.findall("Peru", text)
        return mentions if len(mentions) > 1 else []

    tuning = tune(ROWS, "graph", {"tokens": [10, 200]}, task="keywords", model=confused)
    assert [(trial.rows, trial.dropped) for trial in tuning.trials if not trial.is_baseline] == [(3, True), (12, False)]


def test_the_best_for_a_cost():
    cheap = tuned().frontier[0]
    assert tuned(cost=cheap.tokens).best == cheap.strategy != "graph@tokens=24"
    with pytest.raises(InputError, match="No setting takes 5 tokens"):
        tuned(cost=5)


def test_a_budget_is_for_the_whole():
    tuning = tuned(max_requests=200)
    assert 100 < tuning.usage.requests <= 200
    assert max(trial.rows for trial in tuning.trials) < 12
    assert tuning.held_out[0].rows >= 1


def test_the_command_on_the_example(cli, server):
    def respond(body):
        orders = re.findall(r"Order (\d+): (.*)", body["messages"][-1]["content"])[:6]
        wanted = {order for order, text in orders if re.search("back|a refund\\.|re[vit]", text)}
        return "\n".join(f"Order {order}: {'yes' if order in wanted else 'no'}" for order, _ in orders) or "0: no"

    server.respond, own = respond, f"{ROOT}/examples/refunds.py"
    flags = ["--strategy", f"{own}:in_parts", "--baseline", f"{own}:at_once", "--grader", f"{own}:overlap"]
    flags += ["--field", "problem=notes"]
    ran = cli("tune", ROOT / "examples/notes.jsonl", *flags, "--try", "tokens=80,400", "-o", "chart.svg")
    assert (ran.status, "On 6 held-out rows" in ran.out) == (0, True)
    assert re.search(r"in_parts@tokens=80 .* best", ran.out)
    assert "<svg" in Path("chart.svg").read_text()
    assert "there is no setting size" in cli("tune", ROOT / "examples/notes.jsonl", *flags, "--try", "size=1").err
