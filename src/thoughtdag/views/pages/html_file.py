"""Assembly of the HTML file from its assets. Data enters only as JSON, which the script turns into text nodes."""

import base64
import functools
import hashlib
import html
import json
import string
from collections.abc import Iterable
from importlib import resources

from thoughtdag.common.strings import printable, shorten
from thoughtdag.graph import Json

VERSION = 2

_STYLES = ("page.css", "subject.css", "graph.css", "thinking.css", "report.css", "comparison.css")
_SCRIPTS = (
    *("dom.js", "address.js", "stage.js", "graph.js", "details.js", "timeline.js", "scenes.js"),
    *("strip.js", "prose.js", "episodes.js", "thinking.js", "subject.js"),
    *(
        "charts.js",
        "figures.js",
        "listing.js",
        "traces.js",
        "pairs.js",
        "sides.js",
        "report.js",
        "navigation.js",
        "main.js",
    ),
)
_ESCAPES = {ord(letter): f"\\u{ord(letter):04x}" for letter in "<>&"}


def document(title: str, data: dict[str, Json], batches: Iterable[str] = ()) -> str:
    """`batches` come from an `Archive`. The script unpacks one only when a subject in it is opened."""
    style, script = _assets(*_STYLES), _assets(*_SCRIPTS)
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
    return string.Template(_assets("page.html")).substitute(
        policy=policy,
        title=html.escape(printable(shorten(title, 120))),
        style=style,
        data=to_json({"format": "thoughtdag.page", "version": VERSION} | data).translate(_ESCAPES),
        batches="\n".join(f'<script type="text/plain" class="batch">{batch}</script>' for batch in batches),
        script=script,
    )


def to_json(data: Json) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair becomes its JSON escape


@functools.cache
def _assets(*names: str) -> str:
    folder = resources.files(__package__) / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
