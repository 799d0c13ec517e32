"""Conversion of a request's settings, schema and tools to pydantic-ai's, with a notice for any that is dropped."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, cast, get_args

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings, ThinkingEffort
from pydantic_ai.tools import ToolDefinition

from thoughtdag.errors import ModelError
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models.base import ChatRequest
from thoughtdag.models.native.notices import warnings_to
from thoughtdag.models.native.providers import Access

_EFFORTS: tuple[ThinkingEffort, ...] = get_args(ThinkingEffort)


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
        wanted = {
            "temperature": request.temperature,
            "stop": list(request.stop) or None,
            "schema": self._schema(),
            "summary": request.effort != "none" or None,  # without it, most models keep their thinking to themselves
        }
        # One schema may be too much for a server that takes others.
        limits = {name: name for name in wanted} | {"schema": f"schema {digest('schema', request.schema)}"}
        sent: dict[str, Any] = {name: value for name, value in wanted.items() if limits[name] not in refused}
        self.optional = {name: limits[name] for name, value in sent.items() if value is not None}
        """What is sent and can be left out, each with the name under which its refusal is kept."""
        settings = {
            "temperature": sent.get("temperature"),
            "stop_sequences": sent.get("stop"),
            "thinking_summary": sent.get("summary"),
            "thinking": self._thinking(),
            "max_tokens": request.max_tokens,  # without one, the library asks Claude for the most that it can write
            "tool_choice": request.tool_choice if request.tools else None,
            **self._providers_own(seed),
        }
        self.settings = cast(ModelSettings, {name: value for name, value in settings.items() if value is not None})
        if "temperature" in self.settings and not _keeps_temperature(model, self.settings):
            self._say("it takes no temperature with these settings; leaving it out.")
            del self.settings["temperature"]
            del self.optional["temperature"]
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

    def _providers_own(self, seed: int) -> dict[str, Any]:
        fields = self._request.extra_body
        match self._access.kind:
            case "google":  # its client has the further fields
                return {"seed": seed}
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
        profile, cap = self._profile, self._request.max_tokens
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


def _keeps_temperature(model: Model, settings: ModelSettings) -> bool:
    """The library drops it without a warning where Claude thinks, and for the Gemini models that ignore it."""
    if model.profile.get("google_ignores_sampling_params"):
        return False
    with warnings_to(lambda _: None), contextlib.suppress(UserError):  # the request itself will raise that
        prepared, _ = model.prepare_request(settings, ModelRequestParameters())
        return "temperature" in (prepared or {})
    return True


def _with_nulls_as(omit: object, fields: dict[str, Json] | None) -> dict[str, Any] | None:
    return fields and {name: omit if value is None else value for name, value in fields.items()}


def _has_open_object(schema: Json) -> bool:
    if isinstance(schema, dict):
        is_open = schema.get("type") == "object" and schema.get("additionalProperties") is not False
        return is_open or _has_open_object(list(schema.values()))
    return isinstance(schema, list) and any(map(_has_open_object, schema))
