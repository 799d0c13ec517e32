"""Write values as YAML that YAML 1.1, YAML 1.2 and the AoT Loop plugin's scripts all read alike.

The scripts read line by line. They strip quotes, know no escapes, and take multi-line text only as a summary.
"""

import re
from typing import Any

_BARE = re.compile(r"(?:[^\W\d]|\./|/).*(?<![ :\"])")
_NOT_TEXT = re.compile(r"y|n|yes|no|on|off|true|false|null|[_e][-+\d_.e]*", re.IGNORECASE)
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


def inline(value: Any, *, in_flow: bool = True) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    syntax = r"[,\[\]{}:?#]" if in_flow else r": | #"
    bare = _BARE.fullmatch(value) and value.isprintable() and not _NOT_TEXT.fullmatch(value)
    return value if bare and not re.search(syntax, value) else quoted(value)


def quoted(text: str) -> str:
    if text.isprintable() and re.search(r'["\\]', text):
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, text)) + '"'


def after_key(key: str, value: Any, indent: int, *, literals: bool = True) -> tuple[str, str]:
    """What follows a key in that column: the rest of its line, and the lines below."""
    if key == "atoms" and value == []:  # the scripts would add their items below the brackets
        return "", ""
    if value and (isinstance(value, dict) or (isinstance(value, list) and (key == "artifacts" or _is_table(value)))):
        return "", block(value, indent + 2, literals=literals)
    if key == "summary" and isinstance(value, str):
        return _summary(value, indent, literals)
    return inline(value, in_flow=False), ""


def block(value: dict[str, Any] | list[Any], indent: int, *, literals: bool = True) -> str:
    """Whole lines: the entries of a mapping, or the items of a list."""
    margin, lines = " " * indent, []
    if isinstance(value, dict):
        for key, inner in value.items():
            if key != "artifacts" or inner != []:  # the scripts would take `[]` for a file's name
                head, body = after_key(key, inner, indent, literals=literals)
                lines.append(f"{margin}{inline(key)}:{head and ' '}{head}\n{body}")
    else:
        for item in value:
            if isinstance(item, dict):
                lines.append(f"{margin}- {block(item, indent + 2, literals=literals).lstrip()}")
            else:
                lines.append(f"{margin}- {_unlike_a_path(inline(item, in_flow=False))}\n")
    return "".join(lines)


def _is_table(items: list[Any]) -> bool:
    return isinstance(items[0], dict)


def _summary(text: str, indent: int, literals: bool) -> tuple[str, str]:
    one_line, lines = inline(text, in_flow=False), text.removesuffix("\n").split("\n")
    tidy = text.removesuffix("\n") == text.strip() and all(line.replace("\t", " ").isprintable() for line in lines)
    if not literals or not tidy or one_line.strip('"').strip("'") == text or not text.strip():
        return _unlike_a_path(one_line), ""
    body = "".join(f"{' ' * (indent + 2)}{line}\n" if line else "\n" for line in lines)
    if text.endswith("\n"):
        return "|", body
    # After the key, the scripts would take `|-` for the first line. They pass over a line with an odd indent.
    return "", f"{' ' * (indent + 1)}|-\n{body}"


def _unlike_a_path(written: str) -> str:
    """In a binding, `"C:\\new"` is read as the scripts mean it. An escape by number shows that ours is YAML."""
    is_plainly_yaml = not written.startswith('"') or re.search(r'\\["\\u]', written)
    return written if is_plainly_yaml else written.replace("\\n", "\\u000a")


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
