"""One attempt of a model client, with no runtime around it, and a prompt that counts as built in."""

import asyncio
import time

from thoughtdag import Listener, prompt
from thoughtdag.engine.models import open_model
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.graph import Message


def _built_in(topic):
    return topic


_built_in.__module__ = "thoughtdag.strategies"
with_defaults = prompt(str, temperature=0.5, stop="END", max_tokens=50)(_built_in)
"""Its settings are our defaults, and not the user's choice."""


class Sink:
    """Nobody watches it. It keeps the pieces, and the times of the other signs of life."""

    is_live = False

    def __init__(self):
        self.pieces, self.signs = [], []

    def alive(self):
        self.signs.append(time.monotonic())

    def text(self, position, piece):
        self.pieces.append(piece)

    thinking = text


def complete(model, text="x", **settings):
    """The reply, and the sink that heard it."""

    async def attempt():
        client, sink = open_model(model, Listener()), Sink()
        await client.start()
        try:
            return await client.complete(ChatRequest((Message("user", text),), **settings), 1, 0, sink), sink
        finally:
            await client.close()

    return asyncio.run(attempt())
