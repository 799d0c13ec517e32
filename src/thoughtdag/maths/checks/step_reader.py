"""The pass over one step that picks the check for each statement, and collects what later steps inherit."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import ParamSpec

from thoughtdag.maths.algebra.arithmetic import Undecidable
from thoughtdag.maths.algebra.equations import Equation, equation_of
from thoughtdag.maths.algebra.evaluator import Evaluator
from thoughtdag.maths.checks.arithmetic import check_values
from thoughtdag.maths.checks.claims import check_claims, check_remainder, may_hold_claims
from thoughtdag.maths.checks.consequences import check_against_solved, check_values_put_in, learned
from thoughtdag.maths.checks.continuations import resumed, said_equal
from thoughtdag.maths.checks.conventions import conventions
from thoughtdag.maths.checks.cues import Cue
from thoughtdag.maths.checks.identities import check_identity
from thoughtdag.maths.checks.knowledge import MOST_EQUATIONS, Knowledge
from thoughtdag.maths.checks.rewrites import check_condition, check_rewriting
from thoughtdag.maths.checks.side_pairs import SidePair, constants
from thoughtdag.maths.checks.verdicts import HOLDS, StatementVerdict
from thoughtdag.maths.grammar.statements import Side, Statement, plain, statements

MOST_CHARACTERS = 20_000
"""Of one step. The rest is not read, so a longer step is never verified."""

_MOST_WORDS = 600
_EQUATIONS_AHEAD, _STATEMENTS_AHEAD = 4, 30

_RELATION = re.compile(r"[=＝≈≠<>≤≥⩽⩾≡∣∤]|\\(?:approx|simeq|n?mid|equiv|[lg]t|[lgn]eq?|[lg]eqslant)(?![a-z])")
_DEFINITION = re.compile(r"(?:\A|[,.:$]|\\[(\[]|[a-z]{2} ) *[A-Za-z](?:_\w)? ?=")
_DIGIT = re.compile(r"\d")
_EQUAL_IN_WORDS = re.compile(
    r"equal|[Ss]implif|reduces|[Ee]xpand|evaluates|factor|written|(?:plus|minus|times|by|of|modulo) \S+ is "
)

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
        return statements(self.text)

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
        if inherited.is_partial and not _may_be_checkable(self.text):
            return
        self.knowledge = inherited._replace(conventions=inherited.conventions | conventions(self.text))
        position = 0
        is_connected = not inherited.is_partial or _are_connected(self.statements)
        for index, statement in enumerate(self.statements):
            if not statement.relations:
                if index and (joined := said_equal(self.statements[index - 1], statement)):
                    yield from ((joined, verdict) for verdict in self._of_links(joined, Cue(""), None))
                continue
            words, position = self.text[position : statement.start], max(position, statement.end)
            ahead = partial(self._ahead, index, sequel)
            if verdict := _attempt(check_remainder, statement, self.evaluator):
                yield statement, verdict
            if is_connected:
                verdicts = self._of_statement(statement, self._cue(words), ahead)
            else:
                verdicts = self._of_links(statement, Cue(plain(words)), ahead)
            yield from ((statement, verdict) for verdict in verdicts)
        if not inherited.is_partial:
            words = self._cue(f"{self.text[position:]}\n").words
            self.knowledge = self.knowledge._replace(words=words)
        if not self.knowledge.conventions.other_base:
            yield from check_claims(self.text, self.statements, self.evaluator)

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
        elif not (is_alternative or self.knowledge.is_partial):
            verdict = _attempt(check_condition, statement, cue, self.knowledge, self.evaluator)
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
            if self.knowledge.is_partial and not (known or self.knowledge.solved) and _is_a_definition(left, right):
                continue
            link = SidePair(left, relation, right, statement, self.evaluator, known, self.knowledge.conventions, at)
            if not (left.trees and right.trees):
                if left.is_numeric and right.is_numeric:
                    yield None
            elif not link.unknowns:
                yield check_values(link)
            elif relation == "=" and not statement.modulus:
                verdict = _attempt(check_identity, link, cue, self.knowledge, ahead() if ahead else None)
                if not verdict and len(statement.sides) > 2 and not right.symbols:
                    verdict = _attempt(check_values_put_in, link, self.knowledge)
                if verdict or (left.symbols == right.symbols and len(statement.sides) > 2):
                    yield verdict

    def _against_earlier(self, equation: Equation, cue: Cue) -> StatementVerdict:
        doubtful = self.knowledge.conventions.moduli or "i" in equation.symbols
        checks = (check_against_solved,) if self.knowledge.is_partial else (check_rewriting, check_against_solved)
        for check in checks:
            if verdict := _attempt(check, equation, cue, self.knowledge, self.evaluator):
                return None if doubtful and verdict != HOLDS else verdict
        return None


def _is_a_definition(left: Side, right: Side) -> bool:
    """One side has letters that the other lacks, so it is neither arithmetic nor an identity. This needs no parsing."""
    if left.letters == right.letters:
        return False
    return not any(token.text in ("sum", "prod", "C") for token in left.tokens + right.tokens) and (
        len(left.tokens) == 1 or not right.letters <= left.letters
    )


def _are_connected(found: list[Statement]) -> bool:
    """Whether an equation may follow from, or go on with, one before it."""
    earlier: set[str] = set()
    for statement in found:
        if "=" in statement.relations:
            letters = {letter for side in statement.sides for letter in side.letters}
            letters |= set() if statement.sides[0].tokens else {""}  # its left side is words
            if letters and letters <= earlier:
                return True
            earlier |= letters
    return False


def _may_be_checkable(text: str) -> bool:
    """A quick test for a step that stands alone, since most of thinking is words and lone definitions."""
    relations = len(_RELATION.findall(text))
    if relations == 1 and _DEFINITION.search(text):
        relations = 0
    return bool(relations or (_DIGIT.search(text) and (_EQUAL_IN_WORDS.search(text) or may_hold_claims(text))))


def _attempt(
    check: Callable[_Arguments, StatementVerdict], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> StatementVerdict:
    try:
        return check(*args, **kwargs)
    except Undecidable:
        return None
