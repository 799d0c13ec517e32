"""A run's summary in a few sentences: its drafts, repairs, prompts and tool calls, and which draft won."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from thoughtdag.common.strings import counted, shorten
from thoughtdag.graph import Candidate, Effect, Graph, Node, Unparsable
from thoughtdag.graph.records import Record
from thoughtdag.strategies.agreement import same_answer
from thoughtdag.views.runs.drafts import Draft, drafts_of, is_draft
from thoughtdag.views.runs.tools import tool_call
from thoughtdag.views.terminal.traces import agreement
from thoughtdag.views.typesetting.spans import as_formula

_MOST_OF_A_SORT = 6


class StoryLine(NamedTuple):
    heading: str
    text: str
    node: str | None = None
    """Where it is among the calls."""
    tone: str = "plain"


def story_of(record: Record) -> list[StoryLine]:
    graph, drafts = record.graph, drafts_of(record)
    return [
        *_few([event for draft in drafts for event in _of_draft(draft, graph)], "drafts and repairs"),
        *_few(list(_of_prompts(record)), "prompts"),
        *_few(list(_of_effects(graph)), "tools"),
        *_of_choice(drafts),
    ]


def _few(events: list[StoryLine], sort: str) -> list[StoryLine]:
    if len(events) <= _MOST_OF_A_SORT + 1:
        return events
    rest = events[_MOST_OF_A_SORT:]
    return [*events[:_MOST_OF_A_SORT], StoryLine(f"{len(rest):,} more {sort}", "See the calls.", rest[0].node, "muted")]


def _of_draft(draft: Draft, graph: Graph) -> Iterator[StoryLine]:
    yield StoryLine(draft.name, f"It {answers(draft.as_written)}.", draft.reply.id)
    if draft.repairs:
        text = f"{draft.describe_repairs(graph)} It now {answers(draft.answer)}."
        yield StoryLine(f"Repair of draft {draft.number}", text, draft.repairs[-1].id, "warn")


def answers(answer: str | None) -> str:
    return "states no answer" if answer is None else f"answers {as_formula(shorten(answer, 80))}"


def _of_prompts(record: Record) -> Iterator[StoryLine]:
    graph, replies, unreadable = record.graph, defaultdict[str, list[Node]](list), []
    outputs = [id for id in record.outputs if id in graph]
    used = {*outputs, *graph.ancestors(*outputs)}
    for node in graph:
        if isinstance(node.content, Unparsable):
            unreadable.append(node)
        elif isinstance(node.content, Candidate) and not is_draft(node):
            replies[node.content.prompt].append(node)
    for prompt, nodes in replies.items():
        leading = [node for node in nodes if node.id in used]
        share = f"; the result rests on {len(leading):,}" if 0 < len(leading) < len(nodes) else ""
        yield StoryLine(prompt, f"{_replies(len(nodes))}{share}.", (leading or nodes)[-1].id)
    if unreadable:
        yield StoryLine("Unreadable", f"{_replies(len(unreadable))} gave no value.", unreadable[0].id, "bad")


def _replies(count: int) -> str:
    return f"{count:,} {'reply' if count == 1 else 'replies'}"


def _of_effects(graph: Graph) -> Iterator[StoryLine]:
    nodes: dict[str, list[Node]] = defaultdict(list)
    failed: dict[str, list[str]] = defaultdict(list)
    for node in graph:
        if isinstance(node.content, Effect):
            call = tool_call(node)
            heading = f"{'Tool' if call else 'Effect'}: {node.content.function}"
            nodes[heading].append(node)
            if call and call.failed:
                failed[heading].append(node.id)
    for heading, calls in nodes.items():
        failures = failed[heading]
        summary = counted(len(calls), "call") + (f", {len(failures):,} failed" if failures else "")
        yield StoryLine(heading, f"{summary}.", next(iter(failures), calls[0].id), "bad" if failures else "plain")


def _of_choice(drafts: list[Draft]) -> Iterator[StoryLine]:
    winner = next((draft for draft in drafts if draft.won), None)
    if winner and len(drafts) > 1:
        summary = agreement_of(drafts, winner)
        yield StoryLine(
            f"Draft {winner.number} won", f"It {answers(winner.answer)}. {summary}", winner.versions[-1], "accent"
        )


def agreement_of(drafts: list[Draft], winner: Draft) -> str:
    """A sentence on how many drafts agree with the winner. Merged or refined ones are not independent votes."""

    def agrees(answer: str | None) -> bool:
        return answer is not None and winner.answer is not None and same_answer(winner.answer, answer)

    own = [draft for draft in drafts if not draft.origin]
    counts = Counter(agrees(draft.as_written) for draft in own if agrees(draft.answer))
    summary = agreement(len(own), counts[True], counts.total())
    return f"{summary}, leaving out those made from others." if len(own) < len(drafts) else f"{summary}."
