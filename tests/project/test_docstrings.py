"""`help()` is enough to use the library: every public name is explained, and every example runs."""

import ast
import doctest
import importlib
import inspect
import shutil
import typing

import pytest
from support.places import ROOT
from support.reference import explained, sections
from support.surface import MODULES, members, own_parameters, public_objects

SOURCE = ROOT / "src"
PUBLIC = {
    f"{module}.{name}": each
    for module, objects in public_objects()
    for name, each in objects.items()
    if inspect.isfunction(each) or (inspect.isclass(each) and each is not typing.Any)
}
WITH_EXAMPLES = [
    ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(SOURCE.rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


def gaps_in_function(name, function):
    told, signature = sections(function), inspect.signature(function)
    if not told[""]:
        yield f"{name} has no docstring"
    if not name.endswith("__"):
        for missing in signature.parameters.keys() - explained(function) - {"self"}:
            yield f"{name} does not explain {missing}"
        gives = signature.return_annotation not in (None, "None", signature.empty)
        if gives and signature.parameters.keys() - {"self"} and not told.keys() & {"Returns", "Yields"}:
            yield f"{name} does not say what it returns"


def gaps_in_class(name, kind):
    if not kind.__doc__ or kind.__doc__.startswith(f"{kind.__name__}("):
        yield f"{name} has no docstring"
    for word in own_parameters(kind.__name__, kind) or ():
        if (taken := word.strip("*/=")) and taken not in explained(kind) and "options" not in explained(kind):
            yield f"{name} does not explain {taken}"
    for member, taken in members(kind, [base for base in kind.__mro__[1:] if base in PUBLIC.values()]):
        found = getattr(kind, member, None)
        if taken is not None:
            yield from gaps_in_function(f"{name}.{member}", found)
        elif member not in explained(kind) and not (hasattr(found, "__get__") and found.__doc__):
            yield f"{name} does not explain {member}"


@pytest.mark.parametrize("name", PUBLIC)
def test_it_is_explained(name):
    found = PUBLIC[name]
    gaps = list((gaps_in_class if inspect.isclass(found) else gaps_in_function)(name, found))
    gaps += [f"{name} has no example"] * (">>> " not in sections(found).get("Example", ""))
    assert gaps == []


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_run(module, monkeypatch, tmp_path):
    names = {name: each for home in reversed(MODULES[:3]) for name, each in dict(public_objects())[home].items()}
    names |= {home.rpartition(".")[2]: importlib.import_module(home) for home in MODULES}
    imported = importlib.import_module(module)
    for found in doctest.DocTestFinder().find(imported, globs=vars(imported) | names):
        if not found.examples:
            continue
        shutil.copytree(ROOT / "examples", tmp_path / found.name / "examples")
        monkeypatch.chdir(tmp_path / found.name)
        report = []
        failed, _ = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(found, out=report.append)
        assert not failed, "".join(report)


def test_each_module_says_what_it_holds():
    silent = [file for file in SOURCE.rglob("*.py") if not ast.get_docstring(ast.parse(file.read_bytes()))]
    assert silent == []
