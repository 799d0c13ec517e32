"""Batches: running one flow on many inputs, each as its own run, and reading those inputs from a file."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import plain_name
from thoughtdag.common.threads import for_each
from thoughtdag.engine.flows.flow_files import accepts, run_flow
from thoughtdag.engine.flows.running import Result
from thoughtdag.engine.models.base import ModelClient
from thoughtdag.engine.models.function import name_of, parameters_of
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError, ThoughtdagError, describe_exception
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.files import InputFile, open_input
from thoughtdag.inputs.plugins import reference_of
from thoughtdag.inputs.records import Layout, layout_of, rows_of
from thoughtdag.inputs.rows import BARE

_RUNS_A_SLOT = 2
"""Enough that no slot is idle while a run begins or ends. A prompt's own model may have more slots than the run's."""


def listed_inputs(inputs: Any) -> list[Any]:
    if isinstance(inputs, str | bytes | Mapping):
        raise InputError(f"map takes a list of inputs, and this is one {type(inputs).__name__}. Put it in a list.")
    return list(inputs.to_dict("records") if hasattr(inputs, "iterrows") else inputs)


async def run_each(flow: Callable[..., Any], inputs: list[Any], settings: Settings) -> list[Result[Any] | Exception]:
    from tqdm.auto import tqdm

    assert settings.resources is not None
    name, outcomes, failed = name_of(flow), dict[int, Result[Any] | Exception](), 0
    at_once = _RUNS_A_SLOT * max(settings.resources.endpoint(settings.model).slots.most, ModelClient.concurrency)

    async def work(position: int) -> None:
        nonlocal failed
        try:
            outcomes[position] = await run_flow(flow, inputs[position], settings, name, reference_of(flow))
        except Exception as error:
            outcomes[position], failed = error, failed + 1
            bar.set_postfix_str(f"{failed:,} failed", refresh=False)
        bar.update()
        settings.listener.progress(
            f"Inputs: {len(outcomes):,} of {len(inputs):,} ended, {failed:,} failed", len(outcomes), len(inputs)
        )

    # A listener that overrides `progress` shows it itself. With None, tqdm draws only in a terminal or a notebook.
    is_shown = type(settings.listener).progress is not Listener.progress
    with tqdm(total=len(inputs), desc=name, unit="run", disable=is_shown or None) as bar:
        await for_each(range(len(inputs)), work, at_once=min(at_once, len(inputs)) or 1)
    return [outcomes[position] for position in range(len(inputs))]


def read_inputs(path: str, flow: Callable[..., Any], warn: Callable[[str], object]) -> list[tuple[int, Any]]:
    """Each record's line number with its input, or with an InputError if it cannot be read.

    A column or a key is the parameter of its name, in any letter case, and those that name none are left out. The whole
    row is the one argument if nothing names a parameter, or if it is a JSON object that the flow accepts as it is.
    """
    parameters, rows = {plain_name(name): name for name in parameters_of(flow)}, list[tuple[int, Any]]()
    with open_input(path) as file:
        layout = _layout_of(file, list(parameters.values()))
        is_table = layout in ("csv", "parquet")
        for row in rows_of(file, layout, list(parameters.values())):
            if row.error:
                rows.append((row.line, InputError(f"{file.name}, line {row.line}: {row.error}")))
            elif is_table or row.text.startswith("{"):
                whole = dict(row.fields)
                named = {parameters[key]: v for k, v in whole.items() if (key := plain_name(k)) in parameters}
                is_whole = not named or named.keys() == whole.keys() or (not is_table and accepts(flow, whole))
                rows.append((row.line, whole if is_whole else named))
            else:
                rows.append((row.line, row.fields[BARE]))
        for warning in file.warnings:
            warn(f"{file.name}: {warning}")
        if all(isinstance(input, InputError) for _, input in rows):
            problem = "has no record of JSON, JSON Lines, Parquet or CSV with a header" if rows else "has no inputs"
            raise InputError(f"{file.name} {problem}.")
    return rows


def _layout_of(file: InputFile, columns: list[str]) -> Layout:
    """An input need not be an object, so a line that is a whole list or a text is a line of JSON Lines too."""
    layout = layout_of(file, columns)
    first, _, rest = file.head.strip().partition("\n")
    is_by_line = first.rstrip().endswith("]") and (rest.lstrip().startswith("[") or file.suffix == ".jsonl")
    return "jsonl" if layout == "text" or (layout == "json" and is_by_line) else layout


def outcome_as_json(outcome: Result[Any] | Exception) -> dict[str, Any]:
    if isinstance(outcome, ThoughtdagError):
        return {"success": False, "error": str(outcome)} | outcome.details
    if isinstance(outcome, Exception):
        return {"success": False, "error": describe_exception(outcome)}
    spent = {"usage": asdict(outcome.usage), "cost": asdict(outcome.cost)}
    missing = {"missing": [asdict(part) for part in outcome.missing]} if outcome.missing else {}
    return {"run": outcome.run, "value": as_json(outcome.value)} | missing | spent
