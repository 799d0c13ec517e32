"""Answer a question over a long input: which orders in a day's support notes ask for their money back?

The notes in notes.jsonl are made up, from templates. docs/guides/long-input.md shows how to run and tune this flow.
"""

import re

from thoughtdag import EmptyPool, Thought, generate, prompt, split


def marked_yes(reply: str) -> list[int]:
    verdicts = re.findall(r"(\d+).*\b(yes|no)\W*$", reply.lower(), re.MULTILINE)
    if not verdicts:
        raise ValueError("it marks no order with yes or no")
    return [int(order) for order, verdict in verdicts if verdict == "yes"]


@prompt(list[int], parse=marked_yes, temperature=0.3, max_tokens=600)
def refunds(notes: str) -> str:
    question = "For each order, say whether the customer wants money back."
    return f"{question} Write only one line for each: its number, and yes or no.\n\n{notes}"


def by_majority(lists: list[list[int]], notes: str) -> list[int]:
    """The orders that most of the replies name, and that the notes do have."""
    if not lists:
        raise EmptyPool("No reply was usable.")
    named = {order for each in lists for order in each if str(order) in notes}
    return sorted(order for order in named if 2 * sum(order in each for each in lists) > len(lists))


def at_once(notes: Thought[str], n: int = 1) -> Thought[list[int]]:
    return generate(refunds, notes, n=n).map(by_majority, notes)


def in_parts(notes: Thought[str], tokens: int = 120) -> Thought[list[int]]:
    return split(notes, tokens=tokens).for_each(at_once).reduce(joined)


def joined(lists: list[list[int]]) -> list[int]:
    return [order for each in lists for order in each]


def overlap(found: list[int], row: dict[str, list[int]]) -> float:
    """A grader for `tune`: the orders in both lists, as a share of those in either."""
    either = {*found, *row["gold"]}
    return len(set(found) & set(row["gold"])) / len(either) if either else 1.0
