"""A budget is passed by at most one reply, and every attempt that may be billed is counted."""

import asyncio
import random
import re

import pytest

from thoughtdag import ModelError, Paused, Session, gather, generate, given, prompt, runs
from thoughtdag.common.events import Listener
from thoughtdag.engine import models
from thoughtdag.engine.models.base import Completion, ModelClient, Reply, TryAgain
from thoughtdag.engine.models.prices import TokenCounts

PRICE = (15, 60)
LONG = 10_000
ONE_REPLY = (10 * 15 + LONG * 60) / 1e6


@prompt(str)
def ask(topic):
    return str(topic)


@pytest.fixture
def use(monkeypatch):
    """Makes a client the default model."""

    def use(client):
        monkeypatch.setitem(models._PROVIDERS, "test", lambda *named: client)
        monkeypatch.setenv("THOUGHTDAG_MODEL", "test:client")
        return client

    return use


class Billing(ModelClient):
    """Writes replies of given lengths, and keeps its own bill."""

    def __init__(self, lengths):
        super().__init__("billing", "billing", Listener())
        self.lengths, self.tokens, self.dollars, self.active, self.most_active = lengths, 0, 0.0, 0, 0

    async def complete(self, request, n, seed, output):
        lengths = [self.lengths() for _ in range(n)]
        self.tokens += 10 + sum(lengths)
        self.dollars += (10 * 15 + sum(lengths) * 60) / 1e6
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        await asyncio.sleep(max(lengths) / 2e6)
        self.active -= 1
        return Reply((Completion("ok"),) * n, TokenCounts(10, sum(lengths)))


def wide(n):
    return gather(*(generate(ask, given(number), n=n) for number in range(200 // n)))


def spend(goal, **options):
    with pytest.raises(Paused) as paused:
        goal.run(prices={"billing": PRICE}, **options)
    return str(paused.value)


@pytest.mark.parametrize("budget", [1, 20])
@pytest.mark.parametrize("n", [1, 8])
@pytest.mark.parametrize("concurrency", [1, 16, 64])
def test_dollars_are_passed_by_at_most_one_reply_and_the_pause_says_how_many(use, concurrency, n, budget):
    client = use(Billing(lambda: LONG))
    said = spend(wide(n), max_dollars=budget, concurrency=concurrency)
    assert budget <= client.dollars <= budget + ONE_REPLY
    assert float(re.search(r"spent \$([\d.]+\d)", said)[1]) == pytest.approx(client.dollars, abs=0.005)


@pytest.mark.parametrize("n", [1, 8])
def test_tokens_are_passed_by_at_most_one_reply(use, n):
    client = use(Billing(lambda: LONG))
    said = spend(wide(n), max_tokens=500_000, concurrency=64)
    assert 500_000 <= client.tokens <= 500_000 + LONG + 10
    assert f"spent {client.tokens:,} tokens" in said


@pytest.mark.parametrize("seed", range(5))
def test_replies_that_vary_tenfold_pass_it_by_at_most_one_of_the_longest(use, seed):
    choose = random.Random(seed)
    client = use(Billing(lambda: choose.randint(LONG // 10, LONG)))
    spend(wide(1), max_dollars=10, concurrency=64)
    assert client.dollars <= 10 + ONE_REPLY


def test_a_large_budget_leaves_the_run_wide(use):
    client = use(Billing(lambda: LONG))
    wide(1).run(prices={"billing": PRICE}, max_dollars=1000, concurrency=64)
    assert client.most_active > 32


def test_the_runs_of_a_session_share_its_budget(use):
    client = use(Billing(lambda: LONG))
    with Session(prices={"billing": PRICE}, max_dollars=2, concurrency=64) as session:
        results = session.map(lambda topic: generate(ask, topic, n=4), range(30))
    assert sum(isinstance(each, Paused) for each in results) >= 29
    assert client.dollars <= 2 + ONE_REPLY


class Slow(ModelClient):
    """Sends a sign of life so often, and then its reply or nothing."""

    def __init__(self, signs, answers):
        super().__init__("slow", "slow", Listener())
        self.signs, self.answers, self.attempts = signs, answers, 0

    async def complete(self, request, n, seed, output):
        self.attempts += 1
        for _ in range(self.signs):
            output.alive()
            await asyncio.sleep(0.02)
        if self.answers == "drops":
            raise TryAgain("the connection was dropped", aborted=True)
        if not self.answers:
            await asyncio.Event().wait()
        return Reply((Completion("ok"),), TokenCounts(1, 1))


def test_the_timeout_spares_a_reply_that_is_still_coming(use):
    client = use(Slow(signs=60, answers=True))
    assert (generate(ask, given("x")).run(timeout=0.6).value, client.attempts) == (["ok"], 1)


@pytest.mark.parametrize("answers", [False, "drops"], ids=["silent", "dropped"])
def test_an_attempt_that_is_given_up_is_counted(use, answers):
    client = use(Slow(signs=1, answers=answers))
    with pytest.raises(ModelError):
        generate(ask, given("word " * 40_000)).run(prices={"slow": PRICE}, timeout=0.05, patience=0.3)
    (info,) = runs()
    assert info.spent.requests == client.attempts
    assert info.spent.input_tokens >= 40_000 * client.attempts
    assert info.spent.dollars == pytest.approx(info.spent.input_tokens * 15 / 1e6)
