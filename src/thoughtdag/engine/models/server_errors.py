"""Classification of a server's HTTP errors: fatal, transient, or caused by a parameter that can be left out."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime

from thoughtdag.common.strings import shorten
from thoughtdag.engine.models.base import TryAgain
from thoughtdag.errors import ModelError, PromptTooLong
from thoughtdag.graph import Json

_SHORTEST_SECRET = 8  # shorter "keys" are placeholders, and hiding them would garble ordinary words
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|maximum context|exceeds? the (available )?context"
    r"|(prompt|input) is too long|too many (input )?tokens|input token count|maximum model length",
    re.IGNORECASE,
)
_NO_QUOTA = re.compile(
    r"insufficient[ _](quota|credit|balance|funds)|exceeded your current quota|credit balance"
    r"|billing_hard_limit|quota (is |has been )?exhausted",
    re.IGNORECASE,
)
FILTERED = re.compile(
    r"content[ _](filter|policy|management|moderation)|ResponsibleAI|\bsafety\b|moderation|flagged|usage polic"
    r"|prohibited_content|recitation|blocklist|guardrail|data_inspection",
    re.IGNORECASE,
)
_STATED_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?) ?(ms|s|sec|seconds?)\b",
    re.IGNORECASE,
)
_DAILY_QUOTA = re.compile(r"quotaId\W+\w*PerDay")  # Gemini names a short wait for these too
_PLAIN_LABELS = re.compile(r"none|4\d\d|error|\w*(?:invalid|bad_?request|validation|unsupported)\w*", re.IGNORECASE)
# Each parameter that we can do without, and the words in which servers complain of it.
_COMPLAINTS = {
    "stream_options": r"stream_options|include_usage",
    "stream": r"\bstream",  # early, since a server may take another field only in a whole reply
    "chat_template_kwargs": r"chat_template_kwargs",
    "max_tokens": r"max_?(output_?)?tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "response_format": r"response_format|json_schema|json_object|json mode|structured output|\bschema|grammar",
    "temperature": r"temperature",
    "seed": r"\bseed|random_seed",
    "n": r"(?<![\w\\'])n(?![\w'])|'n'|n_cmpl|choices?\b|candidate|best_of|num_return",
    "stop": r"\bstop(\b|_?sequences)",
}
_NO_SUCH_FIELD = re.compile(
    r"(?:unsupported|unknown|unrecogni[sz]ed) (?:request )?(?:parameter|field|argument)|not (?:supported|permitted)",
    re.IGNORECASE,
)
_WAYS_ON = {
    "temperature": "Take out --temperature or the prompt's temperature, or add",
    "seed": "For the seed only to select new samples, add",
    "stop": "Take out the prompt's stop, or add",
    "max_tokens": "Change or take out --max-output or the prompt's max_tokens, or add",
}
SETTINGS = tuple(_WAYS_ON)
"""Those that a user can choose. A null for one in `extra_body` withdraws it, whatever a protocol calls it."""
_AT_MOST = re.compile(r"(?:<=|at most|less than or equal to|maximum(?: value)?(?: of| is)?|between 1 and)\s*(\d+)")


@dataclass(frozen=True)
class Refusal:
    """A server's error response, parsed."""

    status: int
    message: str
    labels: str = ""
    """The error's `code` and `type`."""
    parameter: str | None = None
    retry_after: float | None = None
    is_daily: bool = False

    @classmethod
    def read(cls, status: int, body: Json, headers: Mapping[str, str] | None = None) -> "Refusal":
        error = _unwrap(body)
        whole = error if isinstance(error, str) else json.dumps(error)
        wait = _wait_in_headers(headers or {})
        wait = _wait_in_body(whole) if wait is None else wait
        if not isinstance(error, dict):
            return cls(status, shorten(str(error or "no reason given"), 400), retry_after=wait)
        if status < 400:  # an error inside a successful response
            status = error["code"] if isinstance(error.get("code"), int) and error["code"] >= 400 else 500
        metadata = error.get("metadata")
        if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter's own words are "Provider returned error"
            inner = cls.read(status, metadata["raw"], headers)
            return replace(inner, message=f"{metadata.get('provider_name') or 'Its provider'}: {inner.message}")
        message = shorten(str(error.get("message") or error.get("msg") or whole), 400)
        location = error.get("loc")
        parameter = location[-1] if isinstance(location, list) and location else error.get("param")
        labels = f"{error.get('code')} {error.get('type')}"
        return cls(
            status, message, labels, str(parameter) if parameter else None, wait, bool(_DAILY_QUOTA.search(whole))
        )

    @property
    def said(self) -> str:
        return f"{self.status}: {self.message.rstrip('.')}"

    @property
    def is_bare(self) -> bool:
        """Whether it refuses the request's form, and does not say what is wrong with it."""
        names_cause = self.parameter or self._too_long() or self._filtered() or _NO_QUOTA.search(self.message)
        is_plain = all(_PLAIN_LABELS.fullmatch(label) for label in self.labels.split())
        return self.status in (400, 422) and is_plain and not names_cause

    @property
    def knows_no_such_field(self) -> bool:
        """Whether it refuses a field whatever its value."""
        return bool(_NO_SUCH_FIELD.search(self.message))

    def blamed(self, body: dict[str, Json]) -> str | None:
        """The parameter in `body` that the server objects to, if it names one that can go."""
        unsupported = self.status >= 500 and re.search("support|allowed|implemented", self.message)
        if not (self.status in (400, 422) or unsupported) or self._too_long() or self._filtered():
            return None
        sent = [name for name in _COMPLAINTS if name in body]
        if self.parameter in sent:
            return self.parameter
        return next((name for name in sent if re.search(_COMPLAINTS[name], self.message, re.IGNORECASE)), None)

    def most_samples(self, asked: int) -> int:
        """How many samples to ask for next, after this refusal of `asked`."""
        if (stated := _AT_MOST.search(self.message)) and 0 < int(stated[1]) < asked:
            return int(stated[1])
        return asked // 2 if "slot" in self.message else 1

    def failure(self, model: str, key: str = "OPENAI_API_KEY") -> ModelError | TryAgain:
        said = self.said
        if self._too_long():
            return PromptTooLong(
                f"The prompt is too long for the context of {model} ({said}). "
                "Shorten it, or use a model with a larger context."
            )
        if self.is_daily:
            return ModelError(f"Today's quota for {model} is used up ({said}). Run again tomorrow to resume.")
        if self.status == 402 or (self.retry_after is None and _NO_QUOTA.search(self.message + self.labels)):
            return ModelError(f"The quota for {model} is used up ({said}). Add credit, then run again to resume.")
        if self.status in (408, 409, 425, 429) or self.status >= 500:
            return TryAgain(f"the server answered {said}", after=self.retry_after)
        advice = {
            401: f" Check {key}.",
            403: " Check that the key may use this model.",
            404: " Check the model's name and the server's address.",
        }.get(self.status, "")
        advice = "" if self._filtered() else advice
        return ModelError(f"The server refused the request for {model} ({said}).{advice}", of_one_request=not advice)

    def _filtered(self) -> bool:
        return bool(FILTERED.search(f"{self.message} {self.labels}"))

    def _too_long(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(_TOO_LONG.search(self.message + self.labels)))


