"""Classification of pydantic-ai's errors: fatal, transient, or caused by a setting that can be left out."""

import traceback
from collections.abc import Collection
from dataclasses import replace

from pydantic_ai import exceptions as library
from pydantic_core import to_jsonable_python

from thoughtdag.common.strings import shorten
from thoughtdag.engine.models.base import TryAgain
from thoughtdag.engine.models.native.providers import Access
from thoughtdag.engine.models.server_errors import SETTINGS, Refusal
from thoughtdag.errors import Declined, ModelError
from thoughtdag.graph import Json

_LIBRARIES = {"anthropic", "botocore", "google", "openai", "pydantic", "pydantic_ai"}
_CHAT_NAMES = {name: name for name in (*SETTINGS, "stream")} | {"schema": "response_format"}


def is_of_request(error: Exception) -> bool:
    """Whether the SDK raised the error, and not a listener. SDKs raise plain errors for a reply of the wrong shape."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    is_librarys = frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES
    return is_librarys or isinstance(error, library.AgentRunError | library.UserError)


def blamed(error: Exception, sent: Collection[str]) -> tuple[str, str] | None:
    """The one of these settings that the server, or the library for it, objects to, and its words."""
    if isinstance(error, library.ModelHTTPError):
        refusal = _refusal(error, _body(error))
    elif isinstance(error, library.UserError | library.ModelRequestRejectedError):
        refusal = Refusal(400, str(error))
    else:
        return None
    names = {_CHAT_NAMES[name]: name for name in sent if name in _CHAT_NAMES}
    setting = names.get(refusal.blamed(dict(names)) or "")
    if refusal.parameter == "reasoning.summary":  # OpenAI gives it only to organisations that it has verified
        setting = "summary"
    elif refusal.status == 403 and "InvokeModelWithResponseStream" in refusal.message:  # a permission of its own
        setting = "stream"
    return (setting, refusal.said) if setting and setting in sent else None


def failure_from(error: Exception, access: Access) -> ModelError | TryAgain:
    model, said = access.name, shorten(access.hide(getattr(error, "message", None) or str(error)), 400).rstrip(".")
    if isinstance(error, library.ModelHTTPError):
        refusal = _refusal(error, access.hide(_body(error)))
        said = refusal.said
        # Google answers 400 to a wrong key; Bedrock 403 to that, and 400 to a wrong name.
        if isinstance(error, library.ModelAuthenticationError) and not error.in_stream:
            return ModelError(f"The server refused the key for {model} ({said}). Check {access.key_name}.")
        if isinstance(error, library.ModelNotFoundError):
            return ModelError(f"The server does not know {model} ({said}). Check its name and the server's address.")
        if isinstance(error, library.ModelContextWindowExceededError):
            refusal = replace(refusal, labels="context_length")
        return refusal.failure(model, access.key_name)
    if isinstance(error, library.ModelConnectionError):
        place = access.url or "Bedrock"
        if _never_connected(error):
            return TryAgain(f"cannot reach {place} ({said})", unreachable=True)
        return TryAgain(f"the connection to {place} was dropped ({said})", aborted=True)
    if isinstance(error, library.ContentFilterError):
        return Declined(f"A filter stopped the reply of {model} ({said}).")
    if isinstance(error, library.ModelAuthenticationError):
        return ModelError(f"There is no usable key for {model} ({said}). Check {access.key_name}.")
    if isinstance(error, library.UserError | library.ModelRequestRejectedError | library.ModelQuotaExceededError):
        return Refusal(400, said).failure(model)
    wait = getattr(error, "retry_after", None)
    return TryAgain(f"the reply could not be used ({said})", after=wait, attempts=3, aborted=True)


def _body(error: library.ModelHTTPError) -> Json:
    body = to_jsonable_python(error.body, fallback=str)
    if isinstance(body, dict) and isinstance(boto := body.get("Error"), dict):
        return {"message": boto.get("Message"), "type": boto.get("Code")}
    return body


def _refusal(error: library.ModelHTTPError, body: Json) -> Refusal:
    return Refusal.read(error.status_code, body, error.headers)


def _never_connected(error: BaseException | None) -> bool:
    while error is not None:
        if type(error).__name__.startswith(("ConnectError", "ConnectTimeout", "EndpointConnectionError")):
            return True
        error = error.__cause__
    return False
