"""The client for any server with OpenAI's chat-completions API, Ollama among them."""

import json
import os
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from thoughtdag.errors import InputError
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.models.base import Adapted, ChatRequest, ModelClient, Reply, StreamSink, TryAgain
from thoughtdag.models.chat_replies import ReplyBuilder
from thoughtdag.models.chat_requests import chat_body, with_extra_fields
from thoughtdag.models.model import Model
from thoughtdag.models.prices import Price, makers_price, table_price
from thoughtdag.models.server_errors import Refusal, without_secrets
from thoughtdag.strings import shorten
from thoughtdag.threads import in_thread

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_OPENAI = "https://api.openai.com/v1"
_OLLAMA_PORT = 11434
_STAND_INS = {"max_tokens": "max_completion_tokens", "response_format": "json_object"}
PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}


def openai_model(name: str, model: Model, listener: Listener) -> ModelClient:
    if model.base_url:  # the environment's key and headers are another server's
        return ServerModel(f"openai:{name}", model.base_url, model.api_key or "", listener, is_openai=False)
    url = os.environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI
    return ServerModel(f"openai:{name}", url, model.api_key or os.environ.get("OPENAI_API_KEY", "").strip(), listener)


def ollama_model(name: str, model: Model, listener: Listener) -> ModelClient:
    host = (model.base_url or os.environ.get("OLLAMA_HOST", "")).strip().rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:{_OLLAMA_PORT}"
    url = host.removesuffix("/v1") + "/v1"
    client = ServerModel(f"ollama:{name}", url, model.api_key or "", listener, is_openai=False)
    client.limits["n"] = 1
    client.concurrency = 4  # Ollama queues what it cannot run, and the wait would count against the timeout
    return client


class ServerModel(ModelClient):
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
        self._client: AsyncOpenAI | None = None
        self._has_answered = False
        self._most_accepted = 1
        self._trials: set[int] = set()
        """The seeds of the calls that were refused for no stated reason, and are tried again for one sample."""
        super().__init__(name, f"{name}@{self._address}", listener)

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

    def _connect(self) -> "AsyncOpenAI":
        """It takes a second or two, for the imports and the certificates."""
        import openai

        return openai.AsyncOpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=0,  # each attempt is the runtime's to count and record
            timeout=openai.Timeout(None, connect=10),
            default_query=self._query,
            http_client=openai.DefaultAioHttpClient(event_hooks={"request": [self._drop_foreign_headers]}),
        )

    async def _drop_foreign_headers(self, request: Any) -> None:
        for name in set(request.headers) - self._headers if self._headers else ():
            del request.headers[name]

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        import aiohttp
        import httpx2
        import openai

        assert self._client is not None
        asked = 1 if seed in self._trials else n
        self._trials.discard(seed)
        is_own_server = self.name.startswith("openai:") and self._url != _OPENAI
        body = self._within_limits(chat_body(request, asked, seed, is_own_server=is_own_server), output.is_live)
        sent = with_extra_fields(body, request)
        # What the user set by name is never left out to please the server.
        body = {name: value for name, value in body.items() if name not in (request.extra_body or ())}
        try:
            response = await self._client.post(
                "/chat/completions", body=sent, cast_to=httpx2.Response, stream="stream" in body
            )
            try:
                reply = await self._read(response, body, ReplyBuilder(self.name, request, asked, output, self._hide))
            finally:
                await response.aclose()
        except openai.APIStatusError as error:
            refusal = Refusal.read(error.status_code, self._hide(_parse(error.response.text)), error.response.headers)
            if refusal.is_bare and asked > self._most_accepted and not refusal.blamed(body):
                # The likeliest cause is n, but only the same request's success without it shows that.
                self._trials.add(seed)
                raise Adapted(refusal.message) from None
            raise self._react(refusal, body) from None
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise self._connection_failure(error) from None
        self._has_answered = True
        self._most_accepted = max(self._most_accepted, asked)
        if len(reply.completions) < n and not reply.failure:
            self._learn("n", len(reply.completions))
        return reply

    async def _read(self, response: Any, body: dict[str, Json], builder: ReplyBuilder) -> Reply:
        def add(text: str) -> None:
            chunk = _parse(text)
            if not isinstance(chunk, dict):
                raise TryAgain(f"{self._address} did not answer in JSON: {shorten(str(self._hide(chunk)))}", attempts=3)
            if chunk.get("error"):
                raise self._react(Refusal.read(response.status_code, self._hide(chunk)), body)
            builder.add(chunk)

        if "event-stream" not in response.headers.get("content-type", ""):
            add((await response.aread()).decode(errors="replace"))
            return builder.reply()
        rest, ended = b"", False
        async for data in response.aiter_bytes():
            # Not aiter_lines, which also splits at U+2028 inside a JSON string.
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and (payload := line[5:].strip().decode(errors="replace")):
                    if payload == "[DONE]":
                        ended = True
                    else:
                        add(payload)
        return builder.reply(ended=ended)

    def _hide(self, error: Json) -> Json:
        return without_secrets(error, self._secrets)

    def _within_limits(self, body: dict[str, Json], is_live: bool) -> dict[str, Json]:
        body["model"] = self.name.partition(":")[2]
        if is_live and "stream" not in self.limits:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if "max_tokens" in body and "max_tokens" in self.limits:
            body["max_completion_tokens"] = body["max_tokens"]
        if "response_format" in body and self.limits.get("response_format") == "json_object":
            body["response_format"] = {"type": "json_object"}
        return {
            name: value
            for name, value in body.items()
            if name == "n" or self.limits.get(name, "json_object") == "json_object"
        }

    def _react(self, refusal: Refusal, body: dict[str, Json]) -> Exception:
        match refusal.blamed(body):
            case None:
                return refusal.failure(self.name, self._key_name)
            case "n":
                self._learn("n", refusal.most_samples(body["n"]))
            case "response_format" if body["response_format"]["type"] == "json_object":
                self._learn("response_format", None)
            case parameter:
                if parameter not in self.limits:
                    self._learn(parameter, _STAND_INS.get(parameter))
        return Adapted(refusal.message)

    def _learn(self, parameter: str, limit: Json) -> None:
        if parameter == "n":
            limit = self.batch_size(limit)
        if parameter in self.limits and self.limits[parameter] == limit:
            return
        self.limits[parameter] = limit
        if parameter == "n":
            self.listener.notice(f"{self.name} does not give all samples at once; asking for n={limit} at a time.")
        else:
            change = f"sending {limit} instead" if limit else "leaving it out"
            self.listener.notice(f"{self.name} refused {parameter}; {change}.")

    def _connection_failure(self, error: BaseException) -> TryAgain:
        causes = [error]
        while (cause := causes[-1].__cause__) is not None:
            causes.append(cause)
        detail = self._hide(next(str(cause) for cause in reversed(causes) if str(cause) or cause is error))
        if not any("Connector" in type(c).__name__ or "ConnectTimeout" in type(c).__name__ for c in causes):
            return TryAgain(f"the connection to {self._address} was dropped ({detail})")
        # A server that never answered is most likely not there, while one that did may be restarting.
        return TryAgain(
            f"cannot reach {self._address} ({detail})", attempts=None if self._has_answered else 3, unreachable=True
        )


def _parse(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
