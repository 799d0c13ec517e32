"""Classify support tickets with a typed reply, and grade the label.

uv run examples/tickets.py
"""

from typing import Any, Literal

from pydantic import BaseModel

from thoughtdag import Thought, evaluate, generate, prompt

TICKETS = [
    {"subject": "Charged twice", "body": "My card shows two payments for one order.", "label": "billing"},
    {"subject": "Where is it?", "body": "The parcel was due 3 days ago.", "label": "shipping"},
    {"subject": "Locked out", "body": "The link to reset my password has expired.", "label": "account"},
    {"subject": "Invoice", "body": "Please add our tax number to invoice 2041.", "label": "billing"},
]


class Triage(BaseModel):
    reason: str
    label: Literal["billing", "shipping", "account"]


@prompt(Triage)
def triage(ticket: dict[str, Any]) -> str:
    return f"Which team should take this ticket?\nSubject: {ticket['subject']}\n{ticket['body']}"


def classify(row: Thought[dict[str, Any]]) -> Thought[Triage]:
    """A parameter named `row` gets the whole row. Its label is there too, so the prompt picks what to show."""
    return generate(triage, row).first()


if __name__ == "__main__":
    for result in evaluate(TICKETS, [classify]).rows:
        print(result.id, result.gold, result.answer, result.outcome)
