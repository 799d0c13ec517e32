"""The client for Anthropic, Google, Bedrock and OpenAI's Responses API, through pydantic-ai's direct requests.

The modules that import pydantic-ai take seconds to load, so they are imported when a model starts.
"""

import contextlib
import json
import threading
from typing import TYPE_CHECKING

from thoughtdag.errors import needing_extra
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.models.base import Adapted, ChatRequest, ModelClient, Reply, StreamSink, TryAgain
from thoughtdag.models.model import Model
from thoughtdag.models.native.notices import warnings_to
from thoughtdag.models.native.providers import PROVIDERS, Access
from thoughtdag.models.prices import Price, TokenCounts, table_price
from thoughtdag.threads import in_thread

if TYPE_CHECKING:
    from pydantic_ai.models import Model as LibraryModel

NATIVE_PROVIDERS = tuple(PROVIDERS)


class NativeModel(ModelClient):
    def __init__(self, provider: str, name: str, model: Model, listener: Listener) -> None:
        self._access = access = Access(provider, name, model)
        super().__init__(access.name, f"{access.name}@{access.address}" if access.address else access.name, listener)
        self.limits["n"] = 1
        self._connections = contextlib.AsyncExitStack()
        self._models: dict[str, LibraryModel] = {}
        self._connecting = threading.Lock()
        self._said: set[str] = set()
        self._has_answered = False

    async def list_price(self) -> Price | None:
        access = self._access
        price = await in_thread(lambda: table_price(access.model, provider=access.provider.seller))
        if price and access.address:
            self.listener.notice(
                f"Counting {self.name} at its list price. If {access.address} charges another, give --price."
            )
        return price

    async def start(self) -> None:
        await self._model_for(None)

    async def close(self) -> None:
        await self._connections.aclose()

    async def _model_for(self, fields: Json) -> "LibraryModel":
        """Google's SDK takes further fields only for a whole client, so there is one for each set of them."""
        fields = fields if self._access.kind == "google" else None
        if (key := json.dumps(fields, sort_keys=True)) not in self._models:
            await in_thread(lambda: self._connect(key, fields))
        return self._models[key]

    def _connect(self, key: str, fields: Json) -> None:
        with self._connecting, needing_extra("native", self.name), warnings_to(self._say):
            from thoughtdag.models.native import errors, messages, settings  # noqa: F401
            from thoughtdag.models.native.connections import connect

            if key not in self._models:
                self._models[key] = connect(self._access, fields, self._connections)

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        from pydantic_ai.direct import model_request, model_request_stream

        from thoughtdag.models.native.errors import is_of_request
        from thoughtdag.models.native.messages import library_messages, pass_on, reply_of, tokens_of
        from thoughtdag.models.native.settings import NativeSettings

        model = await self._model_for(request.extra_body)
        asked = NativeSettings(self._access, model, request, seed, self.limits, self._say)
        messages, stream = library_messages(request.messages, model.system), None
        try:
            with warnings_to(self._say):
                if output.is_live:
                    async with model_request_stream(
                        model, messages, model_settings=asked.settings, model_request_parameters=asked.parameters
                    ) as stream:
                        await pass_on(stream, output)
                    response = stream.get()
                else:
                    response = await model_request(
                        model, messages, model_settings=asked.settings, model_request_parameters=asked.parameters
                    )
        except Exception as error:
            if not is_of_request(error):
                raise
            with warnings_to(self._say):
                tokens = tokens_of(stream.get().usage) if stream else TokenCounts()
            return Reply((), tokens, self._react(error, asked.optional, is_paid=bool(tokens.input or tokens.output)))
        self._has_answered = True
        return reply_of(self.name, request, response)

    def _react(self, error: Exception, optional: dict[str, str], *, is_paid: bool) -> Exception:
        from thoughtdag.models.native.errors import blamed, failure_from

        if setting := blamed(error, optional):
            self.limits[optional[setting]] = None
            self._say(f"it refused {setting}; leaving it out.")
            return Adapted(setting)
        failure = failure_from(error, self._access)
        if isinstance(failure, TryAgain) and (is_paid or (failure.unreachable and not self._has_answered)):
            failure.attempts = 3  # each one costs, or the server is most likely not there
        return failure

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.listener.notice(f"{self.name}: {self._access.hide(message)}")
