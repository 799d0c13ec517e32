"""The scenes of a run's model and tool calls, with discarded candidates collapsed behind those that were kept."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from thoughtdag.graph import Candidate, Given, Graph, Node, Replaced, Score, Selection, ToolCall, Unparsable, Validity
from thoughtdag.graph.messages import Part
from thoughtdag.graph.node_text import as_text, text_of, title_of
from thoughtdag.graph.records import Record
from thoughtdag.graph.samples import Sample
from thoughtdag.strategies.drafts import work_out
from thoughtdag.views.runs.call_graph import call_graph
from thoughtdag.views.runs.costs import describe_price, describe_tokens
from thoughtdag.views.runs.drafts import Draft, drafts_of
from thoughtdag.views.runs.story import agreement_of, answers
from thoughtdag.views.runs.tools import tool_call
from thoughtdag.views.runs.trees import folded_tree, parts_covered
from thoughtdag.views.runs.values import readable, steps_in
from thoughtdag.views.scenes import styles
from thoughtdag.views.scenes.scene import Arrow, Card, Passage, Scene

CALLS = "Calls"
_MOST_DRAFTS_UNFOLDED = 8


def scene_of_calls(record: Record) -> Scene:
    """The calls to models and tools, each named for the part that it played."""
    drafts = drafts_of(record)
    graph = call_graph(record, drafts)
    in_sight = {id for draft in drafts for id in draft.versions} if len(drafts) <= _MOST_DRAFTS_UNFOLDED else set()
    scene, labeller = _scene(CALLS, record, graph, in_sight), _CardLabeller(record, graph, drafts)
    cards = {id: labeller.labelled(card, graph[id]) for id, card in scene.cards.items()}
    for id, label in parts_covered(graph).items():
        cards[id] = replace(cards[id], note=cards[id].note or label)
    problem = Given(record.trace.problem) if record.trace else None  # it heads the page already
    return replace(scene, cards=cards).only({node.id for node in graph if node.content != problem or len(graph) == 1})


def scene_of_nodes(record: Record) -> Scene:
    """The graph as it is stored."""
    return _scene("Every node", record, record.graph, set())


def _scene(name: str, record: Record, graph: Graph, in_sight: set[str]) -> Scene:
    outputs = [id for id in record.outputs if id in graph]
    derivation = {*outputs, *record.graph.ancestors(*outputs)}
    hosts = _hosts(graph, derivation, in_sight)
    ends = outputs or ([record.stop.node] if record.stop else [])
    if in_tree := folded_tree(graph, ends):
        hosts = in_tree | {id: in_tree.get(host, host) for id, host in hosts.items() if id in in_tree}
    cards = {node.id: _card(record, graph, node, node.id in derivation, hosts.get(node.id)) for node in graph}
    links = [
        Arrow(parent, child, "derivation" if child in derivation else "plain") for parent, child, _ in graph.edges()
    ]
    return Scene(name, cards, links, next(iter(ends), None))


class _CardLabeller:
    def __init__(self, record: Record, graph: Graph, drafts: list[Draft]) -> None:
        self._record, self._graph, self._drafts = record, graph, drafts
        self._owners = {id: draft for draft in drafts for id in draft.versions}
        winners = [draft.reply.id for draft in drafts if draft.won]
        self._behind_winner = {*winners, *graph.ancestors(*winners)}
        self._drafters = {work_out.__name__, *(title_of(draft.reply.content) for draft in drafts)}
        self._turns: Counter[str] = Counter()

    def labelled(self, card: Card, node: Node) -> Card:
        """The card with a heading and text for the node's role. It must be called in the graph's order."""
        content, value = node.content, getattr(node.content, "value", None)
        if self._record.stop and node.id == self._record.stop.node:
            return card
        if draft := self._owners.get(node.id):
            return self._of_draft(card, node, draft)
        if call := tool_call(node):
            self._turns[node.id] = max(self._turns[parent] for parent in node.parents)
            return replace(
                card,
                heading=f"Tool: {call.name}",
                text=call.arguments or "no arguments",
                note=f"{'Error' if call.failed else 'Result'}: {call.result[:200]}",
                looks=(styles.FAILED, *card.looks) if call.failed else card.looks,
                passages=(Passage("Error" if call.failed else "Result", call.result, raw=True),),
            )
        if hasattr(content, "value"):
            card = replace(card, text=readable(value))
        if isinstance(content, Candidate):
            return self._of_turn(card, node)
        if isinstance(content, Unparsable) and content.prompt in self._drafters:
            return replace(card, heading="Draft")
        if isinstance(content, Given):
            return replace(card, heading=content.name or "Input")
        if node.id in self._record.outputs and value and steps_in(value) is not None:
            return replace(card, heading="Result", text=f"It {answers(value['answer'])}.", raw=False)
        return card

    def _of_turn(self, card: Card, node: Node) -> Card:
        tools = [call.name for child in self._graph.children(node.id) if (call := tool_call(self._graph[child]))]
        earlier = [self._turns[edge.parent] for edge in node.edges if edge.role == "result"]
        if not (tools or earlier):
            return card
        self._turns[node.id] = turn = 1 + max(earlier, default=0)
        card = replace(card, heading=f"{card.heading} · turn {turn}")
        if tools and getattr(node.content, "value", None) is None:
            return replace(card, text=f"Calls {', '.join(dict.fromkeys(tools))}.", raw=False)
        return card

    def _of_draft(self, card: Card, node: Node, draft: Draft) -> Card:
        has_rivals, card = len(self._drafts) > 1, replace(card, raw=False)
        if node.id == draft.reply.id:
            looks = [look for look in card.looks if look is not styles.DISCARDED]
            if has_rivals and draft.won:
                looks.append(styles.WINNER)
            if self._behind_winner and node.id not in self._behind_winner:
                looks.append(styles.PASSED_OVER)
            return replace(
                card,
                heading=draft.name,
                text=readable(getattr(node.content, "value", None)),
                note=f"It {answers(draft.as_written)}.",
                looks=tuple(looks),
            )
        if draft.repairs and node.id == draft.repairs[-1].id:
            text = draft.describe_repairs(self._record.graph)
            return replace(
                card, heading=f"Repair of draft {draft.number}", text=text, note=f"It now {answers(draft.answer)}."
            )
        agreed = f" {agreement_of(self._drafts, draft)}" if has_rivals else ""
        return replace(card, heading="Result", text=f"Draft {draft.number} {answers(draft.answer)}.{agreed}")


def pool_of(node: Node) -> Hashable:
    """A key that is equal for all samples of one prompt on the same inputs."""
    return (node.content.prompt, node.edges) if isinstance(node.content, Candidate | Unparsable) else node.id


def is_judgement(node: Node) -> bool:
    return any(edge.role == "judge" for edge in node.edges)


def has_lost(graph: Graph, node: Node) -> bool:
    choices, checks = graph.marks(node.id, Selection), graph.marks(node.id, Validity)
    outscored = bool(choices) and not any(choice.kept for choice in choices)
    return outscored or isinstance(node.content, Unparsable) or not all(check.valid for check in checks)


def _hosts(graph: Graph, derivation: set[str], in_sight: set[str]) -> dict[str, str]:
    """For each discarded candidate and its descendants, the id of the card to fold it behind."""
    needed = derivation
    if not needed:  # the run did not finish, so whatever has not lost may yet be used
        standing = [node.id for node in graph if not has_lost(graph, node) and not is_judgement(node)]
        needed = {*standing, *graph.ancestors(*standing)}
    needed = needed | in_sight
    folded: dict[str, Node] = {}
    for node in graph:
        if node.edges and node.id not in needed and (has_lost(graph, node) or folded.keys() & node.parents):
            folded[node.id] = node
    winners = {pool_of(node): node.id for node in graph if node.id not in folded}
    hosts: dict[str, str] = {}
    for id, node in folded.items():
        inherited = next((hosts[parent] for parent in node.parents if parent in hosts), None)
        host = inherited or winners.setdefault(pool_of(node), id)
        if host != id:  # if a whole pool was discarded, one candidate stays in sight
            hosts[id] = host
    return hosts


def _card(record: Record, graph: Graph, node: Node, in_derivation: bool, host: str | None) -> Card:
    content = node.content
    if record.stop and node.id == record.stop.node:
        look = styles.PAUSED if record.stop.status == "paused" else styles.STOPPED
        return Card(node.id, title_of(content), record.stop.reason, (look,), raw=True)
    applies = {
        styles.ANSWER: node.id in record.outputs,
        styles.UNREADABLE: isinstance(content, Unparsable),
        styles.DISCARDED: not in_derivation and has_lost(graph, node) and not isinstance(content, Unparsable),
    }
    scores = [f"score {mark.value:.4g}" for mark in graph.marks(node.id, Score)]
    facts, passages = about_call(node, record.samples)
    return Card(
        node.id,
        " · ".join([title_of(content), *scores[-1:]]),
        text_of(content),
        tuple(look for look, holds in applies.items() if holds),
        content.reason if isinstance(content, Unparsable) else "",
        in_derivation,
        raw=not isinstance(getattr(content, "value", None), str),
        host=host,
        facts=about_marks(graph, node.id) | facts | {"Node": f"{content.kind} {node.id}"},
        passages=tuple(passages),
    )


def about_marks(graph: Graph, id: str) -> dict[str, str]:
    facts = {}
    for mark in graph.marks(id):
        match mark:
            case Score(_, value, by):
                facts[f"Score by {by}"] = f"{value:.6g}"
            case Validity(_, valid, by):
                facts[f"Check by {by}"] = "passed" if valid else "failed"
            case Selection(_, kept, by):
                facts["Kept by" if kept else "Passed over by"] = by
            case Replaced(_, by):
                facts["Repaired as"] = f"step {by}"
    return facts


def about_call(node: Node, samples: Mapping[str, Sample]) -> tuple[dict[str, str], list[Passage]]:
    """The tokens and time of a model's reply, and the exchange itself. Nothing for a node that is no reply."""
    content = node.content
    if not isinstance(content, Candidate | Unparsable):
        return {}, []
    prompt = "\n\n".join(f"[{each.role}]\n{_with_calls(each.content, each.parts)}" for each in content.messages)
    reply = _with_calls(content.reply, samples[content.sample].parts if content.sample in samples else ())
    facts, passages = {}, [Passage("Prompt", prompt, raw=True), Passage("Raw reply", reply, raw=True)]
    if isinstance(content, Unparsable):
        facts["Unreadable"] = content.reason
    if sample := samples.get(content.sample):
        if model := sample.model:
            facts["Model"] = model
        facts["Tokens"] = describe_tokens([sample]).replace(" tokens", "")
        facts["Money"] = describe_price([sample])
        facts["Time"] = duration(sample.seconds)
        if sample.reasoning:
            passages.insert(1, Passage("Model's reasoning", sample.reasoning, raw=True))
    return facts, passages


def _with_calls(text: str, parts: Sequence[Part]) -> str:
    calls = (f"{part.name}({as_text(part.arguments)})" for part in parts if isinstance(part, ToolCall))
    return "\n".join(filter(None, [text, *calls]))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"
