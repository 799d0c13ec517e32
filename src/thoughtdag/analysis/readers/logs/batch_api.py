"""The reader of OpenAI's and Anthropic's batch results, which it joins to their requests by `custom_id`."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.messages import error_in, of_response, problem_in
from thoughtdag.errors import InputError
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields, identifier

_MOST_NEIGHBOURS = 50


def read(log: Log) -> Iterator[Generation]:
    if is_request(log.first):
        raise NoTraces(f"{log.name} holds a batch's requests. Name the file of its results too.")
    if not any(map(_is_result, (row.fields for row in log.head))):
        return
    log.took(reply="result.message" if log.has("result") else "response.body", id="custom_id")
    # A failed request names no model, and is not another system's for that.
    models = (row.fields.find("response.body.model", "result.message.model") for row in log.head)
    labels = {"model": next(filter(None, models), None)}
    with contextlib.closing(_problems(log)) as problems:
        for row in log.rows():
            fields, id = row.fields, identifier(row.fields.get("custom_id"))
            error = error_in(fields.find("error", "response.body.error", "result.error", "result.type"))
            found = of_response(fields.find("response.body", "result.message"))
            (problem,) = problems.execute("SELECT problem FROM request WHERE id = ?", (id,)).fetchone() or ("",)
            own = {name: value for name, value in fields.items() if name not in ("response", "result")}
            for each in found or [Generation("", error=error or "It has no reply.", labels=labels)]:
                yield replace(each, problem=problem, problem_id=id, row=own, line=row.line)


def is_request(fields: Fields) -> bool:
    return "custom_id" in fields and isinstance(fields.get("body") or fields.get("params"), dict)


def problem_of(request: Fields) -> str:
    return problem_in(request.find("body.messages", "params.messages", "body.input", "body.prompt"))


def _is_result(fields: Fields) -> bool:
    is_openai = {"response", "error"} <= fields.keys() and not isinstance(fields["response"], str)
    return "custom_id" in fields and bool(is_openai or fields.find("response.body", "result.type"))


def _problems(log: Log) -> sqlite3.Connection:
    """The requests in a file that was named too, or else in the only one beside it that has this batch's ids."""
    wanted = {identifier(row.fields.get("custom_id")) for row in log.head if not row.error}
    beside = sorted(log.path.parent.glob("*.jsonl"))[:_MOST_NEIGHBOURS] if log.path else []
    problems = sqlite3.connect("", check_same_thread=False)  # on disk, so that memory stays flat
    problems.execute("CREATE TABLE request (id PRIMARY KEY, problem)")
    for paths in (log.others[:_MOST_NEIGHBOURS], beside):
        fitting = [path for path in paths if wanted <= {id for id, _ in _requests(path) if id in wanted}]
        if len(fitting) == 1:
            log.took(problem=fitting[0].name)
            problems.executemany("INSERT OR IGNORE INTO request VALUES (?, ?)", _requests(fitting[0]))
            return problems
    several = "Several files of requests have these ids" if fitting else "No file of requests was found"
    log.note(f"{several}. For the problems' text, name it too.")
    return problems


def _requests(path: Path) -> Iterator[tuple[str | None, str]]:
    with contextlib.suppress(InputError):
        for row in read_records(path):
            if not is_request(row.fields):
                return
            yield identifier(row.fields["custom_id"]), problem_of(row.fields).encode(errors="replace").decode()
