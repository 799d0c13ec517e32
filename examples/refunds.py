"""Answer a question over a long input: which orders in a day's support notes ask for their money back?

The notes in notes.jsonl are made up, from templates.

thoughtdag tune examples/notes.jsonl --strategy examples/refunds.py:in_parts --try tokens=40,120,360 \\
    --baseline examples/refunds.py:at_once --grader examples/refunds.py:overlap
"""

from thoughtdag import Thought, generate, prompt, split


@prompt(list[int], temperature=0.3)
def refunds(notes: str) -> str:
    return f"List the numbers of the orders whose customer wants money back. The list may be empty.\n\n{notes}"


def by_majority(lists: list[list[int]], notes: str) -> list[int]:
    """The orders that most of the replies name, and that the notes do have."""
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
    return len(set(found) & set(row["gold"])) / len(set(found) | set(row["gold"]))
