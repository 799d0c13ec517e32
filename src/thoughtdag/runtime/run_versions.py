"""Which run a piece of work is, where several definitions have one shape, as when a prompt is edited.

The shape names a family of runs. In each store, the first definition to come has the family's id as its own.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models.base import ModelClient
from thoughtdag.runtime.storage.store import Entry, Store
from thoughtdag.runtime.usage import Usage
from thoughtdag.threads import in_thread


@dataclass(frozen=True)
class RunVersion:
    run: str
    family: str
    """Side effects are recorded for the family, so that an edit repeats none that it leaves as they were."""
    inherited: bool = False
    """Version 0.1 began the family."""


async def find_edition(
    store: Store, family: str, definition: str, is_unedited: Callable[[], Awaitable[bool]], listener: Listener
) -> RunVersion:
    """`is_unedited` says whether a run of version 0.1, which kept no definition, has this one."""
    key = digest("definition", family)
    if (first := (await in_thread(lambda: store.read([key]))).get(key)) is None:
        # A run of a later version has its definition before it has a row, and then ours is not written.
        inherited = await in_thread(lambda: bool(store.run(family)) and not store.read([key]))
        ours = {"definition": definition if not inherited or await is_unedited() else None, "inherited": inherited}
        first = await in_thread(lambda: _first(store, family, Entry(key, "definition", ours)))
    if first["definition"] == definition:
        return RunVersion(family, family, first["inherited"])
    run = digest(family, definition, length=len(family))
    if not await in_thread(lambda: store.run(run)):
        noted = {"definition": definition, "inherited": first["inherited"], "family": family}
        await in_thread(lambda: _first(store, run, Entry(digest("definition", run), "definition", noted)))
        listener.notice(
            f"A prompt, an input or the model is not as it was in run {family}, so this starts anew, as run {run}. "
            "What is unchanged comes from the journal."
        )
    return RunVersion(run, family, first["inherited"])


def known_edition(store: Store, run: str) -> RunVersion:
    """Of a run that has begun."""
    key = digest("definition", run)
    noted = store.read([key]).get(key, {})
    return RunVersion(run, noted.get("family", run), noted.get("inherited", False))


def settle_identity(store: Store, model: ModelClient, listener: Listener) -> None:
    """Where models with other details have one identity, the first in a store keeps it, and the rest extend it."""
    key = digest("model", model.identity)
    if (first := store.read([key]).get(key)) is None:
        earlier = [info.run for info in store.runs() if info.model == model.name]
        if earlier and not any(store.read([digest("definition", run)]) for run in earlier):
            listener.notice(
                f"thoughtdag 0.1 did not see all of {model.name}. The replies that it recorded are taken as this "
                "function's; if it was edited since, use another seed."
            )
        first = _first(store, "", Entry(key, "definition", model.details))
    if first != model.details:
        model.identity += f"#{model.details}"


def _first(store: Store, run: str, entry: Entry) -> Json:
    return store.write(run, [entry], Usage()).values[entry.key]
