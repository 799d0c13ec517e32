"""The human-readable output of the `plan` subcommands."""

from typing import TYPE_CHECKING, Any

from thoughtdag.cli.output import print_json, show, spending, tell
from thoughtdag.common.strings import counted, shorten

if TYPE_CHECKING:
    from thoughtdag.plans import Change, Checked, Claim, Outcome, Plan
    from thoughtdag.plans.briefings import Remainder

_MOST_NAMED = 12


def tell_change(done: str, change: "Change", as_json: bool) -> None:
    for warning in change["warnings"]:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(change)
        return
    own = (change.get("atom_id"), change.get("parent"))
    switched = {name: choice for name, choice in change["switched"].items() if name != change.get("or_group")}
    facts = {
        "Also dropped": _named(change.get("dropped", [])[1:]),
        "Also resolved": _named([id for id in change["resolved"] if id not in own]),
        "Also reopened": _named([id for id in change["reopened"] if id not in own]),
        "Selected": ", ".join(f"{choice or 'nothing'} in {name}" for name, choice in switched.items()),
        "Stopped": change["stopped"],
        "Ready": "" if change["stopped"] or change["finished"] else _named(change["ready"]) or "nothing",
        "Finished": "every atom that the plan needs is resolved" if change["finished"] else "",
    }
    show(done, *(f"{label}: {fact}" for label, fact in facts.items() if fact))


def tell_ready(plan: "Plan", ids: list[str]) -> None:
    width = min(30, max(map(len, ids), default=0))
    show(*(f"{id:<{width}}  {shorten(plan.atoms[id].description)}".rstrip() for id in ids))


def tell_claim(claim: "Claim") -> None:
    context = claim["context"]
    show(f"Claimed {claim['atom_id']}: {context['description'].strip()}")
    facts = {
        "Goal": context["goal"],
        "Intent": context["intent"],
        "Deliverables": context["deliverables"],
        "The plan is done when": context["definition_of_done"],
        "Check": context["check"],
    }
    show(*(f"{label}: {fact}" for label, fact in facts.items() if fact))
    show(*(f"Part of: {shorten(description)}" for description in context["part_of"]))
    show(*(f"From {_binding(id, binding)}" for id, binding in context["bindings"].items()))
    show(*(f"Before: {reason}" for reason in context["failures"]))
    show(*(f"Note: {note}" for note in context["notes"]))
    for result in context["earlier"]:
        show(f"Earlier, {_binding(result['atom_id'], result)}".rstrip(), f"  Undone because {result['reason']}")


def tell_atom(atom: dict[str, Any]) -> None:
    show(f"{atom['id']} ({atom['state']}): {atom['description'].strip()}")
    facts = {
        "Check": atom["check_command"],
        "Result": atom["summary"],
        "Artifacts": ", ".join(atom["artifacts"]),
        "Last failure": atom["last_failure"],
    }
    show(*(f"{label}: {fact}" for label, fact in facts.items() if fact))
    show(*(f"In {turn['or_group']}: {turn['reason']}" for turn in atom["trail"]))
    show(*(f"{event['event'].capitalize()}: {event['note']}\n{event['summary']}".strip() for event in atom["history"]))


def tell_remainder(left: "Remainder") -> None:
    if left["goal"]:
        show(f"Goal: {left['goal']}", "")
    if left["bindings"]:
        show("Known:", *(_item(_binding(id, binding)) for id, binding in left["bindings"].items()), "")
    show("Left to do:" if left["atoms"] else "Nothing is left to do.")
    for atom in left["atoms"]:
        related = {"after": atom["depends_on"], "part of": [atom["parent"] or ""], "or else": atom["alternatives"]}
        notes = [atom["state"], *(f"{label} {', '.join(ids)}" for label, ids in related.items() if any(ids))]
        show(_item(f"{atom['id']} ({'; '.join(notes)}): {atom['description'].strip()}"))


def tell_checks(result: "Checked") -> None:
    from thoughtdag.views.terminal.plans import checklist

    show(*checklist(result))


def tell_outcome(outcome: "Outcome", seconds: float) -> None:
    from thoughtdag.views.terminal.plans import PlanView

    show(PlanView(outcome.plan))
    if outcome.base_case:
        tell_checks(outcome.base_case)
    spent = spending(outcome.usage, seconds) if outcome.usage.requests or outcome.usage.replayed else f"{seconds:.1f} s"
    show(f"This run: {len(outcome.resolved)} resolved, {counted(len(outcome.failures), 'failed attempt')}, {spent}.")
    if outcome.ending != "completed":
        stopped = outcome.plan.control.status == "stopped"  # then the tree has said why
        show(outcome.advice if stopped else f"Paused: {outcome.reason}. {outcome.advice}")


def _named(ids: list[str]) -> str:
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return ", ".join(ids[:_MOST_NAMED]) + more


def _binding(id: str, binding: dict[str, Any]) -> str:
    files = f" ({', '.join(binding['artifacts'])})" if binding["artifacts"] else ""
    return f"{id}: {binding['summary']}{files}"


def _item(text: str) -> str:
    return "- " + text.replace("\n", "\n  ")
