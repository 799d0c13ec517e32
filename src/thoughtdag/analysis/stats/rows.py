"""`RowResult`, the one row of results that every summary, comparison and page is counted from, and a table of them."""

import dataclasses
import itertools
import operator
import pickle
import sqlite3
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from thoughtdag.analysis.audits.analyses import FOUND
from thoughtdag.analysis.audits.closeness import count_edges, is_summary
from thoughtdag.analysis.audits.outcomes import TraceOutcome
from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.audits.workings import reply_steps
from thoughtdag.analysis.readers.gold import problem_key
from thoughtdag.analysis.stats.sharing import MOST_SAMPLES, RightSample, Sharing, sharing_of
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Finding, Json, Step
from thoughtdag.graph.values import digest
from thoughtdag.inputs.rows import Fields, identifier

GROUPINGS = ("class", "model", "file", "task", "split", "difficulty", "strategy")
MODEL_LABELLED = "model-labelled"
_LONGEST_ANSWER = 200
_MOST_KEPT = 32_000_000
"""Bytes of right samples, for each part of a table."""


@dataclass(slots=True)
class RowResult:
    """The result of one trace, or of one strategy's attempt at one problem, as in `EvalReport.rows`.

    Attributes:
        id: The problem's id.
        strategy: The strategy's name.
        sample: Which of its attempts at this problem it is, from 1.
        answer, gold: Its answer and the reference answer, cut at 200 characters. None for the benchmark tasks.
        correct: None if it was not scored. An undecided answer is not correct.
        outcome: `correct`, `wrong`, `no-answer` or another outcome, as in an audit.
        score: The grader's number or, for `merge`, the model's mark.
        errors: For the benchmark tasks, the number of errors in the answer.

    Example:
        >>> report = evaluate("examples/problems.csv", ["cot"], limit=2, model=lambda text: "The answer is 19.")
        >>> [(row.id, row.gold, row.correct) for row in report.rows]
        [('jars', '19', True), ('tiles', '17', False)]
    """

    id: str | None = None
    strategy: str = ""
    sample: int = 1
    answer: str | None = None
    gold: str | None = None
    correct: bool | None = None
    outcome: TraceOutcome | None = None
    score: float | None = None
    errors: int | None = None

    trace: str = ""
    source: str = ""
    line: int | None = None
    position: int = 0
    """Its place among the rows of its table."""
    system: str = ""
    """Its model and strategy, or else its file. Samples of different systems are never pooled for pass@k or votes."""
    labels: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    """Shared by the samples of one problem. Without it, the row is a problem of its own."""
    text: str | None = None
    """A digest of the problem's text."""
    cluster: str | None = None

    grader: str = ""
    matches: bool | None = None
    """Our own verdict, also where the log's grade is the score."""
    recorded: float | None = None
    reduced: float | None = None
    rank: float | None = None
    """What ranks it among its problem's samples."""
    is_lost: bool = False
    """It would have been scored, but its request, its record or its grader failed."""
    malformed: bool = False
    closeness: float | None = None
    verified: bool = False
    """A step behind the answer was verified, and none was refuted."""
    refuted: bool = False

    characters: int = 0
    tokens: int | None = None
    paid_tokens: int | None = None
    """For a run: those of all its samples, in and out."""
    dollars: float | None = None
    shape: tuple[float, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)
    thinking: dict[str, int] = field(default_factory=dict)
    findings: tuple[tuple[str, str], ...] = ()
    """Each one's code and severity."""
    analyses: dict[str, Json] = field(default_factory=dict)
    right_sample: RightSample | None = field(default=None, repr=False, compare=False)
    """The text of a right trace, on its way to the table, which keeps it apart."""


def row_of(audit: TraceAudit, file: str = "", *, across_files: bool = False, cluster: str | None = None) -> RowResult:
    """The audit's row. `file` stands for its system if it names no model, and `cluster` is a column's name."""
    trace, graph, output = audit.trace, audit.trace.graph, audit.trace.output
    given = trace.labels | {"class": audit.grade, "file": file or None}
    labels = {by: name for by in (*GROUPINGS, "step", "domain") if (name := identifier(given.get(by))) is not None}
    if step := labels.pop("step", None):
        labels["model"] = f"{labels.get('model', '')} {'step ' * step.isdecimal()}{step}".strip()
    text = problem_key(trace.problem) if trace.problem else None
    key = text
    if trace.problem_id is not None:
        # Two files may give one id to different problems, so there the text or the gold answer counts too.
        beside = (text or trace.gold) if across_files else None
        key = digest(labels.get("task"), labels.get("domain"), trace.problem_id, beside, length=20)
    statuses = set(map(audit.status, audit.derivation))
    counts = Counter(audit.status(node.id) for node in graph if isinstance(node.content, Step) or is_summary(node))
    totals = {"nodes": len(graph), "edges": count_edges(graph), "doubted": len(audit.doubted)}
    if str((trace.row | trace.labels).get("annotation")).startswith(MODEL_LABELLED):
        totals["model_labelled"] = 1
    return RowResult(
        id=trace.problem_id,
        strategy=labels.get("strategy", ""),
        answer=trace.answer and shorten(trace.answer, _LONGEST_ANSWER),
        gold=trace.gold and shorten(trace.gold, _LONGEST_ANSWER),
        correct=False if audit.outcome == "undecided" else audit.correct,
        outcome=audit.outcome,
        score=audit.score,
        trace=trace.id,
        source=trace.source,
        line=trace.line,
        system=f"{labels.get('model', file)} {labels.get('strategy', '')}",
        labels=labels,
        key=key,
        text=text,
        cluster=cluster and identifier(Fields(trace.labels | trace.row).find(cluster)),
        grader=audit.grader_named,
        matches=audit.matches,
        recorded=output.recorded if output else None,
        reduced=output.reduced if output else None,
        rank=output.score if output else None,
        is_lost=audit.is_lost,
        malformed=not audit.well_formed and audit.outcome != "failed",
        # Replies that are all broken beyond reading have a PRR of 0, not an unknown one.
        closeness=0.0 if trace.declares_parents and not audit.well_formed else audit.closeness,
        verified=audit.well_formed and "verified" in statuses and "refuted" not in statuses,
        refuted=bool(audit.refuted or (audit.thinking and audit.thinking.false_steps)),
        characters=audit.characters,
        tokens=audit.tokens,
        shape=dataclasses.astuple(audit.shape) if audit.shape else (),
        counts={**counts, **totals, "closed": int(bool(audit.closed))},  # type: ignore[dict-item]
        thinking=audit.thinking.counts() if audit.thinking else {},
        # Some suspects are found only later, so none is counted.
        findings=tuple((each.code, each.severity) for each in audit.findings if each.code != "suspect-step"),
        analyses={name: FOUND if isinstance(value, Finding) else value for name, value in audit.analyses.items()},
    )


