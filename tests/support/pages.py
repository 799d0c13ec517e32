"""Reading a page in the browser, and writing the logs that it is made from."""

import json
from pathlib import Path


def card(page, id):
    return page.locator(f'.card[data-id="{id}"]')


def ids(page, selector):
    return page.locator(selector).evaluate_all("cards => cards.map(card => card.dataset.id)")


def chosen(page):
    return ids(page, '.card[aria-current="true"]')


def column(page, number=1):
    return page.locator(f".listing td:nth-child({number})").all_inner_texts()


def labels(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.getAttribute('aria-label'))")


def save_log(rows, name="log.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def numbered(count):
    """Rows of which every third is wrong."""
    return [
        {"id": f"t{n}", "problem": f"What is {n}?", "gold": str(n), "response": f"The answer is {n + (n % 3 == 0)}."}
        for n in range(count)
    ]


THOUGHTS = """Okay, I need the number of seats in 17 rows of 23 seats, less 38 reserved ones.

First, the seats in all. 17 * 23 = 381. Wait, that is wrong. 17 * 23 = 391.

Then take away the reserved seats. 391 - 38 = 353. So the answer is 353.

Let me verify this result. Adding them back gives 353 + 38 = 391. That matches the total. Good.

Let me double-check by another route. There are 20 * 17 = 340 seats, and 3 * 17 = 51 more. So the answer is 353.
"""


def thinker(thoughts=THOUGHTS, reply="The answer is 353.", **fields):
    response = f"<think>{thoughts}" + ("" if reply is None else f"</think>{reply}")
    return {"problem": "How many seats are free?", "gold": "353", "response": response} | fields
