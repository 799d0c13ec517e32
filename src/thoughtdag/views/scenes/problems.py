"""The scene of a problem's graph: a card for the givens, for each result that is shown, and for each answer."""

from thoughtdag.analysis.audits.problem_graph import ProblemGraph, SamplePath
from thoughtdag.common.strings import counted, shorten
from thoughtdag.graph import Computed, Edge, Graph, Node
from thoughtdag.views.roads import Place, roads_of
from thoughtdag.views.scenes import styles
from thoughtdag.views.scenes.scene import Arrow, Card, Passage, Scene

_GIVEN = "given"
_MOST_SAMPLES = 60
_MOST_STEPS = 8


def scene_of_problem(graph: ProblemGraph) -> Scene:
    roads = roads_of(graph)
    places = roads.places.values()
    givens = dict.fromkeys(given for place in places if place.result for given in place.result.givens)
    cards = {_GIVEN: Card(_GIVEN, "Given", ", ".join(givens) or "the problem", in_derivation=True, raw=True)}
    links = []
    for place in places:
        cards[place.id] = _card(place, graph)
        for parent, count in (place.parents or {_GIVEN: place.samples}).items():
            is_main = place.is_main and cards[parent].in_derivation and parent in {_GIVEN, *place.right_parents}
            links.append(Arrow(parent, place.id, "main" if is_main else "plain", f"{count:,}" if count else ""))
    start = max((place for place in places if place.turning_off), key=lambda place: place.turning_off, default=None)
    notices = (f"{roads.notice} A card's details give the steps that lead to it.",) if roads.notice else ()
    return Scene("Problem", cards, links, start.id if start else _GIVEN, notices)


def drawn_problem(graph: ProblemGraph) -> Graph:
    """The scene as a graph, for the languages that draw one."""
    scene = scene_of_problem(graph)
    nodes = []
    for id, card in scene.cards.items():
        text = " ".join([f"{card.heading}.", card.text, *(f"({look.name})" for look in card.looks)])
        edges = tuple(Edge(link.parent) for link in scene.links if link.child == id)
        nodes.append(Node(id, Computed("node", text), edges))
    return Graph(nodes)


def _share_of(place: Place, graph: ProblemGraph) -> str:
    """Such as "5 of 8 samples, 4 end right"."""
    samples = f"{place.samples:,} of {counted(graph.samples, 'sample')}"
    if place.result is None or not any(answer.correct is not None for answer in graph.answers):
        return samples
    if not place.result.samples:
        return "only the reference"
    return f"{samples}, {place.result.right:,} right"


def _card(place: Place, graph: ProblemGraph) -> Card:
    applies = {
        styles.RIGHT_ANSWER: place.correct is True,
        styles.WRONG_ANSWER: place.result is None and (place.correct is False or not place.answers),
        styles.TURNS_OFF: place.turning_off > 0,
        styles.IN_REFERENCE: bool(place.result and place.result.in_reference),
    }
    if place.result:
        heading, text = place.value, shorten(place.result.calculation, 90)
    else:
        heading, text = "Answer" if len(place.answers) < 2 else "Other answers", shorten(place.value, 120)
    visits = sorted(place.visits, key=lambda visit: visit[0].is_right)[:_MOST_SAMPLES]
    return Card(
        place.id,
        f"{heading}: {_share_of(place, graph)}",
        text,
        tuple(look for look, holds in applies.items() if holds),
        in_derivation=place.is_main,
        facts={"Samples that turn off here": f"{place.turning_off:,}"} if place.turning_off else {},
        passages=tuple(_passage(path, positions, is_end=place.result is None) for path, positions in visits),
    )


def _passage(path: SamplePath, positions: list[int], *, is_end: bool) -> Passage:
    """The steps by which one sample comes to a place."""
    steps, audit = path.steps, path.audit
    numbers = list(dict.fromkeys(steps.working.results[position].step for position in positions))
    if is_end and steps.ids:
        numbers = list(dict.fromkeys([*numbers, len(steps.ids) - 1]))
    lines = [f"Step {steps.ids[at]}: {shorten(steps.texts[at], 400)}" for at in numbers[-_MOST_STEPS:]]
    if audit and audit.parting and (is_end or audit.parting.step in numbers):
        lines.append(f"Suspect: step {audit.suspect} {audit.parting.reason}.")
    outcome = f" ({audit.outcome})" if audit and audit.outcome else ""
    return Passage(f"{path.name}{outcome}", "\n".join(lines))
