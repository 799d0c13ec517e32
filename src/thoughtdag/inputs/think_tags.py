"""Splitting a model's output into its thinking and its reply, at tags such as `<think>`."""

import itertools
import re
from typing import NamedTuple

_TAG = re.compile(
    r"(?P<opening><\|?(?:(?P<asked>thinking|thoughts?|reasoning|scratchpad|analysis)|(?:seed:)?think)\|?>|\[THINK\]"
    r"|<\|begin_of_thought\|>|<\|channel>thought\b|<\|START_THINKING\|>|◁think▷)"
    r"|<\|?/(?:(?P<asked_end>thinking|thoughts?|reasoning|scratchpad|analysis)|(?:seed:)?think)\|?>|\[/THINK\]"
    r"|<\|end_of_thought\|>|<channel\|>|<\|END_THINKING\|>|◁/think▷",
    re.IGNORECASE,
)
_START_OF_TAG = re.compile(r"[<\[◁](?=[|/tTrRsSaAcC])")
_QUOTES = "`'\"“‘"
_NAMED = re.compile(r"\b(?:the|an?|its|in|inside|within|between|and|with|uses?|using|like|of) \Z")
_NAMING = re.compile(r" (?:tags?|tokens?|blocks?|markers?|and|or)\b")
# JSON, or a Diagram of Thought: a tag in it is quoted by one of its steps.
_OPENS_AS_A_TRACE = re.compile(r'\s*(?:\{\s*"|@node |<problem>|<proposer>|<critic>|<summarizer>)')

# gpt-oss's harmony format, and what is left of it where special tokens are skipped.
_CHANNEL = re.compile(r"(?:<\|end\|>)?(?:<\|start\|>[^<]{0,80})?<\|channel\|>(\w+).{0,200}?<\|message\|>", re.DOTALL)
_BARE_CHANNEL = re.compile(r"(?:\A\s*(?:assistant)?(?=analysis[^\sa-z.,:;])|assistant)(analysis|commentary|final)")

_END_TOKEN = re.compile(
    r"<\|(?:im_end|endoftext|end_of_text|eot_id|eom_id|end|return|call|END_OF_TURN_TOKEN|END_RESPONSE|end_of_solution)\|>"
    r"|<[|｜]end[▁_]of[▁_]sentence[|｜]>|<end_of_turn>|<turn\|>"
    r"|(?:</s>|<eos>)(?=(?:\s|</s>|<eos>|<pad>){0,200}+(?:\Z|<pad>))"
)
_START_OF_REPLY = re.compile(r"<\|(?:begin_of_solution|START_RESPONSE)\|>")
_NEXT_QUESTION = re.compile(
    r"(?:\n[ \t]*(?:#{1,4} ?|\*\*)?|(?<=\. )(?=Question:))"
    r"(?:\[Question\]|(?:Question|Problem|Exercise|Q|Human|User|问题)(?P<number> \d{1,3})?(?:\*\*)?[:：]"
    r"|(?<=# )(?:Question|Problem|Exercise)(?=\n))|<\|im_start\|>"
)
_MOST_QUESTIONS = 50
_ANSWERED = re.compile(r"\\boxed\s*\{[^}]|#### ?[-$\d]|\banswers? (?:is|are)\b|\banswer\W{0,4}:|<answer>|答案", re.I)
_RESULT = re.compile(r"= ?\$?-?\d[\d.,/]*[^\n=?]{0,30}\n\Z")


class Parts(NamedTuple):
    thinking: str
    reply: str
    unfinished: bool = False
    """The thinking never ends, so there is no reply."""
    opened_in_prompt: bool = False
    """The thinking has a closing tag and no opening one, which the chat template must have written."""
    ended: bool = False
    """The reply is seen to end, at an end token or a next question, whatever came of the rest."""


def split_thinking(output: str, *, opened: bool = False, to_grade: bool = False) -> Parts:
    """The thinking and the reply, without tags or end tokens.

    Args:
        output: All that the model wrote.
        opened: The prompt opened the thinking, so an output with no closing tag is unfinished.
        to_grade: Also set aside what a program may have asked for, and so must get: a block such as `<reasoning>`,
            what follows an end token, and a next question that the model invents after it has answered.

    Example:
        >>> split_thinking("<think>Six sevens.</think>42<|im_end|>")[:3]
        ('Six sevens.', '42', False)
    """
    if _OPENS_AS_A_TRACE.match(output) and not opened:
        return Parts("", output)
    parts = _by_channels(output) or _by_tags(output, opened, to_grade)
    reply, *after_the_end = _END_TOKEN.split(_START_OF_REPLY.sub("", parts.reply), maxsplit=1)
    if after_the_end and not to_grade and _END_TOKEN.sub("", after_the_end[0]).strip():
        reply, after_the_end = parts.reply, []
    # A base model that has answered often goes on to a question of its own.
    if to_grade and (question := _invented_question(reply)) is not None:
        reply, after_the_end = reply[:question], [""]
    if reply == output:
        return parts
    return parts._replace(thinking=parts.thinking.strip(), reply=reply.strip(), ended=bool(after_the_end))


