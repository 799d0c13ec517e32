"""Lines that the AoT Loop plugin's scripts write, which YAML would refuse or misread.

They put text between double quotes as it is, and add atoms below `atoms: []`. Only their exact layout is mended.
"""

import re

from thoughtdag.plans.storage.spelling import inline

_ITEMS_BELOW_BRACKETS = re.compile(r"^atoms: \[\](?=(?: *+(?:#.*+)?\n)++  - id: )", re.MULTILINE)
_QUOTED = r'"(?P<text>[^"\\\n]*+["\\].*)"$'
_FIELD = re.compile(
    r"^(?:  - id: .*\n    description|    (?:children|selected): .*\n    reason|  stop_reason): "
    rf"{_QUOTED}(?!\n {{5}})",
    re.MULTILINE,
)
# Those scripts never write `artifacts: [...]`, so a summary before that is YAML.
_SUMMARY = re.compile(
    rf"^  [^ ].*:\n    summary: {_QUOTED}(?!\n {{5}})(?P<ours>(?=\n    artifacts: \[))?", re.MULTILINE
)
_ARTIFACTS = re.compile(r'^    artifacts:\n(?:      - ".*"\n)+(?! {5})', re.MULTILINE)
_ARTIFACT = re.compile(rf"^      - {_QUOTED}", re.MULTILINE)

_YAML = re.compile(
    r'(?:[^"\\]|\\[0abtnvfre "/\\N_LP\t]|\\(?:x|u[0-9a-fA-F]{2}|U[0-9a-fA-F]{6})[0-9a-fA-F]{2})*+(?:"\s+#.*)?'
)
_ESCAPED = re.compile(r'\\["\\uUx]')
_DRIVE = re.compile(r"\b[A-Za-z]:\\")
_NOT_A_NEWLINE = re.compile(r"\\[^n]")


def mended(yaml: str) -> tuple[str, list[int]]:
    """The text as YAML that says what was meant, and the numbers from 0 of the lines that differ."""
    fixed = _ITEMS_BELOW_BRACKETS.sub("atoms:", yaml)
    if '"' in fixed:
        fixed = _FIELD.sub(_field, fixed)
        fixed = _SUMMARY.sub(_summary, fixed)
        fixed = _ARTIFACTS.sub(lambda items: _ARTIFACT.sub(lambda found: _requoted(found, True), items[0]), fixed)
    if fixed == yaml:
        return yaml, []
    pairs = zip(yaml.split("\n"), fixed.split("\n"), strict=True)
    return fixed, [number for number, (was, now) in enumerate(pairs) if was != now]


def _field(found: re.Match[str]) -> str:
    return _requoted(found, bool(_DRIVE.search(found["text"]) and _NOT_A_NEWLINE.search(found["text"])))


def _summary(found: re.Match[str]) -> str:
    return _requoted(
        found, found["ours"] is None and any(sign.search(found["text"]) for sign in (_DRIVE, _NOT_A_NEWLINE))
    )


def _requoted(found: re.Match[str], is_path: bool) -> str:
    """`C:\\temp` is YAML too, with a tab in it. It is a path unless its writer is seen to escape."""
    text = found["text"]
    if _YAML.fullmatch(text) and (not is_path or _ESCAPED.search(text)):
        return found[0]
    return found.string[found.start() : found.start("text") - 1] + inline(text, in_flow=False)
