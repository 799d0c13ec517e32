"""Conversion of a request's settings, schema and tools to pydantic-ai's, and the check that they are sent."""

from collections.abc import Callable, Mapping
from typing import Any, cast, get_args

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings, ThinkingEffort
from pydantic_ai.tools import ToolDefinition

from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.models.native.providers import Access
from thoughtdag.engine.models.server_errors import SETTINGS, setting_refused
from thoughtdag.errors import ModelError
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest

_EFFORTS: tuple[ThinkingEffort, ...] = get_args(ThinkingEffort)
_ON_THE_WIRE = {
    "anthropic": (None, {"stop": "stop_sequences"}),
    "google": ("generationConfig", {"stop": "stopSequences", "max_tokens": "maxOutputTokens"}),
    "bedrock": ("inferenceConfig", {"stop": "stopSequences", "max_tokens": "maxTokens"}),
    "openai-responses": (None, {"max_tokens": "max_output_tokens"}),
}
"""For each protocol, the object that holds the settings, and the names that differ from ours."""


class NativeSettings:
    def __init__(
        self,
        access: Access,
        model: Model,
        request: ChatRequest,
        seed: int,
        refused: Mapping[str, Json],
        say: Callable[[str], None],
    ) -> None:
        self._access, self._request, self._say = access, request, say
        self._profile: Mapping[str, Any] = model.profile
        self.failure: ModelError | None = None
        """Why `check` kept the request back. SDKs would report that as a connection's failure."""
        wanted = {
            "temperature": request.temperature,
            "stop": list(request.stop) or None,
            "max_tokens": request.max_tokens,  # without one, the library asks Claude for the most that it can write
            "seed": seed if access.kind == "google" else None,  # the other protocols have no such field
            "schema": self._schema(),
            "summary": request.effort != "none" or None,  # without it, most models keep their thinking to themselves
            "stream": True,
        }
        for name in _withdrawn(request):
            wanted[name] = None
        # One schema may be too much for a server that takes others, and so may one cap.
        limits = {name: name for name in wanted}
        limits |= {"schema": f"schema {digest('schema', request.schema)}", "max_tokens": f"cap {request.max_tokens}"}
        sent: dict[str, Any] = {
            name: value
            for name, value in wanted.items()
            if value is not None and (name in request.chosen or limits[name] not in refused)
        }
        self.sent = {name: limits[name] for name in sent}
        """What a server may object to, each with the name under which its refusal is kept."""
        self.cap: int | None = sent.get("max_tokens")
        settings = {
            "temperature": sent.get("temperature"),
            "stop_sequences": sent.get("stop"),
            "max_tokens": self.cap,
            "seed": sent.get("seed"),
            "thinking_summary": sent.get("summary"),
            "thinking": self._thinking(),
            "tool_choice": request.tool_choice if request.tools else None,
            **self._providers_own(),
        }
        self.settings = cast(ModelSettings, {name: value for name, value in settings.items() if value is not None})
        schema = sent.get("schema")
        self.parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=tool["name"],
                    description=tool["description"] or None,
                    parameters_json_schema=tool["parameters"],
                )
                for tool in request.tools
            ],
            output_mode="native" if schema else "text",
            output_object=OutputObjectDefinition(schema, name="reply") if schema else None,
        )

    def check(self, body: dict[str, Json]) -> None:
        """Refuse a request whose body lacks a setting that the user chose. For a default, say that it is left out."""
        request, (section, names) = self._request, _ON_THE_WIRE[self._access.kind]
        found = body.get(section, {}) if section else body
        missing = [name for name in SETTINGS if name in self.sent and names.get(name, name) not in found]
        given = [name for name, value in (request.extra_body or {}).items() if value is not None]
        if self._access.kind == "anthropic":  # the library also takes top_p and its like out of the user's own fields
            missing += [name for name in given if name not in body]
        for name in missing:
            if name in request.chosen or name in given:
                self.failure = setting_refused(self._access.name, name, "the provider takes none for such a request")
                raise self.failure
            self._say(f"it takes no {name} with these settings; leaving it out.")

    def _providers_own(self) -> dict[str, Any]:
        fields = own_fields(self._request)
        match self._access.kind:
            case "google":  # its client has the further fields
                return {}
            case "bedrock":
                return {"bedrock_additional_model_requests_fields": fields}
            case "anthropic":
                from anthropic import omit

                return {"extra_body": _with_nulls_as(omit, fields)}
            case _:
                import openai

                # The journal has the conversation, so the server need not keep it.
                return {"extra_body": _with_nulls_as(openai.omit, fields), "openai_store": False}

    def _schema(self) -> Json:
        """The schema, where the server can hold a reply to it. The system message has it in any case."""
        request, kind = self._request, self._access.kind
        if not self._profile.get("supports_json_schema_output"):
            return None
        if kind == "google" and request.tools and not self._profile.get("google_supports_tool_combination"):
            return None
        if kind in ("anthropic", "bedrock") and _has_open_object(request.schema):
            return None  # they close every object, so a dict would always come back empty
        return request.schema

    def _thinking(self) -> bool | ThinkingEffort | None:
        effort, profile = self._request.effort, self._profile
        if effort is None:
            return None
        if effort == "none":
            has_only_levels = profile.get("google_supports_thinking_level") and not profile.get(
                "google_disables_thinking_with_zero_budget"
            )
            if profile.get("thinking_always_enabled") or (has_only_levels and profile.get("supports_thinking")):
                self._say("it cannot stop thinking; asking for as little as it allows.")
            return False
        if effort not in _EFFORTS:
            raise ModelError(f"The effort for {self._access.name} is none, {', '.join(_EFFORTS)}; not {effort}.")
        thinks = profile.get("supports_thinking") or profile.get("thinking_always_enabled")
        if not thinks or (self._access.kind == "bedrock" and not profile.get("bedrock_thinking_variant")):
            self._say("it is not known to take an effort; leaving it out. If it does, give its own field with --set.")
            return None
        return self._within_cap(effort)

    def _within_cap(self, effort: ThinkingEffort) -> ThinkingEffort | None:
        """Older Claude models think to a budget, and refuse one that is not below the reply's limit."""
        profile, cap = self._profile, self.cap
        is_claude = self._access.kind == "anthropic" or profile.get("bedrock_thinking_variant") == "anthropic"
        adapts = profile.get("anthropic_supports_adaptive_thinking") or profile.get(
            "bedrock_supports_adaptive_thinking"
        )
        if not is_claude or adapts or cap is None or ANTHROPIC_THINKING_BUDGET_MAP[effort] < cap:
            return effort
        lower = next((each for each in reversed(_EFFORTS) if ANTHROPIC_THINKING_BUDGET_MAP[each] < cap), None)
        change = f"asking for {lower}" if lower else "leaving it out"
        self._say(f"the effort {effort} does not fit in {cap:,} tokens; {change}. Raise --max-output to keep it.")
        return lower


def own_fields(request: ChatRequest) -> dict[str, Json] | None:
    """The user's further fields for the provider's request."""
    withdrawn = _withdrawn(request)
    return {name: value for name, value in (request.extra_body or {}).items() if name not in withdrawn} or None


def _withdrawn(request: ChatRequest) -> list[str]:
    return [name for name, value in (request.extra_body or {}).items() if name in SETTINGS and value is None]


def _with_nulls_as(omit: object, fields: dict[str, Json] | None) -> dict[str, Any] | None:
    return fields and {name: omit if value is None else value for name, value in fields.items()}


def _has_open_object(schema: Json) -> bool:
    if isinstance(schema, dict):
        is_open = schema.get("type") == "object" and schema.get("additionalProperties") is not False
        return is_open or _has_open_object(list(schema.values()))
    return isinstance(schema, list) and any(map(_has_open_object, schema))
