"""The reader of TRL's completion tables, with a column for each reward function and no gold answers of their own."""

import re
from collections.abc import Iterator
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation, Log
from thoughtdag.analysis.readers.cells import grade_in, number_in
from thoughtdag.analysis.readers.fields import USUAL_NAMES
from thoughtdag.analysis.readers.messages import chat_in, is_open, of_chat, problem_in
from thoughtdag.inputs.rows import identifier

_CORRECTNESS = re.compile(r"accura|correct", re.IGNORECASE)


def read(log: Log) -> Iterator[Generation]:
    if not log.has("step", "prompt", "completion"):
        return
    rewards = [name for name, value in log.first.items() if name not in ("step", "advantage") and _is_reward(value)]
    grade = next((name for name in log.first if _CORRECTNESS.search(name)), None)
    if rewards and not grade:
        log.note(f"If one of {', '.join(rewards)} says whether a reply is right, give --field recorded=NAME.")
    for row in log.rows():
        fields, chat = row.fields, chat_in(row.fields.get("completion"))
        name, gold = fields.named(*USUAL_NAMES["gold"], "answer", "solution")
        log.took(reply="completion", gold=name, problem="prompt", recorded=grade, model="step")
        yield replace(
            of_chat(chat) if chat else Generation(fields.get("completion") or ""),
            problem=problem_in(fields.get("prompt")),
            gold=gold,
            opened=is_open(fields.get("prompt")),
            recorded=grade_in(fields.get(grade or "")),
            metric=grade or "",
            labels={"model": f"step {identifier(fields.get('step'))}"},
            row=fields,
            line=row.line,
        )


def _is_reward(value: object) -> bool:
    return not isinstance(value, list) and number_in(value) is not None
