"""Model clients, and finding the one that a name or a function stands for. Only this package talks to a model."""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeAlias

from thoughtdag.common.events import Listener
from thoughtdag.engine.models.base import ModelClient
from thoughtdag.engine.models.embedded import EmbeddedModel
from thoughtdag.engine.models.function import FunctionModel
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.native import NATIVE_PROVIDERS, NativeModel
from thoughtdag.engine.models.ollama import OllamaModel
from thoughtdag.engine.models.openai_compatible import openai_model
from thoughtdag.errors import InputError
from thoughtdag.inputs.plugins import find_plugin, installed_names

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"

ModelChoice: TypeAlias = str | Model | Callable[..., Any] | None

_PROVIDERS: dict[str, Callable[[str, Model, Listener], ModelClient]] = {
    "openai": openai_model,
    "ollama": OllamaModel,
    "local": EmbeddedModel,
    **{provider: functools.partial(NativeModel, provider) for provider in NATIVE_PROVIDERS},
}


def find_model(choice: ModelChoice) -> Model:
    """The model that a name, `FILE.py:NAME` or a function stands for. None is the default one."""
    model = choice if isinstance(choice, Model) else Model(choice if callable(choice) else model_name(choice) or "")
    if callable(name := model.source):
        return model
    provider, _, rest = name.partition(":")
    if provider.lower() in _PROVIDERS and rest:
        if model.name:
            raise InputError(f"{model} is named already. name= is for a function.")
        return model
    installed = installed_names("model")
    found = find_plugin("model", name, ()) if name.rpartition(":")[0].endswith(".py") or name in installed else None
    if isinstance(found, Model):
        return find_model(found)
    if not callable(found):
        raise InputError(
            f"Unknown model {name!r}. Write openai:NAME, ollama:NAME, local:HUB_REPO or local:PATH.gguf; "
            f"{', '.join(f'{each}:NAME' for each in NATIVE_PROVIDERS)}; or FILE.py:NAME, for a function or a Model."
            + (f" Installed are: {', '.join(installed)}." if installed else "")
        )
    return Model(found, name=model.name, concurrency=model.concurrency, price=model.price)


def open_model(choice: ModelChoice, listener: Listener) -> ModelClient:
    """A client for a model. Nothing is loaded or contacted yet."""
    model = find_model(choice)
    if callable(model.source):
        return FunctionModel(model.source, model.name, listener)
    provider, _, name = model.source.partition(":")
    return _PROVIDERS[provider.lower()](name, model, listener)


def model_name(choice: ModelChoice) -> str | None:
    """The name by which another process finds the same model. A function has none, nor has a `Model` with a server."""
    if isinstance(choice, Model):
        return None if choice.base_url or choice.api_key or choice.name else model_name(choice.source)
    return None if callable(choice) else str(choice or os.environ.get("THOUGHTDAG_MODEL") or DEFAULT_MODEL).strip()
