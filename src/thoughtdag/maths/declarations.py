"""The places where a text declares its answer: boxes, answer tags, answer lines and "the answer is"."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

MOST_CHARACTERS = 2000
_MOST_DECLARATIONS = 60

_FOREIGN = (
    "antwort|respuesta|r[ée]ponse|resposta|risposta|antwoord|odpowiedź|cevap|yanıt|jawaban|jawapan|đáp án|jibu|svar"
    "|ответ|відповідь|απάντηση|उत्तर|উত্তর|الإجابة|الجواب|תשובה|คำตอบ"
)
_FOREIGN_VERB = "ist|lautet|es|est|é|è|is|adalah|là|är|это|равен|هي|هو"
_EMPHASIS = r"[*_\"'} ]{0,5}"
_MARKER = re.compile(
    rf"""(?=[<\[\#arocsyjđовαउউاתค答正故应選选정답결])(?:
    (?P<tag><(?:final_)?answer>|\[ANSWER\]|<\|begin_of_box\|>)
    |(?P<hashes>(?<!\#)\#\#\#\#(?!\#))
    |(?P<turn>(?-i:A:))
    |(?<![a-z])(?:answers?|ans(?=\.?:)\.?|(?:(?<=correct\ )|(?<=right\ )|(?<=best\ )|(?<=final\ ))(?:choices?|options?|results?|letter))
      (?:(?P<label>(?:\ ?\([^()\n]{{1,40}}\))?{_EMPHASIS}(?:[:：→⇒]|=(?!=)|[-–—]\ ))
        |(?P<heading>[*_.\ ]*$)
        |{_EMPHASIS}(?:\ (?:to|for|among|from|of)\ (?:[\w'’]+\ ){{0,4}}?\w+|\ (?:choice|option|here|then|now))?
          ,?(?:\ (?:therefore|thus|clearly|probably|still),?)?
          \ (?:(?:is|are|remains|becomes|equals|(?:would|should|must|will|might|may|could|(?:seems|appears|has)\ to)\ be)\b
            |(?=isn['’]t|can(?:not|['’]t)\ be)))
    |(?P<foreign>\b(?:{_FOREIGN})(?:\ (?:final\w*|correc?te?a?|corret+a|akhir|benar|đúng))?
      {_EMPHASIS}(?:[:：]|\ (?:{_FOREIGN_VERB})\b|[-–—]\ )
      |(?:答案|答え|正解|정답|답){_EMPHASIS}(?:应该?|應該?)?(?:[是为為はが은:：]|(?=不是))|答[:：]|[故应][选選]))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_HEADING = re.compile(r"\W*(?:\d\W+)?(?:(?:the|my|short|correct|best) )*|.*final ", re.IGNORECASE)
_NOT_MINE = re.compile(
    r"\b(?:wrong|incorrect|previous|earlier|tempting|common|naive|intuitive|original|initial|first|student's|their)"
    r" (?:final )?\Z",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:if|unless|suppose|supposing|otherwise|whether|some (?:might|may|would)|one might)\b[^.!?\n]*\Z", re.I
)
_DISBELIEF = re.compile(r"(?:(?:not|n['’]t) (?:think|believe|say|true)|doubt|is false)(?: that)? the (?:\w+ )?\Z")
_JSON_VALUE = re.compile(r'"([^"]+)"(?= *(?:[,}]|$))|([-+.\w]+)(?= *(?:[,}]|$))')
_NUMERIC = re.compile(r" *(?!\d+[.)]\d* +\W*[A-Za-z])[-$\d\\]")
_LEAD = re.compile(r"(?:\n[ \t]*(?:[>•]|[-*] |#+ )|[\s:：]|[*_]{1,3}(?=[\s:：])|(?<=\S)\}|</\w{1,6}>)*")
_BLOCK = re.compile(r"\\\[(.*?)\\\]|\$\$(.*?)\$\$|```\w*\n(.*?)```", re.DOTALL)
_NEXT_BULLET = re.compile(r"\n[ \t]*[-*•] +(.*)")
_END_TAG = re.compile(r"</(?:final_)?answer>|\[/ANSWER\]|<\|end_of_box\|>", re.IGNORECASE)
_BETWEEN_TAGS = re.compile(r"\s*</answer>\s*<answer>\s*")
_AMENDMENT = re.compile(
    r"\b(?:wait|actually|no|sorry|oops|correction|wrong)[,:;.!]+ (?:it is|it['’]s|it (?:should|must) be|I meant?|make that)"
    r" (?:actually )?([^\n]{1,40})\s*\Z",
    re.IGNORECASE,
)

_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox|framebox)\s*\{)|\\boxed +(?P<bare>-?\d[\d./]*|[A-Z]\b)|\\.|[{}]")
_PLACEHOLDER = re.compile(
    r"(?:\\text)?[\W_]*(?:(?:your |final |the )*answer(?: here)?|letter|\\[lc]?dots)?[\W_]*", re.I
)
_ANSWER_WORDS = re.compile(r"(?:the )?(?:final )?answer(?: is)?(?=[\W_]*\Z)", re.IGNORECASE)
_LAYOUT = re.compile(r"\\(?:text|q?quad)|\b[A-Za-z](?:_\S{1,4})? ?=|\\?\b[a-z]\)|[\W\d_]")
_ALTERNATIVES = re.compile(
    r"(?:and|or|either|maybe|perhaps|possibly|probably|alternatively|also|else|but|it|is|its|theanswer|could|might|may|be"
    r"|option|choice|guess|candidate|possibility|和|或者?)*+",
    re.IGNORECASE,
)
_HEDGE = re.compile(r"\b(?:or|maybe|perhaps|possibly|(?:could|might|may) (?:also )?be)\b[^.=\d]{0,40}\Z", re.IGNORECASE)
_CONJUNCTION = re.compile(r"\b(?:and|or|while)\b")
_MOVES_ON = re.compile(
    r"[.!?](?:\s|\Z)|\n\n|\b(?:so|thus|hence|therefore|then|which|giv\w+|answer|total|sum|product|final\w*|about"
    r"|approx\w*|equivalently)\b|\\(?:implies|Rightarrow)",
    re.IGNORECASE,
)
CORRECTION = re.compile(
    r"\b(?:wait|oops|actually|correction|mistake|slip|sorry|on second thought|re-?(?:check|count|consider)\w*"
    r"|scratch that|no[,.!:;—]|that(?:'s| is| was) (?:wrong|not right|incorrect))",
    re.IGNORECASE,
)


class Declaration(NamedTuple):
    texts: tuple[str, ...]
    """What is declared, to the end of its line. Boxes that stand side by side are one declaration."""
    start: int
    end: int
    form: Literal["box", "label", "phrase"]
    """A label, such as `Answer:`, is sure to have an answer after it. "The answer is" may go on "reasonable"."""

    @property
    def text(self) -> str:
        return ", ".join(self.texts)


def declarations(text: str) -> list[Declaration]:
    """The last first. One under a condition ("if it meant ..., the answer is") counts only where there is no other."""
    firm, conditional = _side_by_side(text, _boxes(text)), []
    for marker in list(_MARKER.finditer(text))[-_MOST_DECLARATIONS:]:
        before = text[max(0, marker.start() - 200) : marker.start()].rpartition("\n")[2]
        if _is_marker(marker, before) and (found := _after(marker)):
            is_conditional = found.form == "phrase" and _CONDITION.search(before)
            (conditional if is_conditional else firm).append(found)
    found = sorted(firm or conditional, key=lambda each: (each.start, each.form == "box"), reverse=True)
    if len(found) > 1 and _BETWEEN_TAGS.fullmatch(text, found[1].end, found[0].start):
        found[:2] = [found[1]._replace(texts=tuple(dict.fromkeys(found[1].texts + found[0].texts)), end=found[0].end)]
    if found and (amended := _AMENDMENT.search(text, max(found[0].start, len(text) - 200))):
        found.insert(0, Declaration((amended[1],), *amended.span(1), "phrase"))
    return found


def _is_marker(marker: re.Match[str], before: str) -> bool:
    rest = marker.string[marker.end() : marker.end() + MOST_CHARACTERS]
    if marker["hashes"]:  # or a Markdown heading
        return bool(_NUMERIC.match(rest)) or ("\n" not in rest.strip() and "answer" not in rest.lower())
    if marker["turn"]:  # or the first of a list
        return not before.strip(" *") and not re.search(r"\n\W*B:", rest)
    if marker["heading"] is not None:
        return bool(_HEADING.fullmatch(before)) and not (marker["heading"].strip() == "." and len(before) > 12)
    return not _NOT_MINE.search(before[-30:])


def _after(marker: re.Match[str]) -> Declaration | None:
    text = marker.string
    lead = _LEAD.match(text, marker.end(), marker.end() + 200)
    start = lead.end() if lead else marker.end()
    rest = text[start : start + MOST_CHARACTERS + 1]
    closing = _END_TAG.search(rest)
    rest = rest[: closing.start()] if closing else rest
    if block := _BLOCK.match(rest):
        stated, length = block[3] or " ".join((block[1] or block[2] or "").split()), block.end()
    elif closing and marker["tag"]:
        stated, length = rest, len(rest)
    else:
        stated = rest.partition("\n")[0]
        length = len(stated)
        if re.search(r"\n[ \t]*[-*•] +\Z", text[marker.end() : start]):
            while bullet := _NEXT_BULLET.match(rest, length):
                stated, length = f"{stated}, {bullet[1]}", bullet.end()
        elif re.search(r"[a-z](?::|\bis)[*\s]*\Z", stated[-20:]) or stated.rstrip().endswith(" is"):  # a lead-in
            below = rest[length:].lstrip()
            more = block[0] if (block := _BLOCK.match(below)) else below.partition("\n")[0]
            stated, length = f"{stated} {' '.join(more.split())}", len(rest) - len(below) + len(more)
    is_label = any(marker[name] is not None for name in ("tag", "hashes", "turn", "label", "heading"))
    is_label |= marker[0].endswith((":", "："))
    stated = stated.strip()
    if quoted := marker[0].lower().startswith('answer"') and _JSON_VALUE.match(stated):
        stated = quoted[1] or quoted[2]
    if _DISBELIEF.search(text, max(0, marker.start() - 40), marker.start()):
        stated = f"not {stated}"
    return Declaration((stated,), start, start + length, "label" if is_label else "phrase") if stated else None


def _boxes(text: str) -> list[Declaration]:
    """The innermost boxes that are closed and hold something."""
    if "box" not in text:
        return []
    found = list(_closed_boxes(text))[-_MOST_DECLARATIONS:]
    return [box for box in found if not (len(box.text) < 40 and _is_placeholder(box.text))]


def _is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text)) and not re.search(r"[∞∅<>]|\\\{|\[\]|\(\)|''", text)


def _closed_boxes(text: str) -> Iterator[Declaration]:
    box, depth = None, 0
    for brace in _BRACE.finditer(text):
        if brace["bare"]:
            yield Declaration((brace["bare"].rstrip("."),), brace.start(), brace.end(), "box")
        elif brace["box"]:
            box, depth = brace, 1
        elif box:
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                yield Declaration((text[box.end() : brace.start()].strip(),), box.start(), brace.end(), "box")
                box = None


def _side_by_side(text: str, boxes: list[Declaration]) -> list[Declaration]:
    """Boxes with no work between them are parts of one answer, or guesses. Neither counts alone."""
    groups = boxes[:1]
    for previous, box in pairwise(boxes):
        if _are_side_by_side(text, previous, box):
            groups[-1] = groups[-1]._replace(texts=tuple(dict.fromkeys(groups[-1].texts + box.texts)), end=box.end)
        else:
            groups.append(box)
    return groups


def _are_side_by_side(text: str, one: Declaration, other: Declaration) -> bool:
    gap = text[one.end : other.start]
    if len(gap) > 120 or CORRECTION.search(gap) or re.search(r"⇒|→|≈|\A\W*=", gap):
        return False
    if _ANSWER_WORDS.search(text[max(0, one.start - 40) : one.start]):
        gap = _ANSWER_WORDS.sub("", gap)
    words = _LAYOUT.sub("", gap)
    if not words:  # displayed equations, one after another, are a derivation
        return not ("\n" in gap and "=" in one.text and re.search(r"\\\]|\$\$", gap))
    if _ALTERNATIVES.fullmatch(words) or _HEDGE.search(gap):
        return True
    return bool(_CONJUNCTION.search(gap) and not _MOVES_ON.search(gap))
