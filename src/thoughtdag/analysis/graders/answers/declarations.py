"""Finding where a text declares its answer: boxes, answer tags, answer lines and "the answer is"."""

import re
from typing import Literal, NamedTuple

from thoughtdag.analysis.graders.answers.boxes import boxes
from thoughtdag.analysis.graders.answers.languages import ANSWER_WORDS, FOREIGN_VERBS

MOST_CHARACTERS = 2000
_MOST_MARKERS = 60

_FOREIGN = "|".join(ANSWER_WORDS)
_EMPHASIS = r"[*_\"'} ]{0,5}"
_MARKER = re.compile(
    rf"""(?P<tag><(?:final_)?answer>|\[ANSWER\]|<\|begin_of_box\|>)
    |(?P<hashes>(?<!\#)\#\#\#\#(?!\#))
    |(?P<turn>(?-i:A:))
    |(?<![a-z])(?:answers?|ans(?=\.?:)\.?
        |(?:(?<=correct\ )|(?<=right\ )|(?<=best\ )|(?<=final\ )|(?<=selected\ ))(?:choices?|options?|results?|letter))
      (?:(?P<label>(?:\ ?\([^()\n]{{1,40}}\))?{_EMPHASIS}(?:[:：→⇒]|=(?!=)|[-–—]\ ))
        |(?P<heading>[*_.\ ]*$)
        |{_EMPHASIS}(?:\ (?:to|for|among|from|of)\ (?:[\w'’]+\ ){{0,4}}?\w+|\ (?:choice|option|here|then|now))?
          ,?(?:\ (?:therefore|thus|clearly|probably|still),?)?
          \ (?:(?:is|are|remains|becomes|equals
            |(?:would|should|must|will|might|may|could|(?:seems|appears|has)\ to)\ be)\b
            |(?=isn['’]t|can(?:not|['’]t)\ be)))
    |(?P<foreign>\b(?:{_FOREIGN})(?:\ (?:final\w*|correc?te?a?|corret+a|akhir|benar|đúng))?
      {_EMPHASIS}(?:[:：]|\ (?:{FOREIGN_VERBS})\b|[-–—]\ )
      |(?:答案|答え|正解|정답|답){_EMPHASIS}(?:应该?|應該?)?(?:[是为為はが은:：】]|(?=不是))|答[:：]|คำตอบคือ
      |(?:[故应]|本题|所以|因此|答案),?[选選]择?(?![项項]|择)|正确的?选项[是为有:])""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Finding these first, and trying the pattern only there, is several times as quick.
_MARKER_STARTS = (
    *("<", "[answer", "####", "a:", "ans", "choice", "option", "result", "letter"),
    *("答", "正解", "정답", "답", "故", "应", "本题", "所以", "因此", "正确", "คำตอบ"),
    *ANSWER_WORDS,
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
_PROVISO = re.compile(r"\S+ (?:only (?:if|for|when)|if)\b")
_DISBELIEF = re.compile(r"(?:(?:not|n['’]t) (?:think|believe|say|true)|doubt|is false)(?: that)? the (?:\w+ )?\Z")
_JSON_VALUE = re.compile(r'"([^"]+)"(?= *(?:[,}]|$))|([-+.\w]+)(?= *(?:[,}]|$))')
_NUMERIC = re.compile(r" *(?!\d+[.)]\d* +\W*[A-Za-z])[-$\d\\]")
_LEAD = re.compile(r"(?:\n[ \t]*(?:[>•]|[-*] |#+ )|[\s:：]|[*_]{1,3}(?=[\s:：])|(?<=\S)\}|</\w{1,6}>)*")
_BLOCK = re.compile(r"\\\[(.*?)\\\]|\$\$(.*?)\$\$|```\w*\n(.*?)```", re.DOTALL)
_NEXT_BULLET = re.compile(r"\n[ \t]*[-*•] +(.*)")
_NUMBERED = re.compile(r"1[.)] +(.*)((?:\n[ \t]*\d+[.)] +.*)+)")
_LETTERED = re.compile(r"\(?[A-J][.)] .{1,60}(?:\n[ \t]*\(?[A-J][.)] .{1,60})+(?!.)")
_END_TAG = re.compile(r"</(?:final_)?answer>|\[/ANSWER\]|<\|end_of_box\|>", re.IGNORECASE)
_BETWEEN_TAGS = re.compile(r"\s*</answer>\s*<answer>\s*")
_AMENDMENT = re.compile(
    r"\b(?:wait|actually|no|sorry|oops|correction|wrong|not \d[\d.]{0,20})[,:;.!]+"
    r" (?:it is|it['’]s|it (?:should|must) be"
    r"|I meant?|make that)"
    r" (?:actually )?([^\n]{1,40})\s*\Z",
    re.IGNORECASE,
)


class DeclaredAnswer(NamedTuple):
    texts: tuple[str, ...]
    """What is declared, to the end of its line. Boxes that stand side by side are one declaration."""
    start: int
    end: int
    form: Literal["box", "label", "phrase"]
    """A label, such as `Answer:`, is sure to have an answer after it. "The answer is" may go on "reasonable"."""

    @property
    def text(self) -> str:
        return ", ".join(self.texts)


def declarations(text: str) -> list[DeclaredAnswer]:
    """The declared answers, last first. A conditional one ("if ..., the answer is") counts only if no other exists."""
    firm = [DeclaredAnswer(*box, "box") for box in boxes(text)]
    conditional: list[DeclaredAnswer] = []
    for marker in _markers(text)[-_MOST_MARKERS:]:
        before = text[max(0, marker.start() - 200) : marker.start()].rpartition("\n")[2]
        if _is_marker(marker, before) and (after := _after(marker)):
            is_conditional = after.form == "phrase" and (_CONDITION.search(before) or _PROVISO.match(after.text))
            (conditional if is_conditional else firm).append(after)
    found = sorted(firm or conditional, key=lambda each: (each.start, each.form == "box"), reverse=True)
    if len(found) > 1 and _BETWEEN_TAGS.fullmatch(text, found[1].end, found[0].start):
        found[:2] = [found[1]._replace(texts=tuple(dict.fromkeys(found[1].texts + found[0].texts)), end=found[0].end)]
    if found and (amended := _AMENDMENT.search(text, max(found[0].start, len(text) - 200))):
        found.insert(0, DeclaredAnswer((amended[1],), *amended.span(1), "phrase"))
    return found


def _markers(text: str) -> list[re.Match[str]]:
    lower = text.replace("İ", "I").lower()  # the one letter that would become two
    places = set()
    for word in filter(lower.__contains__, _MARKER_STARTS):
        at = -1
        while (at := lower.find(word, at + 1)) >= 0:
            places.add(at)
    found: list[re.Match[str]] = []
    for at in sorted(places):
        if (not found or at >= found[-1].end()) and (marker := _MARKER.match(text, at)):
            found.append(marker)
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


def _after(marker: re.Match[str]) -> DeclaredAnswer | None:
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
    elif (numbered := _NUMBERED.match(rest)) and not re.search(r"[.:=]|\w(?: \S+){4}", numbered[1]):
        stated, length = numbered[1] + re.sub(r"\n\s*\d+[.)]", ",", numbered[2]), numbered.end()
    elif lettered := _LETTERED.match(rest):
        stated, length = re.sub(r"\s*\n\s*", ", ", lettered[0]), lettered.end()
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
    is_label |= marker[0].endswith((":", "：", "】"))
    stated = stated.strip()
    if quoted := marker[0].lower().startswith('answer"') and _JSON_VALUE.match(stated):
        stated = quoted[1] or quoted[2]
    if _DISBELIEF.search(text, max(0, marker.start() - 40), marker.start()):
        stated = f"not {stated}"
    return DeclaredAnswer((stated,), start, start + length, "label" if is_label else "phrase") if stated else None
