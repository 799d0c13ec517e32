"""A problem's graph, folded to what a reader can take in: its busiest results, and where wrong samples turn off."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from thoughtdag.analysis.audits.problem_graph import (
    ProblemGraph,
    SamplePath,
    SharedAnswer,
    SharedResult,
    without_cycles,
)
from thoughtdag.common.strings import counted

MOST_RESULTS = 20
MOST_ANSWERS = 6
_ALL_ARE_SHOWN = 12
"""A graph with no more results than this is not folded."""
_MOST_PARENTS = 4


@dataclass
class Place:
    """A result that is shown, an answer, or all the rarer answers together."""

    id: str
    result: SharedResult | None = None
    answers: list[SharedAnswer] = field(default_factory=list)
    visits: list[tuple[SamplePath, list[int]]] = field(default_factory=list)
    """Each sample that comes here, with the positions of its results since the last places that are shown."""
    parents: dict[str, int] = field(default_factory=dict)
    """How many samples come from each place."""
    right_parents: set[str] = field(default_factory=set)
    """The places from which a right sample comes."""
    turning_off: int = 0
    """How many wrong samples leave the right ones here."""
    is_main: bool = False
    """Whether the answers of at least half of the right samples rest on it."""

    @property
    def value(self) -> str:
        if self.result:
            return self.result.value
        return ", ".join(answer.value for answer in self.answers) or "no answer"

    @property
    def samples(self) -> int:
        return sum(path.audit is not None for path, _ in self.visits)

    @property
    def correct(self) -> bool | None:
        grades = {answer.correct for answer in self.answers}
        return grades.pop() if len(grades) == 1 else None


@dataclass(frozen=True)
class Roads:
    places: dict[str, Place]
    """By id, parents first."""
    folded: int
    """How many results are not shown."""

    @property
    def notice(self) -> str:
        return f"Folded: {counted(self.folded, 'result')} that few samples use." if self.folded else ""


def roads_of(graph: ProblemGraph) -> Roads:
    ends = _ends(graph)
    behind = [_behind_answer(path) for path in graph.paths]
    turns = Counter(_turn(path) for path in graph.paths)
    shown = _results_to_show(graph, behind, turns)
    places = {result.value: Place(result.value, result, turning_off=turns[result.value]) for result in shown}
    edges: Counter[tuple[str, str]] = Counter()
    for path in graph.paths:
        end = None if path.audit is None else ends[id(path.answer)]
        if end:
            places.setdefault(end.id, end)
        _follow(path, end, places, edges, is_right=_shows_the_way(path, graph))
    right = [values for path, values in zip(graph.paths, behind, strict=True) if _shows_the_way(path, graph)]
    on_right_roads = Counter(value for values in right for value in values)
    ordered = {}
    for name, parents in without_cycles(places, edges).items():
        place = ordered[name] = places[name]
        place.parents = {parent: edges[parent, name] for parent in parents[:_MOST_PARENTS]}
        place.is_main = bool(place.correct) or 2 * on_right_roads[name] >= max(1, len(right))
    results_first = sorted(ordered.values(), key=lambda place: 0 if place.result else 1 / place.samples)
    return Roads({place.id: place for place in results_first}, len(graph.results) - len(shown))


def _ends(graph: ProblemGraph) -> dict[int, Place]:
    """The place of each answer, by the answer's identity."""
    ends = {id(None): Place("no answer")}
    rare: dict[bool | None, Place] = defaultdict(lambda: Place(f"other answers {len(rare) + 1}"))
    ranked = sorted(graph.answers, key=lambda answer: not answer.correct)
    for number, answer in enumerate(ranked, 1):
        is_shown = number < MOST_ANSWERS or len(ranked) == MOST_ANSWERS
        ends[id(answer)] = Place(f"answer {number}") if is_shown else rare[answer.correct]
        ends[id(answer)].answers.append(answer)
    return ends


def _shows_the_way(path: SamplePath, graph: ProblemGraph) -> bool:
    """The right samples make the main road. With none, the reference does."""
    return path.is_right if graph.right else path.audit is None


def _behind_answer(path: SamplePath) -> set[str]:
    working = path.steps.working
    return {path.values[position] for position in working.behind(working.answers)}


def _turn(path: SamplePath) -> str | None:
    """The value at which a wrong sample turns off."""
    suspect = path.audit and path.audit.parting
    results = zip(path.steps.working.results, path.values, strict=True)
    return next((value for result, value in results if suspect and result.text == suspect.value), None)


def _results_to_show(graph: ProblemGraph, behind: list[set[str]], turns: Counter[str | None]) -> list[SharedResult]:
    if len(graph.results) <= _ALL_ARE_SHOWN:
        return graph.results
    used = Counter(value for values in behind for value in values)
    turning = {value for value, _ in turns.most_common(MOST_ANSWERS + 1)}
    wanted = [each for each in graph.results if each.samples > 1 or each.in_reference or each.value in turning]
    wanted.sort(key=lambda each: (each.value not in turning, not each.in_reference, -used[each.value], -each.samples))
    return wanted[:MOST_RESULTS]


def _follow(
    path: SamplePath, end: Place | None, places: dict[str, Place], edges: Counter[tuple[str, str]], *, is_right: bool
) -> None:
    """Add one sample's visits, and its edges between the places that are shown."""
    working = path.steps.working
    nearest: list[set[str]] = []  # For each result, the places that it is, or else rests on directly.
    visited: set[str] = set()

    def visit(place: Place, own: list[int], parents: tuple[int, ...]) -> None:
        visited.add(place.id)
        pending, folded = list(parents), set(own)
        while pending:
            position = pending.pop()
            if position not in folded and path.values[position] not in places:
                folded.add(position)
                pending += working.results[position].parents
        place.visits.append((path, sorted(folded)))
        for source in sorted(set().union(*(nearest[position] for position in parents)) - {place.id}):
            edges[source, place.id] += path.audit is not None
            if is_right:
                place.right_parents.add(source)

    for position, (result, value) in enumerate(zip(working.results, path.values, strict=True)):
        if value in places and value not in visited:
            visit(places[value], [position], result.parents)
        nearest.append({value} if value in places else set().union(*(nearest[each] for each in result.parents)))
    if end:
        visit(end, [], working.answers)
