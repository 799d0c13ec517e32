"""Many runs in one session: its limit, what they share, and its loops."""

import asyncio
import contextvars
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.server import Server, question
from support.waiting import eventually

from thoughtdag import (
    InputError,
    Model,
    Paused,
    Session,
    StoreError,
    aggregate,
    gather,
    generate,
    given,
    perform,
    prompt,
    runs,
)


@prompt(str)
def ask(*words):
    return " ".join(words)


def fan(topic):
    """Eight requests."""
    parts = [generate(ask, given(f"{topic} {number}")).first() for number in range(7)]
    return aggregate(ask, *parts).first()


def slowly(body):
    time.sleep(0.01)
    return f"on {question(body)}"


def filling(server, limit):
    """Holds its replies until so many requests have been in flight at once."""

    def respond(body):
        eventually(lambda: server.most_active >= limit, 20)
        return slowly(body)

    server.respond = respond


def test_fifty_runs_keep_to_one_limit(server):
    filling(server, 4)

    async def main():
        async with Session(concurrency=4) as session:
            return await asyncio.gather(*(session.arun(fan(number)) for number in range(50))), session.usage

    results, usage = asyncio.run(main())
    assert (server.most_active, len(server.requests), usage.requests) == (4, 400, 400)
    assert [result.value.startswith(f"on on {n} 0") for n, result in enumerate(results)] == [True] * 50
    assert [info.status for info in runs()] == ["completed"] * 50


def test_threads_share_the_limit_too(server):
    filling(server, 3)
    with Session(concurrency=3) as session, ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda number: session.run(fan(number)), range(20)))
    assert (server.most_active, sum(result.usage.requests for result in results)) == (3, 160)


def test_ten_identical_runs_cost_what_one_does_and_have_one_effect(server):
    server.respond, sent = slowly, []

    def send(text):
        sent.append(text)

    async def main():
        async with Session() as session:
            return await asyncio.gather(*(session.arun(perform(send, fan("x"), key=1)) for _ in range(10)))

    results = asyncio.run(main())
    assert (len(server.requests), len(sent), len({result.run for result in results})) == (8, 1, 1)
    assert sorted(result.usage.requests for result in results) == [0] * 9 + [8]
    assert {result.cost.samples for result in results} == {8}


def test_different_runs_pay_once_for_a_question_that_they_share(server):
    server.respond = slowly
    shared = generate(ask, given("the same")).first()
    with Session() as session:
        session.map(lambda own: aggregate(ask, shared, own).first(), list("abcdef"))
    assert len(server.requests) == 1 + 6


