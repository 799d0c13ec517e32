"""Turns the warnings of one request into notices: pydantic-ai has no other way to say that it left a setting out.

`warnings.catch_warnings` is for the whole process, so it would mix up requests that run at once, and catch the user's.
"""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

_say = ContextVar[Callable[[str], None] | None]("say", default=None)
_FOR_PROGRAMMERS = (DeprecationWarning, PendingDeprecationWarning, ResourceWarning)


class _InRequest(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _say.get() is not None and not issubclass(category, _FOR_PROGRAMMERS)


class _RequestWarning(Warning, metaclass=_InRequest):
    """As a filter's category, it matches only what is raised inside `warnings_to`."""


class _Show:
    def __init__(self, otherwise: Callable[..., None]) -> None:
        self._otherwise = otherwise

    def __call__(self, message: Warning | str, category: type[Warning], *place: Any, **named: Any) -> None:
        if (say := _say.get()) and issubclass(category, _RequestWarning):
            say(str(message))
        else:
            self._otherwise(message, category, *place, **named)


@contextlib.contextmanager
def warnings_to(say: Callable[[str], None]) -> Iterator[None]:
    if not isinstance(warnings.showwarning, _Show):
        warnings.showwarning = _Show(warnings.showwarning)
    if not warnings.filters or warnings.filters[0][2] is not _RequestWarning:
        warnings.simplefilter("always", _RequestWarning)
    token = _say.set(say)
    try:
        yield
    finally:
        _say.reset(token)
