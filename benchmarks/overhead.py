"""CPU a node with an instant function as the model, beside LangGraph with SQLite; and how it grows.

uv run --group benchmarks benchmarks/overhead.py

Each figure is the median of three fresh processes. It covers building and running the graph, and not imports.
"""

import functools
import json
import operator
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Annotated, Any, TypedDict

MOST_OF_PEER, MOST_GROWTH = 0.5, 12


def instant(text: str) -> str:
    return text[::-1]


instant.model_name = "instant"  # type: ignore[attr-defined]  # so that its replies are recorded


def with_thoughtdag(shape: str, size: int, store: str) -> None:
    from thoughtdag import gather, generate, given, prompt

    step = prompt(str)(lambda before: f"after {before[:8]}")
    start: Any = given("start")
    if shape == "chain":
        for number in range(size):
            start = generate(step, start, scope=str(number)).first()
    else:
        start = gather(*(generate(step, start, scope=str(number)).first() for number in range(size)))
    assert start.run(model=instant, store=store).usage.samples == size


class Chain(TypedDict):
    text: str


class FanOut(TypedDict):
    text: str
    replies: Annotated[list[str], operator.add]


def with_langgraph(shape: str, size: int, store: str, *, one_node: bool = False) -> None:
    """The same graph or, with `one_node`, LangGraph's cheapest form: one node that is looped or sent to."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Send

    graph: Any = StateGraph(Chain if shape == "chain" else FanOut)
    if not one_node:
        key, wrap = ("text", str) if shape == "chain" else ("replies", lambda reply: [reply])
        for number in range(size):
            graph.add_node(str(number), lambda state: {key: wrap(instant(state["text"]))})
            graph.add_edge(str(number - 1) if number and shape == "chain" else START, str(number))
    elif shape == "chain":
        left = iter(range(size - 1, -1, -1))
        graph.add_node("step", lambda state: {"text": instant(state["text"])})
        graph.add_edge(START, "step")
        graph.add_conditional_edges("step", lambda state: "step" if next(left) else "__end__")
    else:
        graph.add_node("step", lambda state: {"replies": [instant(state["text"])]})
        graph.add_conditional_edges(START, lambda state: [Send("step", {"text": str(n)}) for n in range(size)])
    with SqliteSaver.from_conn_string(store) as saver:
        settings = {"configurable": {"thread_id": "1"}, "recursion_limit": size + 10}
        graph.compile(checkpointer=saver).invoke({"text": "start"}, settings)


def measure_here(library: str, shape: str, size: int) -> dict[str, float]:
    run = {
        "thoughtdag": with_thoughtdag,
        "langgraph": with_langgraph,
        "langgraph-one-node": functools.partial(with_langgraph, one_node=True),
    }[library]
    with tempfile.TemporaryDirectory() as folder:
        run(shape, 2, f"{folder}/warm.db")
        wall, cpu = time.perf_counter(), time.process_time()
        run(shape, size, f"{folder}/store.db")
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return {"wall": wall, "cpu": cpu, "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}


def measure(library: str, shape: str, size: int) -> dict[str, float]:
    command = [sys.executable, __file__, library, shape, str(size)]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(3)]
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def main() -> int:
    within = True
    for shape in ("chain", "fan-out"):
        ours, theirs = measure("thoughtdag", shape, 1000), measure("langgraph", shape, 1000)
        large = measure("thoughtdag", shape, 10_000)
        share = ours["cpu"] / theirs["cpu"]
        growth = {name: large[name] / ours[name] for name in ours}
        print(f"{shape}: {ours['cpu']:.2f} ms of CPU a node; LangGraph {theirs['cpu']:.2f} ms; ratio {share:.2f}")
        cheapest = measure("langgraph-one-node", shape, 1000)["cpu"]
        print(f"  LangGraph with one node run 1,000 times: {cheapest:.2f} ms; ratio {ours['cpu'] / cheapest:.2f}")
        print("  10,000 nodes over 1,000: " + ", ".join(f"{name} {ratio:.1f}" for name, ratio in growth.items()))
        within &= share <= MOST_OF_PEER and max(growth.values()) <= MOST_GROWTH
    print(f"{'within' if within else 'OUTSIDE'} the limits (ratio {MOST_OF_PEER}, growth {MOST_GROWTH})")
    return int(not within)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure_here(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
    else:
        sys.exit(main())
