"""What has been learnt about a chat-completions server, and the fitting of later requests to it."""

import math

from thoughtdag.engine.models.base import Adapted, ChatRequest, ModelClient
from thoughtdag.engine.models.server_errors import Refusal, setting_refused
from thoughtdag.graph import Json

_LEAST_REFUSED_CAP = "least refused max_tokens"
_COUNTS = "counts of tokens"


class ChatLimits:
    """Reads and writes a client's `limits`. They leave out only our own defaults, never what the user chose."""

    def __init__(self, client: ModelClient) -> None:
        self._client, self._known = client, client.limits
        self._counts_streams = False

    def fit(self, body: dict[str, Json], request: ChatRequest, is_live: bool) -> dict[str, Json]:
        """The body in the form that the server takes."""
        known = self._known
        body = body | self._streaming(is_live)
        if "max_tokens" not in request.chosen and body.get("max_tokens", 0) >= known.get(_LEAST_REFUSED_CAP, math.inf):
            del body["max_tokens"]
        if "max_tokens" in body and "max_tokens" in known:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if "response_format" in body and known.get("response_format") == "json_object":
            body["response_format"] = {"type": "json_object"}
        refused = {name for name, limit in known.items() if limit is None}
        return {name: value for name, value in body.items() if name not in refused or _setting(name) in request.chosen}

    def _streaming(self, is_live: bool) -> dict[str, Json]:
        """A stream shows that the server is at work, but is not worth losing the counts for unless someone watches."""
        if "stream" in self._known or (self._loses_counts and not is_live):
            return {}
        return {"stream": True, "stream_options": {"include_usage": True}}

    @property
    def _loses_counts(self) -> bool:
        return bool(self._known.get(_COUNTS) == "not in streams")

    @property
    def wants_reasoning(self) -> bool:
        """Whether each assistant turn of a request with tools needs a `reasoning_content`, as DeepSeek's do."""
        return "reasoning_content" in self._known

    def note_reasoning(self) -> None:
        self._known["reasoning_content"] = "in every turn"

    def note_counts(self, *, came: bool, streamed: bool) -> None:
        """After a stream with no counts, whole replies are tried. If they have none either, streams lose nothing."""
        if streamed and came:
            self._counts_streams = True
        elif streamed and not self._counts_streams and _COUNTS not in self._known:
            self._learn(_COUNTS, "not in streams", "counts no tokens in a stream; trying whole replies")
        elif not (streamed or came) and self._loses_counts:
            self._known[_COUNTS] = "never"

    def note_samples(self, most: int) -> None:
        most = self._client.batch_size(most)
        self._learn("n", most, f"does not give all samples at once; asking for n={most} at a time")

    def react(self, refusal: Refusal, body: dict[str, Json], request: ChatRequest) -> Exception | None:
        """Adapted, or the error for a setting that the user chose. None if no field of `body` is to blame."""
        if refusal.status == 400 and "reasoning_content" in refusal.message and _lacks_reasoning(body):
            self.note_reasoning()
            return Adapted(refusal.message)
        match refusal.blamed(body):
            case None:
                return None
            case "n":
                self.note_samples(refusal.most_samples(body["n"]))
            # A server that refuses only the cap's size may ignore the other field, and so lose the cap in silence.
            case "max_tokens" if refusal.knows_no_such_field:
                self._replace("max_tokens", "max_completion_tokens")
            case "response_format" if body["response_format"]["type"] != "json_object":
                if "response_format" not in self._known:
                    self._replace("response_format", "json_object")
            case field if _setting(field) in request.chosen:
                return setting_refused(self._client.name, _setting(field), refusal.said)
            case field if _setting(field) == "max_tokens" and not refusal.knows_no_such_field:
                least = min(body[field], self._known.get(_LEAST_REFUSED_CAP, math.inf))
                self._learn(_LEAST_REFUSED_CAP, least, f"refused {field}={least}; leaving it out")
            case field:
                self._learn(field, None, f"refused {field}; leaving it out")
        return Adapted(refusal.message)

    def _replace(self, field: str, stand_in: str) -> None:
        self._learn(field, stand_in, f"refused {field}; sending {stand_in} instead")

    def _learn(self, field: str, limit: Json, news: str) -> None:
        if field not in self._known or self._known[field] != limit:
            self._known[field] = limit
            self._client.listener.notice(f"{self._client.name} {news}.")


def _setting(field: str) -> str:
    return "max_tokens" if field == "max_completion_tokens" else field


def _lacks_reasoning(body: dict[str, Json]) -> bool:
    turns = [message for message in body["messages"] if message["role"] == "assistant"]
    return "tools" in body and any("reasoning_content" not in turn for turn in turns)
