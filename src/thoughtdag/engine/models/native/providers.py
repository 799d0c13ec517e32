"""Each native provider's address and API key, from the model's settings or the environment."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.server_errors import without_secrets
from thoughtdag.errors import InputError
from thoughtdag.graph import Json


class Provider(NamedTuple):
    seller: str
    """Its id in the table of prices."""
    url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]


PROVIDERS = {
    "anthropic": Provider("anthropic", "https://api.anthropic.com", ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY",)),
    "google": Provider(
        "google",
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    ),
    "bedrock": Provider(
        "aws", "", ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"), ("AWS_BEARER_TOKEN_BEDROCK",)
    ),
    "openai-responses": Provider("openai", "https://api.openai.com/v1", ("OPENAI_BASE_URL",), ("OPENAI_API_KEY",)),
}


class Access:
    """The address and key of one model. Not a dataclass, whose repr would show the key."""

    def __init__(self, kind: str, name: str, model: Model) -> None:
        self.kind, self.model, self.name, self.provider = kind, name, f"{kind}:{name}", PROVIDERS[kind]
        self.is_own_server = bool(model.base_url)
        """If so, the environment's keys and headers are another server's."""
        self.url = (model.base_url or first_set(*self.provider.url_variables) or self.provider.url).rstrip("/")
        self.address = "" if self.url == self.provider.url else self.url
        """Empty for the provider's own."""
        if self.address and not _is_plain(self.address):
            raise InputError(
                f"The server address for {self.name} must look like http://HOST:PORT, with no password or query."
            )
        self.key, self.key_name = model.api_key or "", "the model's api_key"
        if not (model.api_key or model.base_url):
            variables = self.provider.key_variables
            self.key_name = next(filter(first_set, variables), " or ".join(variables))
            self.key = first_set(*variables)
            if kind == "bedrock" and not self.key:
                self.key_name = f"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE or {self.key_name}"
        self.secrets = [self.key]

    def check_key(self) -> None:
        if not (self.key or self.is_own_server or self.kind == "bedrock"):  # boto has many more places to look
            raise InputError(f"{self.name} needs {self.key_name}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.key_name} holds a character that no key has. Set it again.")

    def hide(self, error: Json) -> Json:
        return without_secrets(error, self.secrets)


def first_set(*variables: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")


def _is_plain(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_address and not ("@" in parts.netloc or parts.query or parts.fragment)
