"""Blocking set-up of each provider's SDK client, with its retries off: retries and time limits are the runtime's."""

import functools
import ssl
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from genai_prices.data_snapshot import get_snapshot
from pydantic_ai.models import Model

from thoughtdag.engine.models.native import wire
from thoughtdag.engine.models.native.providers import Access, first_set
from thoughtdag.engine.models.openai_compatible import PLAIN_HEADERS
from thoughtdag.errors import InputError
from thoughtdag.graph import Json

_CONNECT_SECONDS = 10
_LONGEST_READ = 3600  # of silence: boto's threads cannot be cancelled, so they must end by themselves
_PROTOCOL_HEADERS = {"anthropic-version", "anthropic-beta"}


def connect(access: Access, fields: Json, closing: AsyncExitStack) -> Model:
    access.check_key()
    get_snapshot()  # the library reads usage by it, and would load it on the event loop
    match access.kind:
        case "anthropic":
            return _anthropic(access, closing)
        case "google":
            return _google(access, fields, closing)
        case "bedrock":
            return _bedrock(access, closing)
        case _:
            return _openai(access, closing)


@functools.cache
def _certificates() -> ssl.SSLContext:
    """Loading them is most of the cost of a client, and each run outside a session makes its own."""
    return httpx2.create_ssl_context()


def _http(
    access: Access, closing: AsyncExitStack, header: str = "authorization", scheme: str = "Bearer "
) -> httpx2.AsyncClient:
    async def drop_foreign_headers(request: httpx2.Request) -> None:
        """The SDKs add what variables such as ANTHROPIC_CUSTOM_HEADERS ask for, whatever the address."""
        for name in set(request.headers) - PLAIN_HEADERS - _PROTOCOL_HEADERS:
            del request.headers[name]
        if access.key:
            request.headers[header] = scheme + access.key

    client = httpx2.AsyncClient(
        verify=_certificates(),
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None),
        event_hooks={"request": [wire.on_request], "response": [wire.on_response]},
    )
    if access.is_own_server:
        client.event_hooks["request"].append(drop_foreign_headers)
    closing.push_async_callback(client.aclose)
    return client


def _anthropic(access: Access, closing: AsyncExitStack) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    http = _http(access, closing)
    # Given no key at all, each SDK would look for the environment's.
    client = AsyncAnthropic(base_url=access.url, api_key=access.key or "none", max_retries=0, http_client=http)
    _ = client.beta.messages  # imported on first use
    return AnthropicModel(access.model, provider=AnthropicProvider(anthropic_client=client))


def _openai(access: Access, closing: AsyncExitStack) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    http = _http(access, closing)
    client = AsyncOpenAI(base_url=access.url, api_key=access.key or "none", max_retries=0, http_client=http)
    _ = client.responses
    return OpenAIResponsesModel(access.model, provider=OpenAIProvider(openai_client=client))


def _google(access: Access, fields: Json, closing: AsyncExitStack) -> Model:
    from google.genai import Client
    from google.genai.types import HttpOptions, HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    options = HttpOptions(
        base_url=access.url,
        httpx_async_client=_http(access, closing, "x-goog-api-key", ""),
        retry_options=HttpRetryOptions(attempts=1),
        extra_body=fields,
        client_args={"verify": _certificates()},
        async_client_args={"verify": _certificates(), "ssl": _certificates()},
    )
    client = Client(vertexai=False, api_key=access.key or "none", http_options=options)
    closing.callback(client.close)
    return GoogleModel(access.model, provider=GoogleProvider(client=client))


def _bedrock(access: Access, closing: AsyncExitStack) -> Model:
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    def add_key(request: Any, **_: object) -> None:
        request.headers["Authorization"] = f"Bearer {access.key}"

    is_signed = not (access.key or access.is_own_server)
    config = Config(
        retries={"total_max_attempts": 1},
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_LONGEST_READ,
        max_pool_connections=64,
        signature_version=None if is_signed else UNSIGNED,
    )
    try:
        session = boto3.Session(region_name=first_set("AWS_REGION") or None)
        # A region is for the signature and the address, and a server of one's own needs it for neither.
        if not (region := session.region_name or ("us-east-1" if access.is_own_server else None)):
            raise InputError(f"{access.name} needs a region. Set AWS_REGION or AWS_DEFAULT_REGION.")
        if is_signed:
            if (credentials := session.get_credentials()) is None:
                raise InputError(f"{access.name} needs {access.key_name}.")
            access.secrets += filter(None, credentials.get_frozen_credentials()[:3])
        client = session.client("bedrock-runtime", region, endpoint_url=access.url or None, config=config)
    except BotoCoreError as error:
        raise InputError(f"The AWS settings for {access.name} cannot be used: {access.hide(str(error))}") from None
    client.meta.events.register("before-send.bedrock-runtime", wire.on_boto_request)
    if access.key:
        client.meta.events.register("before-send.bedrock-runtime", add_key)
    closing.callback(client.close)
    return BedrockConverseModel(access.model, provider=BedrockProvider(bedrock_client=client))
