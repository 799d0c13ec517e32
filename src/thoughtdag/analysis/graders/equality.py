"""Comparing two answers with each other, and the form of a gold answer that is compared and shown."""

from thoughtdag.analysis.graders.answers.equality import plain_number, same_value
from thoughtdag.analysis.graders.auto import is_code, kind_of
from thoughtdag.analysis.graders.base import GraderRow
from thoughtdag.analysis.graders.gold import gold_of, gold_texts
from thoughtdag.analysis.graders.math import gold_value
from thoughtdag.analysis.graders.multiple_choice.choices import options_of
from thoughtdag.analysis.graders.multiple_choice.grader import gold_labels
from thoughtdag.analysis.graders.python import gold_literal, literal, same_literal
from thoughtdag.analysis.graders.registry import full_row, grade
from thoughtdag.analysis.graders.text import gold_words, same_words
from thoughtdag.analysis.graders.typed_values import written
from thoughtdag.inputs.think_tags import split_thinking


def compare_answers(gold: str, answer: str, *, problem: str = "") -> bool | None:
    r"""Tell whether two texts state the same answer, however each is written.

    Args:
        gold: A bare answer, a sentence or a whole solution. It decides what kind of answer is looked for.
        answer: The same, or a model's whole output.
        problem: The question, for its options if it is multiple choice.

    Returns:
        True or False. None if that cannot be decided, or if `answer` holds nothing to compare.

    Example:
        >>> compare_answers("B", r"So it is \boxed{8}.", problem="How many? (A) 5 (B) 8 (C) 11")
        True
    """
    verdict = grade(answer, {"gold": gold, "problem": problem})
    if verdict.answer is None and (verdict.grader == "math" or not answer.strip()):
        return verdict.correct if split_thinking(answer).unfinished else None
    return verdict.correct


def same_answer(one: str, other: str, row: GraderRow) -> bool:
    """Whether two of a row's `Grade.answer`s are one answer, as in a majority vote.

    Example:
        >>> same_answer("0.5", "1/2", {}), same_answer("Billing", "billing", {"gold": "shipping"})
        (True, True)
    """
    if one == other:
        return True
    if (first := plain_number(one)) is not None and (second := plain_number(other)) is not None:
        return first == second
    kind = kind_of(full_row(row))
    kinds = {kind} if kind else {kind_of(full_row({"gold": each})) for each in (one, other)}
    if "python" in kinds and (left := literal(one)) and (right := literal(other)):
        return same_literal(left.value, right.value)
    if kinds == {"math"}:
        return bool(same_value(one, other))
    if is_code(one) or is_code(other):
        return one.split() == other.split()
    return bool(same_words(one, other))


def shown_gold(row: GraderRow) -> str | None:
    """A row's gold answer as `auto` compares it: an option's letter, or a worked solution's final answer.

    Example:
        >>> shown_gold({"gold": "9 * 2 = 18\\n#### 18"}), shown_gold({"gold": 1, "choices": ["red", "blue"]})
        ('18', 'B')
    """
    row = full_row(row)
    if (gold := gold_of(row)) is None:
        return None
    kind = kind_of(row)
    if kind == "choice" and (labels := gold_labels(row, options_of(row))):
        return ", ".join(labels)
    if not isinstance(gold, str) and (kind == "python" or len(gold_texts(row)) != 1):
        return written(gold)
    if kind == "python" and (found := gold_literal(gold)):
        return found.text
    return (gold_value if kind == "math" else gold_words)(gold_texts(row)[0])
