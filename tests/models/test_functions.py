import asyncio
import threading

import pytest

from thoughtdag import Model, generate, given, prompt


@prompt(str)
def ask(topic):
    return topic


def test_sync_functions_run_side_by_side():
    all_three = threading.Barrier(3, timeout=10)
    pool = generate(ask, given("x"), n=3)
    assert sorted(pool.run(model=lambda text: f"{text}{all_three.wait()}").value) == ["x0", "x1", "x2"]


def test_an_async_function_gets_the_extras_that_it_names():
    async def model(text, messages, seed):
        await asyncio.sleep(0)
        return f"{messages} {seed}"

    replies = generate(ask, given("x"), n=2).run(model=model).value
    assert len(set(replies)) == 2
    assert replies[0].startswith("[{'role': 'user', 'content': 'x'}]")


def test_a_function_may_return_the_value_itself():
    numbers = prompt(list[int])(lambda: "count")
    assert generate(numbers).first().run(model=lambda text: [1, 2]).value == [1, 2]


def test_functions_of_one_name_do_not_replay_each_other():
    def saying(word):
        return lambda text: word

    one = generate(ask, given("x")).first()
    models = [saying("a"), saying("b"), lambda text: "c", lambda text: "d"]
    assert [one.run(model=model).value for model in models] == ["a", "b", "c", "d"]
    assert one.run(model=saying("a")).usage.replayed == 0


def test_a_named_function_is_replayed_by_its_name():
    one = generate(ask, given("x")).first()
    assert one.run(model=Model(lambda text: "old", name="base")).value == "old"
    assert one.run(model=Model(lambda text: "new", name="base")).value == "old"
    assert one.run(model=Model(lambda text: "new", name="tuned")).value == "new"


def test_an_exception_in_the_function_is_that_exception():
    with pytest.raises(ZeroDivisionError):
        generate(ask, given("x")).run(model=lambda text: 1 / 0)
