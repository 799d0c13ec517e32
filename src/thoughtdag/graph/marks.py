"""Marks: facts added to a node after it was made, such as scores and verdicts. Its status is derived from them."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from thoughtdag.graph.nodes import Json


@dataclass(frozen=True, slots=True)
class Score:
    """A mark with the score that a judge gave a candidate, in `Pool.score`.

    Attributes:
        kind: `score`.
        node: The candidate's id.
        value: The score. Higher is better.
        by: The name of the judging function or prompt.

    Example:
        >>> result = generate(prompt(str)(lambda: "Name a bird.")).score(len).run(model=lambda text: "owl")
        >>> result.graph.marks(result.outputs[0], Score)
        [Score(node='...', value=3.0, by='len')]
    """

    kind: ClassVar[str] = "score"
    node: str
    value: float
    by: str


@dataclass(frozen=True, slots=True)
class Validity:
    """A mark that says whether a candidate passed the check of `Pool.validate`.

    Attributes:
        kind: `validity`.
        node: The candidate's id.
        valid: Whether it passed.
        by: The name of the checking function or prompt.

    Example:
        >>> result = generate(prompt(str)(lambda: "6 * 7?")).validate(str.isdigit).run(model=lambda text: "42")
        >>> result.graph.marks(result.outputs[0], Validity)
        [Validity(node='...', valid=True, by='isdigit')]
    """

    kind: ClassVar[str] = "validity"
    node: str
    valid: bool
    by: str


@dataclass(frozen=True, slots=True)
class Selection:
    """A mark that says whether a choice among several candidates kept this one.

    Attributes:
        kind: `selection`.
        node: The candidate's id.
        kept: Whether it was chosen.
        by: `first`, `vote`, `keep_best`, or the name of the function given to `select`.

    Example:
        >>> result = generate(prompt(int)(lambda: "6 * 7?"), n=3).vote().run(model=lambda text: "42")
        >>> result.graph.marks(result.outputs[0], Selection)
        [Selection(node='...', kept=True, by='vote')]
    """

    kind: ClassVar[str] = "selection"
    node: str
    kept: bool
    by: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """A mark with a check's verdict on a step. A step without one is unchecked.

    Attributes:
        kind: `verdict`.
        node: The step's id.
        status: `verified` or `refuted`.
        witness: The evidence, such as the right value of a wrong calculation.
        by: The check's name.

    Example:
        >>> steps = Graph([Node("1", Step("6 * 7 = 43"))], [Verdict("1", "refuted", "6 * 7 is 42")])
        >>> steps.marks("1", Verdict)[0].status
        'refuted'
    """

    kind: ClassVar[str] = "verdict"
    node: str
    status: Literal["verified", "refuted"]
    witness: str = ""
    by: str = "math"


@dataclass(frozen=True, slots=True)
class Replaced:
    """A mark that says that a repair or a revision has superseded a step.

    Attributes:
        kind: `replaced`.
        node: The old step's id.
        by: The id of the step that takes its place.

    Example:
        >>> steps = Graph([Node("1", Step("6 * 7 = 43")), Node("1.1", Step("6 * 7 = 42"))], [Replaced("1", "1.1")])
        >>> steps[steps.marks("1", Replaced)[0].by].content.text
        '6 * 7 = 42'
    """

    kind: ClassVar[str] = "replaced"
    node: str
    by: str


@dataclass(frozen=True, slots=True)
class Review:
    """A mark with the critic's verdict on a proposal, in a Diagram of Thought trace.

    Attributes:
        kind: `review`.
        node: The proposal's id.
        status: `validated` or `invalidated`.
        by: The id of the critic's node.
        just: The id of the node that justifies the verdict, if one is named.

    Example:
        >>> Review("2", "validated", by="3").status
        'validated'
    """

    kind: ClassVar[str] = "review"
    node: str
    status: Literal["validated", "invalidated"]
    by: str
    just: str | None = None


@dataclass(frozen=True, slots=True)
class Proposition:
    """A mark with a proposal's claim as data, from `@prop` in a Diagram of Thought trace.

    Attributes:
        kind: `proposition`.
        node: The proposal's id.
        value: The claim, as JSON.

    Example:
        >>> Proposition("2", {"gt": [4, 2]}).value
        {'gt': [4, 2]}
    """

    kind: ClassVar[str] = "proposition"
    node: str
    value: Json


@dataclass(frozen=True, slots=True)
class Relation:
    """A mark for a Diagram of Thought trace's claim that one proposal entails, or is equivalent to, another.

    Attributes:
        kind: `relation`.
        node: The first proposal's id.
        relation: `entails` or `eq`.
        other: The second proposal's id.
        witness: The id of the node that is cited as evidence, if any.

    Example:
        >>> Relation("2", "entails", "4").other
        '4'
    """

    kind: ClassVar[str] = "relation"
    node: str
    relation: Literal["entails", "eq"]
    other: str
    witness: str | None = None


@dataclass(frozen=True, slots=True)
class Opinion:
    """A mark with a critic model's judgement of a step that the exact check could not decide. It proves nothing.

    Attributes:
        kind: `opinion`.
        node: The step's id.
        sound: Whether the model thinks that the step is right.
        reason: The model's explanation.
        by: The model's name.

    Example:
        >>> Opinion("3", sound=False, reason="It ignores the broken jars.", by="openai:judge").sound
        False
    """

    kind: ClassVar[str] = "opinion"
    node: str
    sound: bool
    reason: str
    by: str


@dataclass(frozen=True, slots=True)
class Written:
    """A mark that says who wrote a step.

    Attributes:
        kind: `written`.
        node: The step's id.
        by: `model`; `recalculation`, for a value that exact arithmetic corrected; or `strategy`, for its own code.
        reply: For the model, the id of its reply's node in the run's graph of calls.

    Example:
        >>> Written("1.1", by="recalculation").reply is None
        True
    """

    kind: ClassVar[str] = "written"
    node: str
    by: Literal["model", "recalculation", "strategy"]
    reply: str | None = None


Mark: TypeAlias = (
    Score | Validity | Selection | Verdict | Replaced | Review | Proposition | Relation | Opinion | Written
)
