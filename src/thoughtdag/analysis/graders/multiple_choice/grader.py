"""The grader for multiple choice."""

import re
from typing import Any

from thoughtdag.analysis.graders.answers.declarations import declarations
from thoughtdag.analysis.graders.base import Grade, GraderRow
from thoughtdag.analysis.graders.gold import asks_for_all, gold_of
from thoughtdag.analysis.graders.markup import plain_text
from thoughtdag.analysis.graders.multiple_choice.choices import Options, option_named, options_of
from thoughtdag.analysis.graders.multiple_choice.letters import opening_labels
from thoughtdag.analysis.graders.multiple_choice.picks import picked
from thoughtdag.analysis.graders.typed_values import answer_field, plain_value, reply_text, written


def choice(output: Any, row: GraderRow) -> Grade:
    options = options_of(row)
    labels, declared = picked(reply_text(output), options)
    answer, gold = ", ".join(labels) or None, gold_labels(row, options)
    if not gold:  # there is none, or it is none of the options
        return Grade(
            answer, False if answer is None and gold_of(row) is not None else None, "choice", declared=declared
        )
    is_one_of_a_list = isinstance(gold_of(row), list) and len(labels) == 1 < len(gold) and labels[0] in gold
    correct = None if is_one_of_a_list and not asks_for_all(row["problem"]) else labels == gold
    return Grade(answer, correct, "choice", declared=declared)


def gold_labels(row: GraderRow, options: Options) -> tuple[str, ...]:
    """The options that the gold answer names by their letters, texts, values or indexes. Empty if it names none."""
    gold = answer_field(gold_of(row))
    if gold is None:
        return ()
    has_column = bool(plain_value(row.get("choices")))
    found = [_named(item, options, has_column) for item in (gold if isinstance(gold, list | tuple) else [gold])]
    return tuple(sorted({label for labels in found for label in labels})) if all(found) else ()


def _named(gold: Any, options: Options, has_column: bool) -> tuple[str, ...]:
    labels, text = list(options), plain_text(written(gold)).strip()
    index = int(text.removesuffix(".0")) if has_column and re.fullmatch(r"\d{1,3}(?:\.0)?", text) else len(labels)
    if index < len(labels) and not isinstance(gold, str):
        return (labels[index],)
    if len(text) < 4 and (text.upper() not in options or has_column) and text.isdigit():
        label = option_named(text, options)
        return (label,) if label else tuple(labels[index : index + 1])
    if text.upper() not in options and (label := option_named(text, options)):
        return (label,)
    opening = opening_labels(text, options)
    if opening and (options or not text[opening.end :].strip(" .")):
        return opening.names
    return picked(text, options)[0] if declarations(text) else ()
