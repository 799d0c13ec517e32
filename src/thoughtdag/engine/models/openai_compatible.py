"""The client for any server with OpenAI's chat-completions API."""

import asyncio
import os
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models.base import Adapted, ChatRequest, ModelClient, Reply, StreamSink, TryAgain
from thoughtdag.engine.models.chat_limits import ChatLimits
from thoughtdag.engine.models.chat_replies import ReplyBuilder
from thoughtdag.engine.models.chat_requests import chat_body, with_extra_fields
from thoughtdag.engine.models.continuations import Continuer
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.prices import Price, makers_price, table_price
from thoughtdag.engine.models.server_errors import Refusal, parsed, without_secrets
from thoughtdag.errors import InputError
from thoughtdag.graph import Json

if TYPE_CHECKING:
    import httpx2

_OPENAI = "https://api.openai.com/v1"
_TIME_TO_CLOSE = 0.1  # seconds
PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}


def openai_model(name: str, model: Model, listener: Listener) -> ModelClient:
    if model.base_url:  # the environment's key and headers are another server's
        return ServerModel(f"openai:{name}", model.base_url, model.api_key or "", listener, is_openai=False)
    url = os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI
    return ServerModel(f"openai:{name}", url, model.api_key or os.environ.get("OPENAI_API_KEY", "").strip(), listener)


