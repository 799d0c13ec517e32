"""Run ids for the versions of a flow: editing a prompt keeps the flow's structure, but starts a new run.

Runs with the same structure are a family. In each store, the first definition to be run gets the family's id.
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
    """Whether thoughtdag 0.1 began the family."""


async def find_version(
    store: Store, family: str, definition: str, is_unedited: Callable[[], Awaitable[bool]], listener: Listener
) -> RunVersion:
    """The run of a family that has this definition.

    `is_unedited` says whether a run of thoughtdag 0.1, which kept no definition, has this one.
    """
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


def known_version(store: Store, run: str) -> RunVersion:
    """The family of a run that has begun."""
    key = digest("definition", run)
    noted = store.read([key]).get(key, {})
    return RunVersion(run, noted.get("family", run), noted.get("inherited", False))


def settle_identity(store: Store, model: ModelClient, listener: Listener) -> None:
    """Give distinct identities to models that differ only in `details`. The first in a store keeps the plain one."""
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
