"""The graph of one problem: the results that its samples compute, joined by value, and the answers that they give."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.audits.workings import TraceWorking, working_of_reference, working_of_trace
from thoughtdag.analysis.graders import same_answer
from thoughtdag.common.notebooks import Displayed
from thoughtdag.common.strings import without_shared_folders
from thoughtdag.graph import Json

T = TypeVar("T", bound=Hashable)

_MOST_RIVALS = 50
"""How many distinct answers a new one is compared with. Past that, only the same text is the same answer."""


@dataclass
class SharedResult:
    """A value that some of a problem's samples compute.

    Attributes:
        value: In digits, such as `24`, `-0.5` or `2/3`.
        calculation: The words of the first right sample that computes it, or else of the first that does.
        samples: How many samples compute it.
        right: How many of those end on a right answer.
        parents: The values of the results from which a sample first computes it.
        givens: The problem's own numbers that go into it.
        in_reference: Whether the worked reference solution computes it. The reference is not counted as a sample.

    Example:
        >>> first = audit("examples/traces.jsonl", problem="jars").graph.results[0]
        >>> first.value, first.samples, first.right
        ('24', 2, 2)
    """

    value: str
    calculation: str
    samples: int = 0
    right: int = 0
    parents: list[str] = field(default_factory=list)
    givens: list[str] = field(default_factory=list)
    in_reference: bool = False


@dataclass
class SharedAnswer:
    """An answer that some of a problem's samples give.

    Attributes:
        value: As the first of them wrote it.
        correct: None if it was not graded.
        samples: How many samples give it.

    Example:
        >>> [(each.value, each.samples) for each in audit("examples/traces.jsonl", problem="jars").graph.answers]
        [('19', 2), ('21', 1)]
    """

    value: str
    correct: bool | None
    samples: int = 0


@dataclass(frozen=True)
class SamplePath:
    """One sample's way through the graph. The reference has one too, with no audit."""

    name: str
    audit: TraceAudit | None
    steps: TraceWorking
    values: list[str]
    """The graph's value for each of its results."""
    answer: SharedAnswer | None

    @property
    def is_right(self) -> bool:
        return bool(self.audit and self.audit.correct)


@dataclass(frozen=True)
class ProblemGraph(Displayed):
    """What all the samples of one problem compute and answer, as `audit(..., problem=ID).graph` gives it.

    Attributes:
        id: The problem's id.
        problem: Its text.
        samples: How many samples there are.
        right: How many of them end on a right answer.
        results: Each after its parents.
        answers: The commonest first. A sample that gives no answer is in none of them.

    Example:
        >>> graph = audit("examples/traces.jsonl", problem="jars").graph
        >>> [(result.value, result.parents) for result in graph.results]
        [('24', []), ('19', ['24']), ...]
    """

    id: str
    problem: str
    samples: int
    right: int
    results: list[SharedResult]
    answers: list[SharedAnswer]
    paths: list[SamplePath] = field(repr=False)

    def to_json(self) -> Json:
        """The graph as `thoughtdag audit --problem ID --json` prints it."""
        counts = {"id": self.id, "samples": self.samples, "right": self.right}
        return counts | {"results": list(map(vars, self.results)), "answers": list(map(vars, self.answers))}


def problem_graph(id: str, audits: Sequence[TraceAudit], systems: Sequence[str]) -> ProblemGraph:
    """Join the samples of one problem. `systems` names the system of each."""
    answers: dict[tuple[str, bool | None], SharedAnswer] = {}
    results: dict[Fraction, SharedResult] = {}
    edges: Counter[tuple[str, str]] = Counter()
    paths = []
    if reference := next(filter(None, (working_of_reference(audit.trace) for audit in audits)), None):
        paths.append(SamplePath("the reference", None, reference, _join(reference, None, results, edges), None))
    for audit, name in zip(audits, _names(audits, systems), strict=True):
        steps = working_of_trace(audit.trace)
        paths.append(SamplePath(name, audit, steps, _join(steps, audit, results, edges), _count_answer(audit, answers)))
    by_value = {result.value: result for result in results.values()}
    parents = without_cycles(by_value, edges)
    for value, own in parents.items():
        by_value[value].parents = own
    distinct = {(answer.value, answer.correct): answer for answer in answers.values()}
    return ProblemGraph(
        id=id,
        problem=next((audit.trace.problem for audit in audits if audit.trace.problem), ""),
        samples=len(audits),
        right=sum(path.is_right for path in paths),
        results=[by_value[value] for value in parents],
        answers=sorted(distinct.values(), key=lambda answer: -answer.samples),
        paths=paths,
    )


