"""Hiding of keys and passwords in text that is stored, shown or sent to a model."""

import os
import re

HIDDEN = "[hidden]"

_SHORTEST = 8  # shorter "keys" are placeholders, and hiding them would garble ordinary words
_SECRET_VARIABLES = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_IN_A_QUERY = re.compile(r"""([?&][\w.%\[\]-]{1,64}=)[^\s&'"<>)]+""")
_IN_AN_ADDRESS = re.compile(r"(://)[^\s/]{1,512}(?=@)")
_IN_A_HEADER = re.compile(r"""\b(Bearer )[^\s'"]{8,}""")

_given_keys: set[str] = set()


def keep_secret(key: str) -> None:
    """Have a key that was given in code hidden too."""
    _given_keys.add(key)


def without_api_keys(text: str) -> str:
    """Text that must otherwise stay as it is, such as a tool's result."""
    return _without(text, ("API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK"))


def redacted(message: str) -> str:
    """An error's message without the environment's secrets, or the password and the query's values of any URL."""
    message = _without(message, (*_SECRET_VARIABLES, "AWS_BEARER_TOKEN_BEDROCK"))
    for place in (_IN_A_QUERY, _IN_AN_ADDRESS, _IN_A_HEADER):
        message = place.sub(rf"\1{HIDDEN}", message)
    return message


def _without(text: str, variables: tuple[str, ...]) -> str:
    secrets = {os.environ[name].strip() for name in os.environ if name.upper().endswith(variables)} | _given_keys
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, HIDDEN)
    return text
