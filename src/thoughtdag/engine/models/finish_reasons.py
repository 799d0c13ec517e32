"""The values of `finish_reason` that give a sample, and the errors that the others become."""

from thoughtdag.common.strings import shorten
from thoughtdag.engine.models.base import TryAgain
from thoughtdag.engine.models.server_errors import FILTERED, Refusal
from thoughtdag.errors import Declined, ModelError
from thoughtdag.graph import Json

WHOLE = {"stop", "eos", "eos_token", "stop_sequence", "end_turn", "complete", "completed"}
CALLS_TOOLS = {"tool_calls", "tool_call", "tool_use", "function_call"}
"""Normal endings too, but only in a choice that has a call, for a request that offered tools."""
CUT_OFF = {"length", "model_length", "max_tokens", "model_context_window_exceeded"}
_ATTEMPTS = 3


def failure_of(model: str, finish: str | None, refusal: str, error: Json) -> ModelError | TryAgain | None:
    """The error for a choice, or None if it is a usable sample. Some servers give no `finish_reason`, which is fine."""
    if error:
        failure = Refusal.read(200, error).failure(model)
        if isinstance(failure, TryAgain) and not failure.after:
            failure.attempts = _ATTEMPTS  # each one is paid for
        return failure
    if refusal.strip() or finish == "refusal":
        return Declined(f"{model} refused to answer: {shorten(refusal, 400) or 'it gave no reason.'}")
    if finish is None or finish in WHOLE or finish in CUT_OFF:
        return None
    if FILTERED.search(finish):
        return Declined(f"A filter stopped the reply of {model} (finish_reason {shorten(finish)}).")
    return TryAgain(f"the reply did not end normally (finish_reason {shorten(finish)})", attempts=_ATTEMPTS)
