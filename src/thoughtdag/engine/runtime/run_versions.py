"""Run ids for the versions of a flow: editing a prompt keeps the flow's structure, but starts a new run.

Runs with the same structure are a family. In each store, the first definition to be run gets the family's id.
"""

import uuid
from dataclasses import asdict, dataclass, replace

from thoughtdag.engine.models.base import ModelClient
from thoughtdag.engine.models.function import FunctionModel
from thoughtdag.engine.runtime import migration
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import Entry, Store
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest

HOW_TO_NAME = 'write Model(function, name="...") or set function.model_name'


@dataclass(frozen=True)
class RunVersion:
    run: str
    family: str
    """Side effects are recorded for the family, so that an edit repeats none that it leaves as they were."""
    definition: str = ""
    """A digest of the flow's prompts and tools, and of its inputs in full."""
    old_family: str | None = None
    """The family's id in thoughtdag 0.1 or 0.2, if one of those began it."""
    resumes_old_run: bool = False
    names_nodes_by_content: bool = False


def find_version(
    store: Store, kind: str, identity: Json, definition: str, model: ModelClient, settings: Settings
) -> RunVersion:
    """The run that has this structure, model, seed, reply options and definition.

    Budgets and limits are no part of it, so they can be raised before resuming. A model with no name is not known to
    be the same as before, so each run with it is a new one.
    """

    family = family_of(kind, identity, model.identity, settings)
    version = RunVersion(family, family, definition)
    if migration.is_old(store, family):
        version = replace(version, run=migration.latest_run(store, family), old_family=family, resumes_old_run=True)
        version = replace(version, names_nodes_by_content=migration.names_nodes_by_content(store, family))
    elif isinstance(model, FunctionModel) and migration.has_old_runs(store):
        # Also for a named function, which its user may have named when upgrading.
        old_family = family_of(kind, identity, migration.unnamed_identity(model.function), settings)
        version = replace(version, old_family=old_family if migration.is_old(store, old_family) else None)

    ours = Entry(digest("first definition", family), "definition", definition if model.is_named else uuid.uuid4().hex)
    if (store.read([ours.key]) or store.write(family, [ours], Usage()).values)[ours.key] == ours.value:
        return version
    run = digest(family, ours.value, length=len(family))
    if not model.is_named:
        settings.listener.notice(f"{model.name} has no name, so it is asked again. To reuse replies, {HOW_TO_NAME}.")
    elif not store.run(run):
        settings.listener.notice(
            f"A prompt, a tool or an input has changed since run {version.run}, so this is a new run, {run}. "
            "Unchanged calls come from the journal."
        )
    return replace(version, run=run, resumes_old_run=False)


def family_of(kind: str, identity: Json, model: str, settings: Settings) -> str:
    return digest(kind, identity, model, settings.seed, *filter(None, [settings.reply_options]), length=12)


def note_version(store: Store, version: RunVersion) -> None:
    """For workers, which know only the run's id."""
    store.write(version.run, [Entry(digest("version", version.run), "definition", asdict(version))], Usage())


def known_version(store: Store, run: str) -> RunVersion:
    """The version of a run that is named by its id."""
    key = digest("version", run)
    if noted := store.read([key]):
        return RunVersion(**noted[key])
    if migration.is_old(store, run):
        family = migration.family_of(store, run)
        return RunVersion(run, family, old_family=family)
    return RunVersion(run, run)
