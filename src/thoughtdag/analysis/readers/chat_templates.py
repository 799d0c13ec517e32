"""Detecting, from a model's outputs, that its chat template opens the thinking in the prompt."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation
from thoughtdag.graph import Json
from thoughtdag.inputs.rows import Row
from thoughtdag.inputs.think_tags import marks_an_answer, split_thinking

_LOOK_AHEAD = 64
_ENDING = 200


def with_open_thinking(
    found: Iterable[Generation | Row], note: Callable[[str], object] = str
) -> Iterator[Generation | Row]:
    """Where a model's outputs close their thinking and never open it, one with no tag at all is still thinking."""
    models: set[str] = set()
    rest = iter(found)
    while batch := list(itertools.islice(rest, _LOOK_AHEAD)):
        texts = [(each, each.text) for each in batch if isinstance(each, Generation) and isinstance(each.text, str)]
        for each, text in texts:
            if _model(each) not in models and split_thinking(text, to_grade=True).opened_in_prompt:
                models.add(_model(each))
                note("The chat template opens the thinking, so an output that never closes it is unfinished.")
        for item in batch:
            is_open = isinstance(item, Generation) and _model(item) in models and not _has_ended(item)
            yield replace(item, opened=True) if is_open and isinstance(item, Generation) else item


def _model(written: Generation) -> str:
    return str(written.labels.get("model"))


def _has_ended(written: Generation) -> bool:
    """Whether an output with no thinking tag looks finished. A model may also answer at once, with no thinking."""
    text: Json = written.text
    if not isinstance(text, str) or len(text) < _ENDING or written.stop == "stop":
        return True
    return marks_an_answer(text.rstrip()[-_ENDING:].rpartition("\n\n")[2]) and text.rstrip()[-1] in ".}$])*"
