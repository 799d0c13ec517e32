"""The flags of commands that read traces, and helpers that write their output whole or not at all."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated

import typer

from thoughtdag.common.output_files import replacing
from thoughtdag.errors import InputError

Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A reply's format (dag-math, plain, diagram), a log's (lm-eval, inspect, helm and so on), "
        "or FILE.py:NAME. Default: by content.",
    ),
]
FieldNames = Annotated[
    list[str] | None,
    typer.Option(
        "--field",
        metavar="WHAT=NAME",
        help="The file's own name for solution, steps, problem, gold, id, problem_id, model, recorded or score. "
        "A path such as choices.0.message.content looks inside.",
    ),
]


Answers = Annotated[str | None, typer.Option(metavar="FILE", help="Gold answers, by problem id.")]
GraderName = Annotated[
    str, typer.Option(metavar="NAME", help="auto, log, math, choice, text, python, model, or your own as FILE.py:NAME.")
]
Checks = Annotated[
    list[str] | None,
    typer.Option(
        "--check", metavar="FILE.py:NAME", help="Another check of each step. `none` drops the mathematical one."
    ),
]
Analyses = Annotated[
    list[str] | None,
    typer.Option(
        "--analysis", metavar="FILE.py:NAME", help="Add a column: a function or a prompt that gets each trace."
    ),
]
ClusterColumn = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Problems that share this column's value count as one in intervals."),
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="How many processes to use. Default: one per core.")]
TraceId = Annotated[str | None, typer.Option("--id", metavar="ID", help="Only the trace with this id.")]
ProblemId = Annotated[
    str | None, typer.Option("--problem", metavar="ID", help="Join all the samples of this problem in one graph.")
]
Calls = Annotated[bool, typer.Option("--calls", help="Show a run's calls to the model, instead of its reasoning.")]


def field_names(pairs: list[str] | None) -> dict[str, str]:
    return {meaning: names[-1] for meaning, names in field_lists(pairs).items()}


def field_lists(pairs: list[str] | None) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for pair in pairs or ():
        meaning, _, name = pair.partition("=")
        if not name:
            raise InputError(f"--field takes WHAT=NAME, such as gold=label, and not {pair!r}.")
        names.setdefault(meaning.strip().lower().replace("-", "_"), []).append(name)
    return names


def spool() -> IO[str]:
    """A temporary file, so that output is whole or absent, and never held in memory."""
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="")


@contextlib.contextmanager
def written_whole(path: str, inputs: list[str]) -> Iterator[IO[str]]:
    """A file, or standard output for `-`, that is left untouched unless all goes well."""
    if path != "-":
        from thoughtdag.analysis.readers.folders import check_not_an_input

        check_not_an_input(path, inputs)
    with spool() as file:
        yield file
        file.seek(0)
        sys.stdout.flush()
        with contextlib.nullcontext(sys.stdout.buffer) if path == "-" else replacing(path) as target:
            shutil.copyfileobj(file.buffer, target)  # type: ignore[attr-defined]
