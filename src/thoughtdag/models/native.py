"""Providers with a protocol of their own, through pydantic-ai's direct requests."""

from thoughtdag.events import Listener
from thoughtdag.models.base import ModelClient, Output, Reply, Request
from thoughtdag.models.model import Model

NATIVE_PROVIDERS = ("anthropic", "google", "bedrock", "openai-responses")


class NativeModel(ModelClient):
    def __init__(self, provider: str, name: str, model: Model, listener: Listener) -> None:
        super().__init__(f"{provider}:{name}", f"{provider}:{name}", listener)

    async def complete(self, request: Request, n: int, seed: int, output: Output) -> Reply:
        raise NotImplementedError
