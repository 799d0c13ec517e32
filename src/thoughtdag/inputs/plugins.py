"""Loading of plug-ins and users' code, by `FILE.py:NAME` or by an installed package's entry point."""

import importlib.util
import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from thoughtdag.common.strings import suggestion
from thoughtdag.errors import InputError, ThoughtdagError, describe_exception
from thoughtdag.graph.identity import LOADED_FILE
from thoughtdag.graph.values import digest

GROUPS = {
    "reader": "thoughtdag.readers",
    "grader": "thoughtdag.graders",
    "check": "thoughtdag.checks",
    "analysis": "thoughtdag.analyses",
    "strategy": "thoughtdag.strategies",
    "model": "thoughtdag.models",
}
"""The group of entry points for each kind of plug-in."""


def find_plugin(kind: str, name: str, built_in: Iterable[str]) -> Any:
    """Load a plug-in that is not built in. The `built_in` names are only for the error message."""
    if ":" in name:
        return load(name)
    for installed in entry_points(group=GROUPS[kind], name=name):
        return _loaded(kind, installed)
    names = [*built_in, *installed_names(kind)]
    close = suggestion(name.lower(), names)
    raise InputError(f"Unknown {kind} {name!r}.{close} Choose from {', '.join(names)}, or FILE.py:NAME.")


def installed_names(kind: str) -> list[str]:
    return sorted(entry_points(group=GROUPS[kind]).names)


def _loaded(kind: str, installed: EntryPoint) -> Any:
    try:
        return installed.load()
    except Exception as error:
        package = installed.dist.name if installed.dist else installed.module
        raise InputError(
            f"Cannot load the {kind} {installed.name}: {describe_exception(error)}. Fix or uninstall {package}."
        ) from error


def load_module(file: str | Path) -> ModuleType:
    """Import a user's file. Like a script, it can import the files beside it."""
    path = Path(file).resolve()
    name = LOADED_FILE + digest(str(path), length=8)
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {file}.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ThoughtdagError:
        raise
    except Exception as error:
        raise InputError(f"Cannot load {file}: {describe_exception(error)}") from error
    return module


def load(reference: str) -> Any:
    """The object that `FILE.py:NAME` names."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"Expected FILE.py:NAME, not {reference!r}.")
    module = load_module(file)
    if not hasattr(module, name):
        own = [key for key, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__]
        raise InputError(f"{file} has no {name}. It defines: {', '.join(own) or 'nothing'}.")
    return getattr(module, name)


def reference_of(function: object) -> str:
    """The `FILE.py:NAME` of a function that `load` gave. For any other, it is empty."""
    module, name = sys.modules.get(getattr(function, "__module__", "")), getattr(function, "__name__", "")
    is_loaded = module and module.__name__.startswith(LOADED_FILE) and getattr(module, name, None) is function
    return f"{module.__file__}:{name}" if module and is_loaded else ""
