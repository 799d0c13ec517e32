"""Finding a multiple-choice problem's options, in its row or its text, and matching a text to one of them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, count
from string import ascii_uppercase
from typing import TypeAlias

from thoughtdag.analysis.graders.answers.equality import is_value, same_value
from thoughtdag.analysis.graders.answers.notation import trimmed
from thoughtdag.analysis.graders.base import GraderRow
from thoughtdag.analysis.graders.markup import plain_text, words_of
from thoughtdag.analysis.graders.typed_values import plain_value, written

Options: TypeAlias = Mapping[str, str]
"""Each option's text by its label: a capital letter, or a number."""

_LONGEST_PROBLEM = 20_000
_LABEL = re.compile(
    r"(?P<round>(?<!\b[Pfg])\((?=\w\w?\)))(?P<a>[A-Za-z]|\d\d?)\)|(?P<square>\[)(?P<b>[A-Z])\]"
    r"|(?<![^\s,;:'\"\[*?？|])(?P<c>[A-Za-z]|\d\d?)(?P<mark> ?\)|[.:](?!\d(?<=\d..))|、| [-–] )"
)
_ACT_LABELS = "FGHJK"
_CUE = re.compile(r"\b(?:which|options?|choices?|choose|select|pick)\b", re.IGNORECASE)
_QUESTION = re.compile(r"(?:\?|\b(?:options|choices|(?:choose|select|pick|which)\b[^.\n]*)[:.]?)\s*\Z", re.IGNORECASE)
_TASK = re.compile(r"(?:find|what|how|show|prove|compute|calculate|determine|explain|why|give|write|sketch)\b", re.I)


def options_of(row: GraderRow) -> Options:
    """From the row's `choices`, else from its problem. Empty if it has none."""
    choices = plain_value(row.get("choices"))
    if isinstance(choices, dict):
        choices = choices.get("text") or list(choices.values())
    if not choices or not isinstance(choices, list | tuple):
        return _in_problem(row["problem"][-_LONGEST_PROBLEM:])
    labels = chain(ascii_uppercase, map(str, count(1)))
    options = {label: written(choice).strip() for label, choice in zip(labels, choices, strict=False)}
    return _without_own_labels(options)


def _without_own_labels(options: dict[str, str]) -> dict[str, str]:
    """The options without labels repeated in their texts, as in AQuA's `A)21`, `B)30`."""
    bare = {label: re.sub(rf"(?i)\A\(?{label} ?[).:]\s*", "", text) for label, text in options.items()}
    return bare if all(bare[label] != text for label, text in options.items()) else options


@lru_cache(maxsize=256)
def _in_problem(problem: str) -> Options:
    """The last run of labels in one style that counts up from the first."""
    problem = problem.partition("[asy]")[0] + problem.partition("[/asy]")[2]  # a drawing's code has dot(A); dot(B)
    text = plain_text(re.sub(r"\\n(?=\(?[A-Z][).])", "\n", problem)).replace("**", "")
    runs: dict[tuple[str, ...], list[re.Match[str]]] = {}
    finished = []
    for label in _LABEL.finditer(text):
        name = _name(label)
        alphabet = "1" if name.isdigit() else "A" if name.isupper() else "a"
        style = label["round"] or label["square"] or label["mark"], alphabet
        run = runs.get(style, [])
        if run and _follows(name, run):
            run.append(label)
        elif name in (alphabet, "F") and not (len(run) > 1 and _is_inside_an_option(label, run)):
            finished.append(runs.setdefault(style, []))
            runs[style] = [label]
    found = [(run, options) for run in [*finished, *runs.values()] if len(run) > 1 and (options := _read(run, text))]
    best = max(found, key=lambda each: (_name(each[0][0]).isupper(), each[0][-1].end(), len(each[0])), default=None)
    if best and (outer := [each for each in found if len(each[0]) == len(best[0]) and _wraps(each[0], best[0])]):
        best = outer[0]
    return _without_own_labels(best[1]) if best else {}


def _name(label: re.Match[str]) -> str:
    return label["a"] or label["b"] or label["c"]


def _starts_line(label: re.Match[str]) -> bool:
    before = label.string[max(0, label.start() - 8) : label.start()].rstrip(" \t-*")
    return not before or before.endswith("\n")


def _follows(name: str, run: list[re.Match[str]]) -> bool:
    last = _name(run[-1])
    if last.isdigit():
        return name == str(int(last) + 1)
    return ord(name) == ord(last) + 1 or (last + name == "HJ" and _name(run[0]) == _ACT_LABELS[0])


def _is_inside_an_option(label: re.Match[str], run: list[re.Match[str]]) -> bool:
    """As the second `(A)` is in "(C) Both (A) and (B)"."""
    return (
        not _starts_line(label)
        and "\n" not in label.string[run[-1].end() : label.start()][:300]
        and (_starts_line(run[-1]) or label.start() - run[-1].end() < 12)
    )


def _wraps(outer: list[re.Match[str]], inner: list[re.Match[str]]) -> bool:
    return outer is not inner and all(0 <= b.start() - a.end() <= 2 for a, b in zip(outer, inner, strict=True))


def _read(run: list[re.Match[str]], text: str) -> dict[str, str]:
    """The options after these labels. Nothing, if they are a problem's parts, its facts or names in its sentences."""
    ends = [label.start() for label in run[1:]]
    texts = [text[label.end() : end] for label, end in zip(run, ends, strict=False)]
    last, _, after = text[run[-1].end() :].strip().partition("\n")
    texts = [
        re.sub(r"(?:['\"], ['\"]|[\s,;|]|\n-|\bor\b){1,20}\Z", "", each[:2000]).strip(" \n'\"")
        for each in [*texts, last.rstrip("]")]
    ]
    in_lines = all(map(_starts_line, run[1:]))
    has_cue = bool(_CUE.search(text))
    tasks = sum(bool(_TASK.match(each)) or "? " in each + " " for each in texts)
    in_brackets = not run[0]["round"] and any(each.count("(") > each.count(")") + each.count("]") for each in texts)
    if not all(texts) or (tasks > 1 and tasks * 2 >= len(texts) + has_cue) or (in_brackets and not in_lines):
        return {}
    if _name(run[0]).isupper():
        is_listed = (
            (in_lines and (len(run) > 2 or run[0]["mark"] != ":"))
            or (len(run) > 2 and not run[0]["mark"])
            or len(run) > 3
            or has_cue
        )
        is_listed |= max(map(len, texts)) < 12
    elif _name(run[0]).isalpha():
        is_listed = has_cue or (len(run) > 2 and max(map(len, texts)) < (60 if len(run) > 3 else 15))
    else:
        is_asked = _QUESTION.search(text[max(0, run[0].start() - 200) : run[0].start()])
        is_listed = bool(is_asked) and "?" not in after + last
    return {_name(label).upper(): each for label, each in zip(run, texts, strict=True)} if is_listed else {}


def option_named(text: str, options: Options) -> str | None:
    """The label of the one option that has this text or this value."""
    text = trimmed(plain_text(text))
    if not text or len(text) > 2000:
        return None
    texts = {label: trimmed(plain_text(option)) for label, option in options.items()}
    labels = [label for label, option in texts.items() if option == text]
    if not labels and (words := words_of(text)):
        labels = [label for label, option in texts.items() if words_of(option) == words]
    if not labels and is_value(text):
        labels = [label for label, option in texts.items() if is_value(option) and same_value(option, text)]
    return labels[0] if len(labels) == 1 else None
