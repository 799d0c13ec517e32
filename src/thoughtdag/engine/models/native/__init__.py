"""The client for Anthropic, Google, Bedrock and OpenAI's Responses API, through pydantic-ai's direct requests.

The modules that import pydantic-ai take seconds to load, so they are imported when a model starts.
"""

import contextlib
import json
import threading
from typing import TYPE_CHECKING

from thoughtdag.common.events import Listener
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models.base import Adapted, ChatRequest, ModelClient, Reply, StreamSink, TryAgain
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.native.notices import warnings_to
from thoughtdag.engine.models.native.providers import PROVIDERS, Access
from thoughtdag.engine.models.prices import Price, table_price
from thoughtdag.engine.models.server_errors import setting_refused
from thoughtdag.errors import needing_extra
from thoughtdag.graph import Json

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
            from thoughtdag.engine.models.native import errors, turns  # noqa: F401
            from thoughtdag.engine.models.native.connections import connect

            if key not in self._models:
                self._models[key] = connect(self._access, fields, self._connections)

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        from thoughtdag.engine.models.native.errors import is_of_request
        from thoughtdag.engine.models.native.settings import NativeSettings, own_fields
        from thoughtdag.engine.models.native.turns import NativeTurn
        from thoughtdag.engine.models.native.wire import watching

        model = await self._model_for(own_fields(request))
        asked = NativeSettings(self._access, model, request, seed, self.limits, self._say)
        turn = NativeTurn(self.name, model, request, asked)
        try:
            with warnings_to(self._pass_on_warning), watching(asked.check, output.alive):
                reply = await turn.reply(output)
        except Exception as error:
            if not (asked.failure or is_of_request(error)):
                raise
            failure = asked.failure or self._react(error, request, asked.sent)
            if isinstance(failure, TryAgain) and turn.tokens.input:
                failure.attempts, failure.aborted = 3, False  # each one costs, and is counted here
            return Reply((), turn.tokens, failure)
        self._has_answered = True
        return reply

    def _react(self, error: Exception, request: ChatRequest, sent: dict[str, str]) -> Exception:
        from thoughtdag.engine.models.native.errors import blamed, failure_from

        if objection := blamed(error, sent):
            setting, words = objection
            if setting in request.chosen:
                return setting_refused(self.name, setting, self._access.hide(words))
            self.limits[sent[setting]] = None
            self._say(f"it refused {setting}; leaving it out.")
            return Adapted(setting)
        failure = failure_from(error, self._access)
        if isinstance(failure, TryAgain) and failure.unreachable and not self._has_answered:
            failure.attempts = 3  # the server is most likely not there
        return failure

    def _pass_on_warning(self, message: str) -> None:
        if "temperature" not in message and "stop_sequences" not in message:  # `NativeSettings.check` reports those
            self._say(message)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.listener.notice(f"{self.name}: {self._access.hide(message)}")