class ServerModel(ModelClient):
    _path = "/chat/completions"

    def __init__(self, name: str, url: str, key: str, listener: Listener, *, is_openai: bool = True) -> None:
        """Only with `is_openai` does the server get the headers that OPENAI_ variables ask for."""
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError(f"The server address for {name} must look like http://HOST:PORT/v1.")
        # The client would put its path after the query, so it gets the address in two parts.
        self._url, self._key = parts._replace(query="", fragment="").geturl(), key
        self._query = dict(parse_qsl(parts.query, keep_blank_values=True))
        self._headers = None if is_openai else PLAIN_HEADERS | ({"authorization"} if parts.username or key else set())
        self._key_name = "OPENAI_API_KEY" if is_openai else "the model's api_key"
        self._address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        in_query = [value for name, value in self._query.items() if name != "api-version"]
        self._secrets = [s for s in (key, parts.password, *in_query) if s]
        self._client: httpx2.AsyncClient | None = None
        self._has_answered = False
        self._most_accepted = 1
        self._trials: set[int] = set()
        """The seeds of the calls that were refused for no stated reason, and are tried again for one sample."""
        super().__init__(name, f"{name}@{self._address}", listener)
        self._limits = ChatLimits(self)
        self._continuer = Continuer(self, self.complete)

    async def list_price(self) -> Price | None:
        name = self.name.partition(":")[2]
        if price := await in_thread(lambda: table_price(name, url=self._address)):
            return price
        if self.name.startswith("openai:") and (price := await in_thread(lambda: makers_price(name))):
            self.listener.notice(
                f"Counting {self.name} at its maker's list price. If {self._address} charges another, give --price."
            )
        return price

    async def start(self) -> None:
        if self._url == _OPENAI and not self._key:
            raise InputError(f"{self.name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self._key_name} holds a character that no key has. Set it again.")
        self._client = await in_thread(self._connect)

    def _connect(self) -> "httpx2.AsyncClient":
        """It takes a second or two, for the imports and the certificates."""
        import httpx2
        import openai

        # The SDK gives the headers, but sends nothing: building its requests took a third of a call's CPU.
        client = openai.DefaultAioHttpClient(timeout=openai.Timeout(None, connect=10))
        sdk = openai.AsyncOpenAI(base_url=self._url, api_key=self._key or "none", http_client=client)
        for name, value in (sdk.auth_headers | sdk.default_headers).items():
            if isinstance(value, str) and (self._headers is None or name.lower() in self._headers):
                client.headers[name] = value
        self._target = httpx2.URL(self._url.rstrip("/") + self._path).copy_merge_params(self._query)
        return client

    async def close(self) -> None:
        if self._client is not None:
            await self._client.aclose()

    async def go_on(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        return await self._continuer.complete(request, n, seed, output)

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        import aiohttp
        import httpx2

        from thoughtdag.engine.models.bodies import report_arrivals

        assert self._client is not None
        asked = 1 if seed in self._trials else n
        self._trials.discard(seed)
        body = self._body(request, asked, seed, output.is_live)
        sent = self._on_the_wire(with_extra_fields(body, request), request)
        # What the user set by name is never left out to please the server.
        body = {name: value for name, value in body.items() if name not in (request.extra_body or ())}
        builder = ReplyBuilder(self.name, request, asked, output, self._hide)
        try:
            response = await self._client.send(self._client.build_request("POST", self._target, json=sent), stream=True)
            try:
                report_arrivals(response, output.alive)
                if not response.is_success:
                    await response.aread()
                    raise self._refused(response, body, request, asked, seed)
                reply = await self._read(response, body, request, builder)
            finally:
                await response.aclose()
        except (httpx2.HTTPError, aiohttp.ClientError) as error:
            return builder.broken(self._connection_failure(error))
        if not self._has_answered and response.headers.get("server") == "llama.cpp":
            # It offers to keep the connection, and closes it just after a stream. A request sent at once would be lost.
            self._client.headers["Connection"] = "close"
            await asyncio.sleep(_TIME_TO_CLOSE)
        self._has_answered = True
        if reply.completions:
            self._learn_from(reply, builder, n)
            self._most_accepted = max(self._most_accepted, asked)
        return self._checked(reply, sent, builder.finish)

    def _refused(self, response: Any, body: dict[str, Json], request: ChatRequest, n: int, seed: int) -> Exception:
        refusal = Refusal.read(response.status_code, self._hide(parsed(response.text)), response.headers)
        if refusal.is_bare and n > self._most_accepted and not refusal.blamed(body):
            # The likeliest cause is n, but only the same request's success without it shows that.
            self._trials.add(seed)
            return Adapted(refusal.message)
        return self._react(refusal, body, request)

    def _body(self, request: ChatRequest, n: int, seed: int, is_live: bool) -> dict[str, Json]:
        is_own_server = self.name.startswith("openai:") and self._url != _OPENAI
        body = chat_body(request, n, seed, is_own_server=is_own_server, with_reasoning=self._limits.wants_reasoning)
        # Taken out first, or a cap that the user replaced would still go as max_completion_tokens.
        ours = {name: value for name, value in body.items() if name not in (request.extra_body or ())}
        return self._limits.fit({"model": self.name.partition(":")[2], **ours}, request, is_live)

    def _on_the_wire(self, body: dict[str, Json], request: ChatRequest) -> dict[str, Json]:
        """For a server with a protocol of its own."""
        return body

    async def _chunks(self, response: Any) -> AsyncIterator[Json]:
        """The response as chat-completion objects. What is not JSON comes as its text."""
        from thoughtdag.engine.models.bodies import events_of

        async for data in events_of(response):
            yield parsed(data)

    def _checked(self, reply: Reply, sent: dict[str, Json], finish: str | None) -> Reply:
        """For a server whose endings need a second look."""
        return reply

    async def _read(self, response: Any, body: dict[str, Json], request: ChatRequest, builder: ReplyBuilder) -> Reply:
        ended = False
        async for chunk in self._chunks(response):
            if chunk == "[DONE]":
                ended = True
            elif not isinstance(chunk, dict):
                said = shorten(str(self._hide(chunk)))
                return builder.broken(TryAgain(f"{self._address} did not answer in JSON: {said}", attempts=3))
            else:
                builder.add(chunk)
                if chunk.get("error"):
                    refusal = Refusal.read(response.status_code, self._hide(chunk))
                    failure = self._react(refusal, body, request)
                    if isinstance(failure, TryAgain):
                        failure.aborted = refusal.status >= 500  # a limit on the rate comes before any work
                    return builder.broken(failure)
        return builder.reply(ended=ended)

    def _learn_from(self, reply: Reply, builder: ReplyBuilder, wanted: int) -> None:
        if len(reply.completions) < wanted and not reply.failure:
            self._limits.note_samples(len(reply.completions))
        if builder.has_reasoning_content:
            self._limits.note_reasoning()
        self._limits.note_counts(came=builder.has_counts, streamed=builder.is_streamed)

    def _react(self, refusal: Refusal, body: dict[str, Json], request: ChatRequest) -> Exception:
        return self._limits.react(refusal, body, request) or refusal.failure(self.name, self._key_name)

    def _hide(self, error: Json) -> Json:
        return without_secrets(error, self._secrets)

    def _connection_failure(self, error: BaseException) -> TryAgain:
        import aiohttp

        causes = [error]
        while (cause := causes[-1].__cause__) is not None:
            causes.append(cause)
        detail = self._hide(next(str(cause) for cause in reversed(causes) if str(cause) or cause is error))
        # A server that never answered is most likely not there, while one that did may be restarting.
        attempts = None if self._has_answered else 3
        # Only aiohttp's own errors tell these apart: the client calls a dropped connection a ConnectTimeout too.
        if any(isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError) for cause in causes):
            return TryAgain(f"cannot reach {self._address} ({detail})", attempts=attempts, unreachable=True)
        return TryAgain(f"the connection to {self._address} was dropped ({detail})", attempts=attempts, aborted=True)