def _names(audits: Sequence[TraceAudit], systems: Sequence[str]) -> list[str]:
    """Each sample's id, with its system if there are several, and with its number if the ids repeat."""
    names = [audit.trace.id for audit in audits]
    if len(set(systems)) > 1:
        shown = dict(zip(systems, without_shared_folders([system.strip() for system in systems]), strict=True))
        names = [f"{name} of {shown[system]}" for name, system in zip(names, systems, strict=True)]
    if len(set(names)) < len(names):
        names = [f"{name}, sample {number}" for number, name in enumerate(names, 1)]
    return names


def _join(
    steps: TraceWorking,
    audit: TraceAudit | None,
    results: dict[Fraction, SharedResult],
    edges: Counter[tuple[str, str]],
) -> list[str]:
    """Count one sample in. Where it computes a value again, as a check does, only the first time counts."""
    values: list[str] = []
    seen = set()
    for computed in steps.working.results:
        if computed.value not in results:
            results[computed.value] = SharedResult(computed.text, computed.calculation)
        result = results[computed.value]
        values.append(result.value)
        if result.value in seen:
            continue
        seen.add(result.value)
        if audit is None:
            result.in_reference = True
        else:
            if audit.correct and not result.right:
                result.calculation = computed.calculation
            result.samples += 1
            result.right += bool(audit.correct)
        edges.update((parent, result.value) for parent in dict.fromkeys(values[at] for at in computed.parents))
        givens = (f"{each:.12g}" for each in computed.operands if steps.working.first_stated[each] < 0)
        result.givens = list(dict.fromkeys([*result.givens, *givens]))
    return values


def _count_answer(audit: TraceAudit, answers: dict[tuple[str, bool | None], SharedAnswer]) -> SharedAnswer | None:
    if (text := audit.trace.answer) is None:
        return None
    if (text, audit.correct) not in answers:
        rivals = (each for each in list(answers.values())[:_MOST_RIVALS] if each.correct == audit.correct)
        same = next((each for each in rivals if same_answer(text, each.value, {})), None)
        answers[text, audit.correct] = same or SharedAnswer(text, audit.correct)
    answers[text, audit.correct].samples += 1
    return answers[text, audit.correct]


def without_cycles(nodes: Iterable[T], edges: Mapping[tuple[T, T], int]) -> dict[T, list[T]]:
    """Each node's parents, the commonest first, in an order that has parents before children.

    One sample may compute a from b, and another b from a. The edge that would close such a cycle is left out.
    """
    wanted: dict[T, list[T]] = {node: [] for node in nodes}
    for parent, child in sorted(edges, key=lambda edge: -edges[edge]):
        wanted[child].append(parent)
    placed: dict[T, list[T]] = {}
    begun = set()
    # To start at the busiest edge keeps that one.
    starts = [child for _, child in sorted(edges, key=lambda edge: -edges[edge])]
    for start in [*starts, *wanted]:
        pending = [] if start in begun else [(start, iter(wanted[start]))]
        begun.add(start)
        while pending:
            node, parents = pending[-1]
            if (unseen := next((each for each in parents if each not in begun), None)) is not None:
                begun.add(unseen)
                pending.append((unseen, iter(wanted[unseen])))
            else:
                placed[node] = [each for each in wanted[node] if each in placed]
                pending.pop()
    return placed
