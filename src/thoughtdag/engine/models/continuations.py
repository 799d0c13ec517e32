"""Having a server go on with a reply that has been begun, and measuring that it does.

Servers differ. llama.cpp reads `reasoning_content` if the model's template does, and sends the begun text back. vLLM
leaves that field to the template, and SGLang drops it. A server that does not know `continue_final_message` may answer
anew, with no error. So each way of sending is tried on a list that only a true continuation can complete.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from thoughtdag.engine.models.base import ChatRequest, Completion, ModelClient, Reply, StreamSink, cannot_continue
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.errors import ModelError
from thoughtdag.graph import Json, Message, Thinking

Attempt = Callable[[ChatRequest, int, int, StreamSink], Awaitable[Reply]]

_FORMS = ("field", "tags")
_FLAGS: dict[str, Json] = {"continue_final_message": True, "add_generation_prompt": False}
_LIST = "The list is: maple, violin, harbor, pepper."
_BEGUN, _NEXT = "The list is: maple, violin,", "harbor"


class Continuer:
    """Sends one client's requests whose last message is the assistant's."""

    def __init__(self, client: ModelClient, attempt: Attempt) -> None:
        self._client, self._attempt = client, attempt
        self._trying = asyncio.Lock()
        self._ruled_out: set[tuple[bool, str]] = set()
        """So that a dropped connection does not start the trials again."""
        self._uncounted = TokenCounts()
        """The tokens of the trials, which are added to the next reply's."""

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        begun = request.messages[-1]
        kind = "continues a reply" if begun.content else "continues thinking"
        async with self._trying:
            if kind not in self._client.limits:
                self._client.limits[kind] = await self._form_that_works(request, seed, output)
        reply = await self._send(request, self._client.limits[kind], n, seed, output)
        trials, self._uncounted = self._uncounted, TokenCounts()
        return replace(reply, tokens=_added(reply.tokens, trials))

    async def _form_that_works(self, request: ChatRequest, seed: int, output: StreamSink) -> str:
        is_in_reply = bool(request.messages[-1].content)
        thinking = _LIST if is_in_reply else f"{_LIST} {_BEGUN}"
        begun = Message("assistant", _BEGUN if is_in_reply else "", (Thinking(thinking),))
        question = Message("user", "Think of a list of four words, and then give it.")
        trial = ChatRequest((question, begun), temperature=0, max_tokens=6, extra_body=request.extra_body)
        why = "it did not go on from a reply that we began"
        for form in (each for each in _FORMS if (is_in_reply, each) not in self._ruled_out):
            try:
                reply = await self._send(trial, form, 1, seed, _Silent(output))
            except ModelError as error:
                why = str(error).rstrip(".")
                continue
            self._uncounted = _added(self._uncounted, reply.tokens)
            if reply.failure and not reply.completions:
                raise reply.failure
            new = reply.completions[0].reasoning + reply.completions[0].text.removeprefix(begun.content)
            if new.strip().startswith(_NEXT):
                return form
            self._ruled_out.add((is_in_reply, form))
        raise cannot_continue(self._client.name, why)

    async def _send(self, request: ChatRequest, form: str, n: int, seed: int, output: StreamSink) -> Reply:
        *earlier, begun = request.messages
        thinking = thinking_in(begun)
        if form == "field":
            sent = Message("assistant", begun.content, (Thinking(thinking, {"field": "reasoning_content"}),))
        else:
            sent = Message(
                "assistant", f"<think>\n{thinking}" + (f"\n</think>\n\n{begun.content}" if begun.content else "")
            )
        asked = replace(request, messages=(*earlier, sent), extra_body=_FLAGS | (request.extra_body or {}))
        reply = await self._attempt(asked, n, seed, output)
        return replace(reply, completions=tuple(continued(begun, each) for each in reply.completions))


def thinking_in(message: Message) -> str:
    return "".join(part.text for part in message.parts if isinstance(part, Thinking))


def continued(begun: Message, completion: Completion) -> Completion:
    """The whole reply, and only the new thinking, whether or not the server sent back what was begun."""
    thinking = completion.reasoning.lstrip().removeprefix(thinking_in(begun).strip())
    if not begun.content and completion.cut_off and not completion.reasoning:
        return replace(completion, text="", reasoning=completion.text)  # No tag has ended the thinking.
    if not begun.content:
        return replace(completion, reasoning=thinking)
    # A server's parser may take all that it writes for thinking, since it has not seen the thinking end.
    new = completion.text or thinking
    is_sent_back = new.lstrip().startswith(begun.content.strip())
    return replace(completion, text=new.lstrip() if is_sent_back else begun.content + new, reasoning="")


def _added(tokens: TokenCounts, more: TokenCounts) -> TokenCounts:
    return tokens._replace(input=tokens.input + more.input, output=tokens.output + more.output)


class _Silent:
    """Keeps a trial's text from whoever watches the stream."""

    is_live = False

    def __init__(self, output: StreamSink) -> None:
        self._output = output

    def alive(self) -> None:
        self._output.alive()

    def text(self, position: int, piece: str) -> None:
        self.alive()

    def thinking(self, position: int, piece: str) -> None:
        self.alive()
