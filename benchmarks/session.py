"""How long a session holds its caller's event loop, with 50 runs at once. The model is a scripted server.

uv run benchmarks/session.py

A task on the caller's loop asks to be woken every millisecond, and notes how late it is.
"""

import asyncio
import os
import sys
import tempfile
import time

from loopback import running_server

from thoughtdag import Session, Thought, aggregate, generate, given, prompt

RUNS, ROUNDS, LIMIT = 50, 5, 0.050


@prompt(str)
def wait(*parts: object) -> str:
    return " ".join(["0.02", *map(str, parts)])


def fan(topic: str) -> Thought[str]:
    return aggregate(wait, given(topic), *(generate(wait, given(f"{topic} {n}")).first() for n in range(7))).first()


async def handle(session: Session, topic: str, streams: bool) -> None:
    if streams:
        assert [event async for event in session.stream(fan(topic))]
    else:
        assert (await session.arun(fan(topic))).usage.requests == 8


async def watch(delays: list[float]) -> None:
    while True:
        due = time.perf_counter() + 0.001
        await asyncio.sleep(0.001)
        delays.append(time.perf_counter() - due)


async def measure(store: str) -> float:
    delays: list[float] = []
    watching = asyncio.create_task(watch(delays))
    async with Session(model="openai:scripted", store=store, concurrency=16) as session:
        await handle(session, "first", False)
        print(f"start-up, with the first run: held for at most {max(delays) * 1000:.0f} ms")
        delays.clear()
        for round in range(ROUNDS):
            await asyncio.gather(*(handle(session, f"{round} {n}", n % 2 == 0) for n in range(RUNS)))
    watching.cancel()
    delays.sort()
    usual, longest = delays[len(delays) * 99 // 100], delays[-1]
    print(
        f"{ROUNDS} times {RUNS} runs, half streamed: at most {longest * 1000:.0f} ms; 99% within {usual * 1000:.0f} ms"
    )
    return longest


def main() -> int:
    with running_server() as url, tempfile.TemporaryDirectory() as folder:
        os.environ["OPENAI_BASE_URL"] = url
        within = asyncio.run(measure(f"{folder}/store.db")) <= LIMIT
    print(f"{'within' if within else 'OUTSIDE'} the limit of {LIMIT * 1000:.0f} ms")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main())
