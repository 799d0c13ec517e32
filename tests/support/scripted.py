"""Scripted models, for tests of logic and scheduling."""

import itertools
import json
import re

from thoughtdag import Listener

_numbers = itertools.count()


def replying(*replies):
    """A model that gives these replies in turn and then repeats the last. `asked` keeps its prompts."""
    asked = []

    async def model(text):
        asked.append(text)
        return replies[min(len(asked), len(replies)) - 1]

    model.asked, model.model_name = asked, f"scripted {next(_numbers)}"
    return model


def by_prompt(rules):
    """A model that answers by the first key found in the prompt: with a text, or with the next of a list."""
    asked = []

    async def model(text):
        asked.append(text)
        reply = next(reply for key, reply in rules.items() if key in text)
        return reply if isinstance(reply, str) else reply.pop(0) if len(reply) > 1 else reply[0]

    model.asked, model.model_name = asked, f"scripted {next(_numbers)}"
    return model


def lists_in(text):
    return [json.loads(found) for found in re.findall(r"\[[-\d, ]*\]", text)]


def always_right(text):
    """Sorts, merges and intersects without a fault."""
    lists = lists_in(text)[1:] if "This attempt" in text else lists_in(text)
    if "intersection" in text:
        return sorted(set(lists[0]) & set(lists[1]))
    return sorted(number for each in lists for number in each)


always_right.model_name = "always right"


class Heard(Listener):
    """Keeps what a run says."""

    def __init__(self, streams=False):
        self.streams, self.notices, self.pieces = streams, [], []

    def notice(self, message):
        self.notices.append(message)

    def text(self, sample, piece):
        self.pieces.append(piece)