def test_each_model_has_its_own_server_key_and_limit(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-environments-key")
    other = Server()
    filling(server, 5)
    filling(other, 2)
    judge = Model("openai:judge", base_url=other.url, api_key="the-judges-key", concurrency=2)
    keyless = Model("openai:keyless", base_url=other.url)
    weigh = prompt(str, model=judge)(lambda text: f"weigh {text}")
    with Session(concurrency=5) as session:
        drafts = [generate(ask, given(str(number))).first() for number in range(20)]
        result = session.run(gather(*(generate(weigh, draft) for draft in drafts)))
        assert (server.most_active, other.most_active, result.usage.requests) == (5, 2, 40)
        session.run(generate(weigh, given("x"), model=keyless))
    other.close()
    assert {sample.model for sample in result.samples.values()} == {"openai:scripted", "openai:judge"}
    sent = {
        (body["model"], headers["Authorization"]) for body, headers in zip(other.requests, other.headers, strict=True)
    }
    assert sent == {("judge", "Bearer the-judges-key"), ("keyless", None)}
    assert "the-judges-key" not in repr(judge) + str(given(judge).run().graph.to_json())


def test_another_model_for_a_prompt_is_another_run_with_other_samples(server):
    server.respond = lambda body: body["model"]
    one, two = (generate(ask, given("x"), model=name).first().run() for name in ("openai:a", "openai:b"))
    assert (one.value, two.value, one.run != two.run) == ("a", "b", True)
    assert generate(ask, given("x"), model=Model("openai:a")).first().run().usage.requests == 0


def test_a_model_from_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def parrot(text):\n    return 'The answer is 7.'\n")
    assert cli("solve", "How many?", "--strategy", "cot", "--model", "mine.py:parrot", "--json").json["answer"] == "7"


def test_a_budget_counts_all_runs_over_all_invocations(server):
    def flow(word):
        return generate(ask, word).first()

    for budget, done in ((3, 3), (3, 3), (5, 5)):
        with Session(max_requests=budget, concurrency=1) as session:
            results = session.map(flow, list("abcdefgh"))
        assert (len(server.requests), sum(not isinstance(each, Paused) for each in results)) == (done, done)
    assert "the session has used its budget" in str(results[-1])


def test_options_of_one_run(server):
    with Session(temperature=1) as session:
        with pytest.raises(Paused, match="the run has used"):
            session.run(fan("x"), max_requests=2)
        assert session.run(fan("y"), temperature=0).usage.requests == 8
        with pytest.raises(InputError, match="concurrency applies to the whole session"):
            session.run(fan("y"), concurrency=2)
    assert [body["temperature"] for body in server.requests] == [1] * 2 + [0] * 8


def test_async_functions_run_on_the_callers_loop_with_its_context():
    user = contextvars.ContextVar("user")

    async def main():
        ours = asyncio.get_running_loop()

        async def where(_):
            return asyncio.get_running_loop() is ours, user.get()

        user.set("ann")
        async with Session(model=str.upper) as session:
            return (await session.arun(given(1).map(where))).value

    assert asyncio.run(main()) == (True, "ann")


def test_cancelling_one_run_leaves_the_others(server):
    asked, release = threading.Event(), threading.Event()
    server.respond = lambda body: (asked.set(), release.wait(30)) and "late" if question(body) == "slow" else "quick"

    async def main():
        async with Session(concurrency=1) as session:
            slow = asyncio.create_task(session.arun(generate(ask, given("slow"))))
            await asyncio.to_thread(asked.wait, 30)
            other = asyncio.create_task(session.arun(generate(ask, given("other")).first()))
            slow.cancel()
            with pytest.raises(asyncio.CancelledError):
                await slow
            return (await other).value

    assert asyncio.run(main()) == "quick"
    release.set()
    assert {info.title: info.status for info in runs()} == {"ask: slow": "interrupted", "ask: other": "completed"}


def test_a_session_outlives_a_function_that_exits():
    with Session(model=str.upper) as session:
        with pytest.raises(SystemExit):
            session.run(given(1).map(lambda _: exit(4)))
        assert session.run(generate(ask, given("a")).first()).value == "A"


def test_a_closed_session_and_a_bad_store_say_so(tmp_path):
    threads = threading.active_count()
    with Session(model=str.upper) as session:
        pass
    assert threading.active_count() <= threads + 2  # the pool's, which wait for further work
    with pytest.raises(InputError, match="closed"):
        session.run(given(1))
    with pytest.raises(StoreError), Session(store=tmp_path):
        pass


def test_solve_gives_its_outputs_and_samples():
    with Session(model=lambda text: "<think>Easy.</think>2 + 2 = 4. The answer is 4.") as session:
        solution = session.solve("How many is 2 + 2?", "cot")
    assert (solution.answer, [sample.reasoning for sample in solution.samples.values()]) == ("4", ["Easy."])
    assert [id in solution.graph for id in solution.outputs] == [True]


def test_on_postgresql(server, postgres):
    with Session(store=postgres, concurrency=4, prices={"scripted": (1e6, 0)}) as session:
        results = session.map(lambda word: generate(ask, word).first(), list("abcabc"))
    assert (len(server.requests), [result.value[-1] for result in results]) == (3, list("abcabc"))
    assert [info.spent.dollars for info in runs(postgres)] == [10] * 3