def marks_an_answer(text: str) -> bool:
    """Whether a text has a box, `####`, or words such as "the answer is"."""
    return bool(_ANSWERED.search(text))


def opens_thinking(prompt: str) -> bool:
    """Whether a prompt, with its chat template applied, ends inside a thinking block."""
    end = prompt.rstrip()[-40:]
    return any(tag["opening"] and tag.end() == len(end) and not _is_mentioned(tag) for tag in _TAG.finditer(end))


def _invented_question(reply: str) -> int | None:
    """Where a question that the model invents starts: after an answer or a result. One before is only restated."""
    for question in itertools.islice(_NEXT_QUESTION.finditer(reply), _MOST_QUESTIONS):
        start = question.start()
        if question["number"] and re.search(r"(?:Question|Problem|Exercise|Q) \d", reply[:start]):
            return None  # the parts of the one problem
        if _ANSWERED.search(reply, 0, start) or _RESULT.search(reply[max(0, start - 60) : start]):
            return start
    return None


def _by_channels(output: str) -> Parts | None:
    if "<|channel|>" in output:
        before, *pieces = _CHANNEL.split(output)
    elif "assistantfinal" in output or (output.lstrip().startswith("analysis") and _BARE_CHANNEL.match(output)):
        before, *pieces = _BARE_CHANNEL.split(output)
    else:
        return None
    messages = list(zip(pieces[::2], pieces[1::2], strict=True))
    thinking = [before, *(text for channel, text in messages if channel != "final")]
    replies = [text for channel, text in messages if channel == "final"]
    return Parts("\n\n".join(filter(None, thinking)), "".join(replies[-1:]), not replies) if messages else None


def _by_tags(output: str, opened: bool, to_grade: bool) -> Parts:
    # Trying the pattern only where a tag could start is ten times as fast as searching with it.
    starts = (_TAG.match(output, start.start()) for start in _START_OF_TAG.finditer(output))
    found = (tag for tag in filter(None, starts) if to_grade or not (tag["asked"] or tag["asked_end"]))
    tags = [tag for tag in found if not _is_mentioned(tag)]
    in_prompt = bool(tags) and not tags[0]["opening"]
    if tags and tags[0]["opening"] and not output[: tags[0].start()].strip():
        opened = False
    thinking: list[str] = []
    reply: list[str] = []
    inside, position = opened or in_prompt, 0
    for tag in tags:
        text = output[position : tag.start()]
        # Text before a closing tag is thinking, also where the model had closed its thinking once already.
        if inside or (not tag["opening"] and output[tag.end() :].strip()):
            thinking.append(text)
        else:
            reply.append(text)
        inside, position = bool(tag["opening"]), tag.end()
    rest = output[position:]
    if inside and rest.rstrip().endswith("</answer>") and (answer := rest.rfind("<answer>")) >= 0:
        thinking.append(rest[:answer])  # the model garbled its closing tag, and went on to answer
        inside, rest = False, rest[answer:]
    (thinking if inside else reply).append(rest)
    joined = "\n\n".join(filter(None, map(str.strip, thinking)))
    return Parts(joined, "" if inside else "".join(reply), inside, in_prompt)


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Whether a tag is only talked about, as in "put it inside <think> tags"."""
    text, start, end = tag.string, tag.start(), tag.end()
    before = text[max(0, start - 12) : start]
    is_quoted = bool(before) and before[-1] in _QUOTES and text[end : end + 1] in (*_QUOTES, "”", "’")
    in_a_sentence = bool(before.strip()) and before.endswith(" ")
    if tag["opening"]:
        return is_quoted or (bool(before) and before[-1] in _QUOTES) or (in_a_sentence and not _is_a_block(tag))
    return is_quoted or bool(_NAMING.match(text, end)) or (in_a_sentence and bool(_NAMED.search(before)))


def _is_a_block(opening: re.Match[str]) -> bool:
    """An opening tag in the middle of a line counts only after a whole sentence."""
    text, start = opening.string, opening.start()
    return text[max(0, start - 12) : start].rstrip()[-1] in ".!?:>。" and not _NAMING.match(text, opening.end())
