"""One turn of a model through pydantic-ai: its request, and those that continue it if the provider pauses it."""

from dataclasses import replace

from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model

from thoughtdag.engine.models.base import ChatRequest, Reply, StreamSink
from thoughtdag.engine.models.native.messages import library_messages, pass_on, reply_of, tokens_of
from thoughtdag.engine.models.native.settings import NativeSettings
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.errors import ModelError

_MOST_PAUSES = 10


class NativeTurn:
    def __init__(self, name: str, model: Model, request: ChatRequest, asked: NativeSettings) -> None:
        self._name, self._model, self._request, self._asked = name, model, request, asked
        self.tokens = TokenCounts()
        """What has been spent so far, also on a request that failed."""

    async def reply(self, output: StreamSink) -> Reply:
        """Anthropic pauses a turn in which its own tools run long, and goes on when it is sent the turn so far."""
        messages, cap = library_messages(self._request.messages, self._model.system), self._asked.cap
        response, pauses = await self._ask(messages, output), 0
        while response.state == "suspended":
            if cap is not None and self.tokens.output >= cap:
                response = replace(response, finish_reason="length")
                break
            if (pauses := pauses + 1) > _MOST_PAUSES:
                reason = f"{self._name} was still pausing its turn after {_MOST_PAUSES} continuations."
                return Reply((), self.tokens, ModelError(reason, of_one_request=True))
            rest = await self._ask([*messages, response], output)
            response = replace(rest, parts=[*response.parts, *rest.parts])
        return reply_of(self._name, self._request, response, self.tokens)

    async def _ask(self, messages: list[ModelMessage], output: StreamSink) -> ModelResponse:
        model, settings, parameters = self._model, self._asked.settings, self._asked.parameters
        if "stream" not in self._asked.sent:
            whole = await model_request(model, messages, model_settings=settings, model_request_parameters=parameters)
            self._count(whole)
            return whole
        async with model_request_stream(
            model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            try:
                await pass_on(stream, output)
            finally:
                self._count(stream.get())
        return stream.get()

    def _count(self, response: ModelResponse) -> None:
        before, more = self.tokens, tokens_of(self._request, response)
        self.tokens = TokenCounts(
            input=before.input + more.input,
            output=before.output + more.output,
            estimated=before.estimated or more.estimated,
            cached=before.cached + more.cached,
            reasoning=before.reasoning + more.reasoning,
            cache_written=before.cache_written + more.cache_written,
        )
