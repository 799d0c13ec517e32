"""Repair the lines that the AoT Loop plugin's scripts write, and that a YAML parser would refuse or misread.

They put text between double quotes unescaped, and add atoms below `atoms: []`. Only their exact layout is repaired.
"""

import re

from thoughtdag.plans.storage.yaml_writer import inline

# These are compiled when they are first needed, which for most files is never.
_ITEMS_BELOW_BRACKETS = r"(?m)^atoms: \[\](?=(?: *+(?:#.*+)?\n)++  - id: )"
_QUOTED = r'"(?P<text>[^"\\\n]*+["\\].*)"$'
_FIELD = (
    r"(?m)^(?:  - id: .*\n    description|    (?:children|selected): .*\n    reason|  stop_reason): "
    rf"{_QUOTED}(?!\n {{5}})"
)
# Those scripts never write `artifacts: [...]`, so a summary before that is YAML.
_SUMMARY = rf"(?m)^  [^ ].*:\n    summary: {_QUOTED}(?!\n {{5}})(?P<ours>(?=\n    artifacts: \[))?"
_ARTIFACTS = r'(?m)^    artifacts:\n(?:      - ".*"\n)++(?! {5})'
_ARTIFACT = rf"(?m)^      - {_QUOTED}"

_YAML = (
    r'(?:[^"\\]|\\[0abtnvfre "/\\N_LP\t]|\\(?:x|u[0-9a-fA-F]{2}|U[0-9a-fA-F]{6})[0-9a-fA-F]{2})*+'
    r'(?:"\s+#.*)?'
)
_ESCAPED = r'\\["\\uUx]'
_SIGNS_OF_A_PATH = (r"\b[A-Za-z]:\\", r"\\[^n]")


def mended(yaml: str) -> tuple[str, list[int]]:
    """The repaired YAML, and the numbers (from 0) of the lines that changed."""
    fixed = re.sub(_ITEMS_BELOW_BRACKETS, "atoms:", yaml) if "atoms: []" in yaml else yaml
    if "\\" in yaml or any(line.count('"') > 2 for line in yaml.split("\n")):
        for pattern, mend in ((_FIELD, _field), (_SUMMARY, _summary), (_ARTIFACTS, _artifacts)):
            fixed = re.sub(pattern, mend, fixed)
    if fixed == yaml:
        return yaml, []
    pairs = zip(yaml.split("\n"), fixed.split("\n"), strict=True)
    return fixed, [number for number, (was, now) in enumerate(pairs) if was != now]


def _field(found: re.Match[str]) -> str:
    return _requoted(found, all(re.search(sign, found["text"]) for sign in _SIGNS_OF_A_PATH))


def _summary(found: re.Match[str]) -> str:
    return _requoted(found, found["ours"] is None and any(re.search(sign, found["text"]) for sign in _SIGNS_OF_A_PATH))


def _artifacts(items: re.Match[str]) -> str:
    return re.sub(_ARTIFACT, lambda found: _requoted(found, True), items[0])


def _requoted(found: re.Match[str], is_path: bool) -> str:
    """`C:\\temp` is YAML too, with a tab in it. It is a path unless its writer is seen to escape."""
    text = found["text"]
    if re.fullmatch(_YAML, text) and (not is_path or re.search(_ESCAPED, text)):
        return found[0]
    return found.string[found.start() : found.start("text") - 1] + inline(text, in_flow=False)
