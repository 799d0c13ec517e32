"""CPU for a run of one call in `Session.map`, with an instant function as the model.

uv run benchmarks/small_runs.py
"""

import statistics
import sys
import tempfile
import time

from thoughtdag import Listener, Model, Session, Thought, generate, prompt

RUNS, ROUNDS, LIMIT = 500, 5, 0.002


@prompt(str)
def summarise(ticket: str) -> str:
    return f"Summarise this ticket: {ticket}"


def triage(ticket: Thought[str]) -> Thought[str]:
    return generate(summarise, ticket).first()


def measure(session: Session, round: int) -> float:
    started = time.process_time()
    results = session.map(triage, [f"ticket {round}.{number}" for number in range(RUNS)])
    assert not any(isinstance(result, Exception) for result in results)
    return (time.process_time() - started) / RUNS


def main() -> int:
    model = Model(str.upper, name="instant")
    with (
        tempfile.TemporaryDirectory() as folder,
        Session(model=model, store=f"{folder}/db", listener=Listener()) as session,
    ):
        seconds = statistics.median(measure(session, round) for round in range(ROUNDS))
        assert session.usage.requests == RUNS * ROUNDS
    print(f"{seconds * 1000:.2f} ms of CPU a run; the aim is {LIMIT * 1000:.0f} ms")
    return int(seconds > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
