"""A language model's reasoning as a graph that you can run, check and resume.

Check reasoning that you already have:
    audit, compare          grade traces and eval logs, check their steps, and compare systems
    grade, check_steps      the same for one reply
    read_traces             read files and logs as `Trace` objects
    view, export            write a page or a picture, or convert to another format
    Reward                  use the grades and checks as rewards in training

Run a strategy:
    solve                   answer one problem, and check the reasoning
    evaluate                compare strategies on a data set

Write a flow of your own:
    prompt                  make a prompt, with a typed reply, of a function that returns text
    given, generate         build a lazy `Thought`, or a `Pool` of candidates to score, validate and select
    aggregate, refine       merge and improve candidates
    flow, perform           branch on values; record side effects
    Session                 share models, limits and budgets among many runs

Wherever `model=` is taken, it is a name such as "openai:NAME", a `Model`, or a function from the prompt's text to the
reply. Every reply is recorded in a store, so the same call again resumes the run and pays only for what is missing.
`help(thoughtdag.Thought.run)` lists the options of a run.

The public names are those in `__all__`, here and in `thoughtdag.graph`, `.plans`, `.processes`, `.inbox` and
`.cluster`. Those here are imported on first use, so that the command starts quickly.

Example:
    >>> import thoughtdag
    >>> thoughtdag.solve("What is 6 * 7?", "cot", model=lambda text: "6 * 7 = 42. The answer is 42.").answer
    '42'
    >>> thoughtdag.audit("examples/traces.jsonl").traces[0].outcome
    'correct'
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thoughtdag.auditing import TraceAudit
    from thoughtdag.auditing.audit import AuditReport, audit
    from thoughtdag.auditing.comparison import Comparison, compare
    from thoughtdag.auditing.inspect_scorer import inspect_scorer
    from thoughtdag.auditing.rewards import Reward, closeness_reward, compute_score, correctness_reward, refuted_reward
    from thoughtdag.errors import (
        EmptyPool,
        GraphError,
        InputError,
        LeaseError,
        ModelError,
        Paused,
        PromptTooLong,
        Refused,
        StoreError,
        ThoughtdagError,
    )
    from thoughtdag.evals.annotate import Annotation, annotate
    from thoughtdag.evals.evaluate import aevaluate, evaluate
    from thoughtdag.evals.reports import EvalReport
    from thoughtdag.events import Event, Listener
    from thoughtdag.flows.evaluation import Result
    from thoughtdag.flows.flow_files import run_file
    from thoughtdag.flows.operators import aggregate, flow, gather, generate, given, perform, refine
    from thoughtdag.flows.prompts import Prompt, prompt
    from thoughtdag.flows.thoughts import Pool, Scored, Thought
    from thoughtdag.formats import read_reply
    from thoughtdag.formats.diagram_of_thought.reader import DiagramValidator
    from thoughtdag.graders import Grade, compare_answers, grade
    from thoughtdag.graph import Finding, Graph, ToolCall, Trace
    from thoughtdag.maths import StepCheck, check_step, check_steps, find_answer
    from thoughtdag.models.model import Model
    from thoughtdag.readers.base import Generation, Log
    from thoughtdag.readers.sources import read_traces
    from thoughtdag.runtime.runs import runs
    from thoughtdag.runtime.storage.store import RunInfo
    from thoughtdag.runtime.usage import Cost, Usage
    from thoughtdag.sessions.session import Session
    from thoughtdag.sessions.streams import EventStream
    from thoughtdag.strategies.solve import Solution, asolve, solve
    from thoughtdag.strategies.tasks.solve import TaskSolution, solve_task
    from thoughtdag.views.exports.export import export
    from thoughtdag.views.view import view

_HOMES = {
    "auditing": "TraceAudit",
    "auditing.comparison": "Comparison compare",
    "auditing.audit": "AuditReport audit",
    "auditing.inspect_scorer": "inspect_scorer",
    "auditing.rewards": "Reward closeness_reward compute_score correctness_reward refuted_reward",
    "errors": "EmptyPool GraphError InputError LeaseError ModelError Paused PromptTooLong Refused StoreError "
    "ThoughtdagError",
    "evals.annotate": "Annotation annotate",
    "evals.reports": "EvalReport",
    "evals.evaluate": "aevaluate evaluate",
    "events": "Event Listener",
    "flows.evaluation": "Result",
    "flows.flow_files": "run_file",
    "flows.operators": "aggregate flow gather generate given perform refine",
    "flows.prompts": "Prompt prompt",
    "flows.thoughts": "Pool Scored Thought",
    "formats": "read_reply",
    "formats.diagram_of_thought.reader": "DiagramValidator",
    "graders": "Grade compare_answers grade",
    "graph": "Finding Graph ToolCall Trace",
    "maths": "StepCheck check_step check_steps find_answer",
    "models.model": "Model",
    "readers.base": "Generation Log",
    "readers.sources": "read_traces",
    "runtime.runs": "runs",
    "runtime.storage.store": "RunInfo",
    "runtime.usage": "Cost Usage",
    "sessions.session": "Session",
    "sessions.streams": "EventStream",
    "strategies.solve": "Solution asolve solve",
    "strategies.tasks.solve": "TaskSolution solve_task",
    "views.exports.export": "export",
    "views.view": "view",
}

__all__ = [
    "Annotation",
    "AuditReport",
    "Comparison",
    "Cost",
    "DiagramValidator",
    "EmptyPool",
    "EvalReport",
    "Event",
    "EventStream",
    "Finding",
    "Generation",
    "Grade",
    "Graph",
    "GraphError",
    "InputError",
    "LeaseError",
    "Listener",
    "Log",
    "Model",
    "ModelError",
    "Paused",
    "Pool",
    "Prompt",
    "PromptTooLong",
    "Refused",
    "Result",
    "Reward",
    "RunInfo",
    "Scored",
    "Session",
    "Solution",
    "StepCheck",
    "StoreError",
    "TaskSolution",
    "Thought",
    "ThoughtdagError",
    "ToolCall",
    "Trace",
    "TraceAudit",
    "Usage",
    "aevaluate",
    "aggregate",
    "annotate",
    "asolve",
    "audit",
    "check_step",
    "check_steps",
    "closeness_reward",
    "compare",
    "compare_answers",
    "compute_score",
    "correctness_reward",
    "evaluate",
    "export",
    "find_answer",
    "flow",
    "gather",
    "generate",
    "given",
    "grade",
    "inspect_scorer",
    "perform",
    "prompt",
    "read_reply",
    "read_traces",
    "refine",
    "refuted_reward",
    "run_file",
    "runs",
    "solve",
    "solve_task",
    "view",
]

if not TYPE_CHECKING:  # hidden, or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
