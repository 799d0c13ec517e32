"""By how much a budget of dollars is passed, when replies are alike and when their lengths vary tenfold.

uv run benchmarks/budgets.py

The model is a scripted function, at $15 and $60 for a million tokens. Long replies take longer, so short ones
come first.
"""

import asyncio
import contextlib
import itertools
import random
import sys

from thoughtdag import Listener, Model, Paused, Session, gather, generate, given, prompt

LONGEST, SEEDS = 10_000, 10
ONE_REPLY = LONGEST * 60 / 1e6


def overrun(shortest: int, budget: float, concurrency: int, n: int, seed: int) -> float:
    choose = random.Random(seed)

    async def model(text: str) -> str:
        tokens = choose.randint(shortest, LONGEST)
        await asyncio.sleep(tokens / 1e6)
        return "four" * tokens

    ask = prompt(str)(lambda number: f"Question {number}")
    goal = gather(*(generate(ask, given(number), n=n) for number in range(240 // n)))
    named = Model(model, name="scripted", price=(15, 60))
    with Session(model=named, store=":memory:", concurrency=concurrency, listener=Listener()) as session:
        with contextlib.suppress(Paused):
            session.run(goal, max_dollars=budget)
        return (session.usage.dollars or 0) - budget


def main() -> int:
    worst = {}
    for name, shortest in (("alike", LONGEST), ("tenfold", LONGEST // 10)):
        cases = itertools.product((1, 20), (16, 64), (1, 8), range(1 if shortest == LONGEST else SEEDS))
        overruns = [overrun(shortest, *case) for case in cases]
        worst[name] = max(overruns) / ONE_REPLY
        print(
            f"{name}: passed by at most ${max(overruns):.2f} in {len(overruns)} runs, {worst[name]:.2f} longest replies"
        )
    return int(worst["alike"] > 1)


if __name__ == "__main__":
    sys.exit(main())