def right_sample_of(audit: TraceAudit) -> RightSample | None:
    trace = audit.trace
    if audit.outcome != "correct":
        return None
    thinking = trace.output.thinking if trace.output else ""
    return RightSample(trace.problem, thinking, tuple(reply_steps(trace).values()), trace.answer)


Cluster: TypeAlias = list[list[RowResult]]
"""Problems that are not independent, each as its rows. Without `--cluster`, that is one problem."""


class RowTable:
    """Rows, each in a numbered part. They are kept in a temporary file, so that memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "PRAGMA cache_size = -256; CREATE TABLE rows (part, cluster, problem, name, row);"
            "CREATE INDEX parts ON rows (part); CREATE TABLE samples (part, problem, sample);"
            "CREATE INDEX problems ON samples (problem, part)"
        )
        self._kept: Counter[int] = Counter()
        self.size = 0
        self.has_clusters = False

    def add(self, row: RowResult, part: int = 0) -> None:
        row.position, self.size = self.size, self.size + 1
        self.has_clusters |= row.cluster is not None
        problem = row.key or row.position
        if row.right_sample and row.key and self._kept[part] < _MOST_KEPT:
            sample = pickle.dumps(row.right_sample)
            self._kept[part] += len(sample)
            self._database.execute("INSERT INTO samples VALUES (?, ?, ?)", (part, row.key, sample))
        row.right_sample = None
        cluster = problem if row.cluster is None else digest(row.labels.get("task"), row.cluster)
        name = digest(row.source, row.system, row.labels.get("task"), row.labels.get("domain"), row.trace, length=20)
        self._database.execute(
            "INSERT INTO rows VALUES (?, ?, ?, ?, ?)",
            (part, cluster, problem, name if row.source else None, pickle.dumps(row)),
        )

    def clusters(self, parts: Collection[int] = (0,)) -> Iterator[Cluster]:
        found = self._database.execute(
            f"SELECT cluster, problem, row FROM rows WHERE {_among(parts)} ORDER BY cluster, problem, rowid"
        )
        for _, cluster in itertools.groupby(found, operator.itemgetter(0)):
            problems = itertools.groupby(cluster, operator.itemgetter(1))
            yield [[pickle.loads(row) for _, _, row in rows] for _, rows in problems]

    def sharing(self, parts: Collection[int] = (0,)) -> Sharing | None:
        """What the right samples of each problem have in common. The parts must hold one system."""
        several = f"SELECT problem FROM samples WHERE {_among(parts)} GROUP BY problem HAVING count(*) > 1"
        first = f"SELECT sample FROM samples WHERE problem = ? AND {_among(parts)} ORDER BY rowid LIMIT {MOST_SAMPLES}"
        return sharing_of(
            [pickle.loads(sample) for (sample,) in self._database.execute(first, problem)]
            for problem in self._database.execute(several)
        )

    def repeated_ids(self, parts: Collection[int] = (0,)) -> tuple[int, str]:
        """How many rows have the id of an earlier one in their file, and one such id."""
        names = f"SELECT rowid AS at, count(*) - 1 AS more FROM rows WHERE name NOT NULL AND {_among(parts)}"
        ((count, at),) = self._database.execute(f"SELECT total(more), min(at) FROM ({names} GROUP BY name HAVING more)")
        example = self._database.execute("SELECT row FROM rows WHERE rowid = ?", (at,)).fetchone()
        return int(count), pickle.loads(example[0]).trace if example else ""

    def share_a_problem(self, parts: Collection[int], others: Collection[int]) -> bool:
        one, other = (f"SELECT problem FROM rows WHERE {_among(each)}" for each in (parts, others))
        return self._database.execute(f"{one} INTERSECT {other} LIMIT 1").fetchone() is not None


def _among(parts: Collection[int]) -> str:
    return f"part IN ({', '.join(map(str, parts))})"
