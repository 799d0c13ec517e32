"""Use the model as an atom's worker: it answers in words, splits the atom, or says that it cannot be done."""

import itertools
import json

from pydantic import BaseModel, Field

from thoughtdag.engine.flows.operators import generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.errors import EmptyPool, PromptTooLong
from thoughtdag.inputs.latex_json import values_in
from thoughtdag.plans.atoms import Part
from thoughtdag.plans.briefings import Context
from thoughtdag.plans.execution.model_calls import Asker
from thoughtdag.plans.execution.worker_results import Failed, Resolved, Split, WorkerReply
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.results import Claim

DEEPEST = 2
"""An atom with so many ancestors must be answered, or a model could split for ever."""
MOST_PARTS = 5

_HOW = f"""You work on one task of a larger plan. You have no tools, so the result is what you write. Reply in JSON:
{{"summary": "the result itself, complete enough for later tasks to use", "parts": [], "impossible": false}}
If the task is too large for one reply, list 2 to {MOST_PARTS} smaller tasks in "parts", each like
{{"description": "what to do", "after": [the numbers of earlier parts that it needs, from 1]}}.
If it cannot be done, set "impossible" to true, and say why in "summary"."""


class _Part(BaseModel):
    description: str
    after: list[int]


class _Work(BaseModel):
    summary: str
    parts: list[_Part] = Field(max_length=MOST_PARTS)
    impossible: bool


def _read(text: str) -> _Work:
    """A model that ignores the format and just answers has done the task."""
    for value in values_in(text):
        if isinstance(value, dict) and not value.keys().isdisjoint(("summary", "parts")):
            work = _Work.model_validate({"summary": "", "parts": [], "impossible": False} | value)
            if not work.summary.strip() and len(work.parts) < 2 and not work.impossible:
                raise ValueError("it gives neither a result nor parts")
            return work
    return _Work(summary=_plain(text), parts=[], impossible=False)


def _plain(text: str) -> str:
    """The model is not given the contract, so JSON of its own design may be the result that the task asks for."""
    if not (text := text.strip()):
        raise ValueError("it gives no result")
    if text.startswith("{"):
        json.JSONDecoder().raw_decode(text)  # raises ValueError for a reply that broke off
    return text


def _briefing(context: Context) -> str:
    sections = {
        "The plan's goal": [context["goal"]],
        "Why it is wanted": [context["intent"]],
        "The plan is done when": [context["definition_of_done"]],
        "This task is part of": context["part_of"],
        "Results so far": [f"{id}: {binding['summary']}" for id, binding in context["bindings"].items()],
        "What has failed before": context["failures"],
        "Notes from earlier workers": context["notes"],
        "Results that were undone": [f"{e['atom_id']}: {e['summary']} ({e['reason']})" for e in context["earlier"]],
        "Your task": [context["description"]],
    }
    return "\n\n".join(f"{title}:\n" + "\n".join(lines) for title, lines in sections.items() if any(lines))


@prompt(_Work, parse=_read, schema=_Work, system=_HOW)
def answer_or_split(context: Context) -> str:
    return _briefing(context)


@prompt(str, parse=_plain, system="Do the task, and reply with its result only.")
def answer(context: Context) -> str:
    return _briefing(context)


async def work_by_model(asker: Asker, plan: Plan, claim: Claim) -> WorkerReply:
    id, context = claim["atom_id"], given(claim["context"])
    # Each attempt has its own iteration, and a resumed one has the same.
    scope = ("atom", id, str(plan.atoms[id].iteration))
    try:
        if len(claim["context"]["part_of"]) >= DEEPEST:
            return Resolved(await asker.value_of(generate(answer, context).first(), *scope))
        work = await asker.value_of(generate(answer_or_split, context).first(), *scope)
    except (EmptyPool, PromptTooLong) as error:
        return Failed(str(error))
    if work.impossible:
        return Failed(f"the model gave up: {work.summary}")
    return Split(_parts(plan, id, work.parts), work.summary) if len(work.parts) > 1 else Resolved(work.summary)


def _parts(plan: Plan, parent: str, parts: list[_Part]) -> tuple[Part, ...]:
    ids = (id for number in itertools.count(1) if (id := f"{parent}.{number}") not in plan.atoms)
    made: list[Part] = []
    for id, part in zip(ids, parts, strict=False):
        made.append(Part(id, part.description, tuple(made[n - 1].id for n in part.after if 1 <= n <= len(made))))
    return tuple(made)