def setting_refused(model: str, setting: str, reason: str) -> ModelError:
    """The error for a setting that the user chose, and that the model cannot be given."""
    way_on = f"{_WAYS_ON.get(setting, 'Take it out, or add')} --set {setting}=null"
    return ModelError(
        f"{model} does not take the {setting} that you set ({reason}). "
        f'{way_on} (in Python, extra_body={{"{setting}": None}}), which keeps it out of the requests.'
    )


def parsed(text: str) -> Json:
    """The text's JSON value, or the text itself if it has none."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def without_secrets(error: Json, secrets: Sequence[str]) -> Json:
    """An error with the keys and passwords that it quotes hidden."""
    if isinstance(error, dict):
        return {name: without_secrets(part, secrets) for name, part in error.items()}
    if isinstance(error, list):
        return [without_secrets(part, secrets) for part in error]
    if isinstance(error, str):
        for secret in secrets:
            if len(secret) >= _SHORTEST_SECRET:
                error = error.replace(secret, "[hidden]")
    return error


def _unwrap(body: Json) -> Json:
    """The error itself, out of the arrays and objects that servers put around it."""
    while True:
        if isinstance(body, str) and body.lstrip().startswith(("{", "[")):  # another server's, passed on as text
            body = parsed(body)
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and "message" not in body and (inner := body.get("error") or body.get("detail")):
            body = inner
        else:
            return body


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    milliseconds = _seconds(headers.get("retry-after-ms"))
    return milliseconds / 1000 if milliseconds else _seconds(headers.get("retry-after"))


def _wait_in_body(text: str) -> float | None:
    """The longest that it names: Gemini's `retryDelay` is rounded down, and its message is not."""
    found = _STATED_WAIT.findall(text[:20_000])
    waits = [60 * int(minutes or 0) + float(count) / (1000 if unit == "ms" else 1) for minutes, count, unit in found]
    return max(waits, default=None)


def _seconds(retry_after: str | None) -> float | None:
    if retry_after is None:
        return None
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        except ValueError:
            return None
