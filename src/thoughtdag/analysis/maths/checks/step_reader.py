"""The pass over one step that picks the check for each statement, and collects what later steps inherit."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import ParamSpec

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable
from thoughtdag.analysis.maths.algebra.equations import Equation, equation_of
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.checks.accusations import is_worked_out
from thoughtdag.analysis.maths.checks.arithmetic import check_values
from thoughtdag.analysis.maths.checks.claims import check_claims, check_remainder
from thoughtdag.analysis.maths.checks.consequences import check_against_solved, learned
from thoughtdag.analysis.maths.checks.continuations import resumed, said_equal
from thoughtdag.analysis.maths.checks.conventions import Conventions, conventions
from thoughtdag.analysis.maths.checks.cues import Cue
from thoughtdag.analysis.maths.checks.identities import check_identity
from thoughtdag.analysis.maths.checks.knowledge import MOST_EQUATIONS, Knowledge
from thoughtdag.analysis.maths.checks.rewrites import check_rewriting
from thoughtdag.analysis.maths.checks.side_pairs import SidePair, constants
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, StatementVerdict
from thoughtdag.analysis.maths.grammar.statements import Statement, plain, statements

MOST_CHARACTERS = 20_000
"""Of one step. The rest is not read, so a longer step is never verified."""

_MOST_WORDS = 600
_EQUATIONS_AHEAD, _STATEMENTS_AHEAD = 4, 30

_MAY_STATE = re.compile(r"[\d=<>\\|]|[^\x00-\x7f’“”—一-鿿，。]")
"""Most steps of prose have no number and no relation, and need not be parsed."""
_Arguments = ParamSpec("_Arguments")


class StepReader:
    def __init__(self, text: str) -> None:
        self.is_whole = len(text) <= MOST_CHARACTERS
        self.text = (
            text if self.is_whole else text[: max(0, *(text.rfind(end, 0, MOST_CHARACTERS) for end in (". ", "\n\n")))]
        )
        self.knowledge = Knowledge()
        self.evaluator = Evaluator()

    @cached_property
    def statements(self) -> list[Statement]:
        return statements(self.text) if _MAY_STATE.search(self.text) else []

    def as_problem(self) -> Knowledge:
        """Read the text as the problem: its equations are remembered, not checked. Only plain values are kept."""
        found = list(filter(None, map(equation_of, self.statements))) if "=" in self.text else []
        knowledge = Knowledge(conventions(self.text, is_problem=True), tuple(found[-MOST_EQUATIONS:]))
        names = [name for equation in found for name in equation.symbols]
        if len(names) == len(set(names)):
            for equation in found[:MOST_EQUATIONS]:
                knowledge = learned(equation, knowledge, self.evaluator) if equation.is_assignment else knowledge
        return knowledge

    def verdicts(
        self, inherited: Knowledge, sequel: "StepReader | None"
    ) -> Iterator[tuple[Statement, StatementVerdict]]:
        """Each statement's verdict, or None if it looks checkable but is in doubt. This also updates `knowledge`."""
        self.knowledge = inherited._replace(conventions=inherited.conventions | conventions(self.text))
        position = 0
        for index, statement in enumerate(self.statements):
            if not statement.relations:
                if index and (joined := said_equal(self.statements[index - 1], statement)):
                    yield from ((joined, verdict) for verdict in self._of_links(joined, Cue(""), None))
                continue
            words, position = self.text[position : statement.start], max(position, statement.end)
            ahead = partial(self._ahead, index, sequel)
            if verdict := _attempt(check_remainder, statement, self.evaluator):
                yield statement, verdict
            verdicts = self._of_statement(statement, self._cue(words), ahead)
            yield from ((statement, verdict) for verdict in verdicts)
        self.knowledge = self.knowledge._replace(words=self._cue(f"{self.text[position:]}\n").words)
        if not self.knowledge.conventions.other_base:
            yield from check_claims(self.text, self.statements, self.evaluator)

    def calculations(self, given: Conventions) -> Iterator[tuple[Statement, StatementVerdict]]:
        """The verdicts on the equalities that are all numbers, with nothing inherited but conventions."""
        known = given | conventions(self.text)
        for statement in self.statements:
            if verdict := statement.relations and _attempt(check_remainder, statement, self.evaluator):
                yield statement, verdict
            for at, (left, relation, right) in enumerate(statement.links()):
                if relation == "=" and left.is_numeric and right.is_numeric and not (left.letters or right.letters):
                    link = SidePair(
                        left=left,
                        relation=relation,
                        right=right,
                        statement=statement,
                        evaluator=self.evaluator,
                        known={},
                        conventions=known,
                        position=at,
                    )
                    if not (left.trees and right.trees):
                        yield statement, None
                    elif not link.is_bare or statement.modulus:
                        verdict = check_values(link)
                        yield statement, None if isinstance(verdict, Fails) and not is_worked_out(link) else verdict

    def _cue(self, text: str) -> Cue:
        """The words since the last statement. If they begin a new case, the old one's values are dropped."""
        words = self.knowledge.words + plain(text)
        if (self.knowledge.solved or self.knowledge.pending or self.knowledge.disputed) and Cue(words).branches:
            self.knowledge = self.knowledge.in_a_new_case()
        return Cue(words[-_MOST_WORDS:], self.knowledge.earlier_words + words[-_MOST_WORDS:])

    def _ahead(self, index: int, sequel: "StepReader | None") -> Iterator[Equation]:
        own = self.statements[index + 1 : index + _STATEMENTS_AHEAD]
        following = chain(own, sequel.statements[:_STATEMENTS_AHEAD] if sequel else ())
        yield from islice(filter(None, map(equation_of, following)), _EQUATIONS_AHEAD)

    def _of_statement(
        self, statement: Statement, cue: Cue, ahead: Callable[[], Iterator[Equation]]
    ) -> Iterator[StatementVerdict]:
        verdict: StatementVerdict = None
        if joined := resumed(self.knowledge.last, statement, cue):
            yield from self._of_links(joined, cue, None)
        yield from self._of_links(statement, cue, ahead)

        # One of several alternatives need not hold, and nothing follows from it.
        is_alternative = cue.is_alternative or statement.after.lstrip(" \\").startswith("or ")
        stated = equation_of(statement)
        equation = (
            None
            if is_alternative
            or (stated and stated.symbols & {"e", "i"} and constants(statement.sides, self.knowledge.conventions))
            else stated
        )
        if equation:
            verdict = self._against_earlier(equation, cue)
            self.knowledge = learned(equation, self.knowledge, self.evaluator)
        if verdict:
            yield verdict
        self.knowledge = self.knowledge._replace(
            equations=(*self.knowledge.equations, *filter(None, [stated]))[-MOST_EQUATIONS:],
            last=None if is_alternative else statement,
            previous=equation,
            rewriting=verdict == HOLDS or cue.rewrites or (cue.substitutes and "equations" not in cue.recent),
            words="",
            earlier_words=cue.recent[-_MOST_WORDS // 4 :],
        )

    def _of_links(
        self, statement: Statement, cue: Cue, ahead: Callable[[], Iterator[Equation]] | None
    ) -> Iterator[StatementVerdict]:
        """Without `ahead`, the words have said that the sides are the same, so they are no equation to solve."""
        known = constants(statement.sides, self.knowledge.conventions)
        for at, (left, relation, right) in enumerate(statement.links()):
            link = SidePair(left, relation, right, statement, self.evaluator, known, self.knowledge.conventions, at)
            if not (left.trees and right.trees):
                if left.is_numeric and right.is_numeric:
                    yield None
            elif not link.unknowns:
                yield check_values(link)
            elif relation == "=" and not statement.modulus:
                verdict = _attempt(check_identity, link, cue, self.knowledge, ahead() if ahead else None)
                if verdict or (left.symbols == right.symbols and len(statement.sides) > 2):
                    yield verdict

    def _against_earlier(self, equation: Equation, cue: Cue) -> StatementVerdict:
        doubtful = self.knowledge.conventions.moduli or "i" in equation.symbols
        for check in (check_rewriting, check_against_solved):
            if verdict := _attempt(check, equation, cue, self.knowledge, self.evaluator):
                return None if doubtful and verdict != HOLDS else verdict
        return None


def _attempt(
    check: Callable[_Arguments, StatementVerdict], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> StatementVerdict:
    try:
        return check(*args, **kwargs)
    except Undecidable:
        return None
