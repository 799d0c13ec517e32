"""Converting typed outputs, such as pydantic models, data classes and enums, to the data and text that are graded."""

import dataclasses
import json
from collections.abc import Mapping
from enum import Enum
from typing import Any

from thoughtdag.analysis.graders.base import Stated

_ANSWER_FIELDS = ("final_answer", "answer", "choice", "label", "category", "result", "value")


def plain_value(value: Any) -> Any:
    """Models, data classes, enums and arrays as dicts, lists and scalars."""
    if isinstance(value, Enum):
        return plain_value(value.value)
    if value is None or isinstance(value, str | bytes | type):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: plain_value(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: plain_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [plain_value(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value.tolist() if hasattr(value, "tolist") else value


def answer_field(value: Any) -> Any:
    """An object's only field, or the one that is named as its answer; else the value itself."""
    while isinstance(value, dict):
        names = list(value) if len(value) == 1 else [name for name in _ANSWER_FIELDS if name in value]
        if not names:
            break
        value = value[names[0]]
    return value


def written(value: Any) -> str:
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(written, value))) + "}"
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return str(value)


def reply_text(output: Any) -> str:
    """A reply as it is, and a typed value as the answer that it stands for."""
    if isinstance(output, str) and not isinstance(output, Enum):
        return output
    value = answer_field(plain_value(output))
    return "" if value is None else Stated(written(value))


def is_opaque(output: Any) -> bool:
    """Whether it is an object of several fields, none of them named as the answer."""
    return not isinstance(output, str) and isinstance(answer_field(plain_value(output)), dict)
