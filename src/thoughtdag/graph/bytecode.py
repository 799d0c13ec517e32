"""Bytecode analysis for keys: the names that a function uses and mutates, and digests of its code."""

import ast
import dis
import functools
import inspect
import linecache
import textwrap
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType

from thoughtdag.graph.identity import identity
from thoughtdag.graph.values import digest

_STORES = {"STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR", "DELETE_ATTR"}
_MUTATORS = {
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "sort", "reverse"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear"),
}
_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


def nested(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of the functions defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def used_names(code: CodeType) -> set[str]:
    """The globals and attributes that the code mentions."""
    return {name for each in nested(code) for name in each.co_names}


@functools.lru_cache(maxsize=1024)
def changed_names(code: CodeType) -> frozenset[str]:
    """The variables and attributes that the code assigns to or changes in place, as in `self.sent.append(x)`."""
    names: set[object] = set()
    for each in nested(code):
        steps = list(dis.get_instructions(each))
        # All the names in the target of a change begin at the place where the change does.
        targets = {_start(step) for step in steps if _changes(step, each)}
        for step in steps:
            if _start(step) in targets and step.opname != "LOAD_CONST":
                names.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return frozenset(name for name in names if isinstance(name, str))


@functools.lru_cache(maxsize=256)
def given_attributes(kind: type) -> frozenset[str]:
    """The attributes that a class's constructor takes from its caller as they are, as in `self.account = account`."""
    names: set[str] = set()
    for constructor in (vars(base).get("__init__") for base in kind.__mro__):
        if not isinstance(constructor, FunctionType):
            continue
        parameters = inspect.signature(constructor).parameters
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(constructor)))
        except (OSError, SyntaxError):  # as a dataclass's, whose defaults may come from a factory
            names |= {name for name, each in parameters.items() if each.default is each.empty}
        else:
            names |= {attribute for attribute, source in _copies(tree) if source in parameters}
    return frozenset(names)


def _copies(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """The attribute and the variable of each `x.attribute = variable`, also in an assignment of several."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            sides = node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value
            targets, values = (side.elts if isinstance(side, ast.Tuple) else [side] for side in sides)
            for target, value in zip(targets, values, strict=False):
                if isinstance(target, ast.Attribute) and isinstance(value, ast.Name):
                    yield target.attr, value.id


def methods_of(kind: type) -> list[CodeType]:
    """The code that may run on an instance once it has been made."""
    members = [member for base in kind.__mro__ for name, member in vars(base).items() if name not in _CONSTRUCTORS]
    functions = [getattr(member, "fget", member) for member in members]
    functions += [inspect.unwrap(each) for each in functions if isinstance(each, FunctionType)]
    return [function.__code__ for function in functions if isinstance(function, FunctionType)]


@functools.lru_cache(maxsize=1024)
def code_digest(code: CodeType) -> str:
    """A digest of compiled code that does not depend on its position in its file."""
    return digest(identity(code, lambda constant: None), length=16)


def code_in_file(file: str) -> frozenset[str]:
    """The digests of all the functions that a source file now holds."""
    linecache.checkcache(file)
    return _digests("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=16)
def _digests(source: str) -> frozenset[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return frozenset(map(code_digest, nested(compile(source, "", "exec", dont_inherit=True))))
    except (SyntaxError, ValueError):  # it is being edited
        return frozenset()


def _changes(step: dis.Instruction, code: CodeType) -> bool:
    if step.opname == "STORE_DEREF":  # else it only makes a variable of its own
        return step.argval in code.co_freevars
    is_call = step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval in _MUTATORS
    return step.opname in _STORES or is_call or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))


def _start(step: dis.Instruction) -> object:
    return step.positions and (step.positions.lineno, step.positions.col_offset)
