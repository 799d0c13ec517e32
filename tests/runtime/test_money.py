"""Dollars, cached tokens and reasoning tokens."""

from pathlib import Path

import pytest
from genai_prices import Usage as Listed, calc_price
from support.server import completion

from thoughtdag import InputError, Model, Paused, gather, generate, given, prompt, runs
from thoughtdag.engine.models.base import Completion, Reply
from thoughtdag.engine.models.prices import TokenCounts, table_price
from thoughtdag.engine.runtime.samples import samples_of

USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 200,
    "prompt_tokens_details": {"cached_tokens": 600},
    "completion_tokens_details": {"reasoning_tokens": 150},
}


@prompt(str)
def ask(topic):
    return str(topic)


@pytest.fixture(autouse=True)
def counting(server):
    server.respond = lambda body: completion(*["The answer is 2."] * body.get("n", 1), usage=USAGE)


def test_the_list_price_counts_cached_tokens_at_their_own_rate(caplog):
    goal = generate(ask, given("x"), n=3)
    result, again = goal.run(model="openai:gpt-4o-mini"), goal.run(model="openai:gpt-4o-mini")
    listed = calc_price(Listed(input_tokens=1000, cache_read_tokens=600, output_tokens=200), "gpt-4o-mini")
    for counts in (result.usage, result.cost, again.cost, runs()[0].spent):
        assert (counts.cached_tokens, counts.reasoning_tokens) == (600, 150)
        assert counts.dollars == pytest.approx(float(listed.total_price))
    assert (again.usage.dollars, caplog.text.count("at its maker's list price")) == (0, 1)


def test_a_known_server_has_its_own_prices():
    assert table_price("gpt-oss-120b", url="https://models.example.org/v1") is None
    assert table_price("deepseek-chat", url="https://api.deepseek.com/v1")(TokenCounts(10**6, 0)) > 0


@pytest.mark.parametrize("name", ["openai:scripted", "openai:gpt-oss-120b", "openai:deepseek-chat"])
def test_an_unknown_price_is_said_to_be_unknown(cli, name):
    assert cli("solve", "How many?", "--model", name, "--json").json["usage"]["dollars"] is None
    assert "price unknown" in cli("solve", "How many more?", "--model", name).out
    assert [info.spent.dollars for info in runs()] == [None, None]


def test_the_users_own_prices(cli):
    def dollars(*flags):
        return cli("solve", "How many?", "--strategy", "cot", "--json", *flags).json["cost"]["dollars"]

    assert dollars() is None
    assert dollars("--price", "10,100") == pytest.approx(0.03)  # also for what was recorded without one
    assert dollars("--price", "10,100,1") == pytest.approx(0.0246)
    assert dollars("--price", "0,0", "--price", "openai:scripted=1,0") == pytest.approx(0.001)
    shown = cli("solve", "How many more?", "--strategy", "cot", "--price", "10,100").out
    assert "1,000 tokens in (600 cached) and 200 out (150 of thinking), $0.030" in " ".join(shown.split())


def test_one_unknown_price_makes_the_sum_unknown():
    priced = generate(ask, given("x"), model=Model("openai:other", price=(1, 0)))
    assert priced.run().cost.dollars == pytest.approx(0.001)
    assert gather(priced, generate(ask, given("x"))).run().cost.dollars is None


def test_a_budget_of_dollars_pauses_and_resumes(server):
    goal, prices = gather(*(generate(ask, given(n)) for n in range(20))), {"scripted": (0, 5000)}  # a dollar each
    with pytest.raises(Paused, match=r"spent \$3.00, and its budget is \$2.50. Raise --max-dollars"):
        goal.run(prices=prices, max_dollars=2.5)
    with pytest.raises(Paused):
        goal.run(prices=prices, max_dollars=2.5)
    assert len(server.requests) == 3
    assert goal.run(prices=prices, max_dollars=30).usage.dollars == 17


def test_a_budget_needs_a_price_and_counts_what_came_before_it(server):
    goal = gather(*(generate(ask, given(n)) for n in range(5)))
    with pytest.raises(InputError, match="price of openai:scripted is unknown"):
        goal.run(max_dollars=1)
    with pytest.raises(Paused):
        goal.run(max_requests=2)
    with pytest.raises(Paused, match=r"about \$2.00 at this model's price"):
        goal.run(prices={"scripted": (0, 5000)}, max_dollars=1.5)
    assert len(server.requests) == 2


def test_an_eval_gives_each_strategy_its_dollars(cli):
    Path("data.jsonl").write_text('{"problem": "How many?", "answer": 2}\n')
    report = cli("eval", "data.jsonl", "--strategy", "cot", "--model", "openai:gpt-4o-mini", "--json").json
    (result,) = report["results"]
    assert result["dollars"] == result["cost"]["dollars"] == result["usage"]["dollars"] > 0


def test_a_sample_never_has_more_cached_or_reasoning_tokens_than_it_has_in_all():
    tokens = TokenCounts(input=100, output=50, cached=99, reasoning=47)
    written = [Completion("a long answer " * 9, "hm"), *[Completion("a", "thinking")] * 3]
    samples = samples_of(Reply(written, tokens), "m", None, 0, 1)
    assert [each for each in samples if each.cached_tokens > each.input_tokens] == []
    assert [each for each in samples if each.reasoning_tokens > each.output_tokens] == []
    assert (sum(each.input_tokens for each in samples), sum(each.output_tokens for each in samples)) == (100, 50)
