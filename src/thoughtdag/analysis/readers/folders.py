"""Listing the files in a folder that may hold traces, and recognising thoughtdag's own reports among them."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from thoughtdag.common.output_files import check_output
from thoughtdag.errors import InputError
from thoughtdag.inputs.files import uncompressed_name
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields

_SUFFIXES = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|txt|md|eval|parquet)$", re.IGNORECASE)
_REPORTS = (
    ("well_formed", "closeness", "refuted"),
    ("traces", "summary"),
    ("files", "summary"),
    ("systems", "pairs"),
    ("success", "error"),
)


def files_in(folder: Path) -> list[Path]:
    """To any depth, without hidden files, READMEs, licences, and the file that our own output is going to."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.name.lower().startswith(("readme", "license"))
        and path.is_file()
        and not _is_our_output(path)
    )


def may_hold_traces(path: Path) -> bool:
    return bool(_SUFFIXES.search(uncompressed_name(path).name))


def is_report(first: Fields) -> bool:
    """Whether this is the first record of a table of traces, or of what `--json` prints."""
    is_output = first.keys() <= {
        "run",
        "usage",
        "tasks",
        "steps_checked",
        *(name for each in _REPORTS for name in each),
    }
    return first.keys() == {"summary"} or any(
        first.keys() >= set(names) and (is_output or len(names) > 2) for names in _REPORTS
    )


def is_text_report(text: str) -> bool:
    return bool(re.match(r"Read {2,}\S", text))


def check_not_an_input(output: str | os.PathLike[str], sources: Iterable[object]) -> None:
    """Refuse an output that would replace a file which is read, also one in a folder. An old report may go."""
    sources = list(sources)
    folders = [Path(each) for each in sources if isinstance(each, str | os.PathLike) and Path(each).is_dir()]
    check_output(output, sources)
    if folders and Path(output).is_file():
        with contextlib.suppress(InputError), contextlib.closing(read_records(output)) as rows:
            if any(is_report(row.fields) for row, _ in zip(rows, range(1), strict=False)):
                return
        check_output(output, [path for folder in folders for path in filter(may_hold_traces, files_in(folder))])


def _is_our_output(path: Path) -> bool:
    """Whether we are writing to the file, as in `audit . > report.txt`. A command moves its stdout's descriptor."""
    status = path.stat()
    if status.st_size:
        return False
    for descriptor in range(1, 16):
        with contextlib.suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return True
    return False
