# The public names. Type checkers read this file, and `__init__.py` imports each name from it on first use.

from .analysis.audits import TraceAudit as TraceAudit
from .analysis.audits.problem_graph import ProblemGraph as ProblemGraph
from .analysis.audits.steps import StepAudit as StepAudit
from .analysis.formats import read_reply as read_reply
from .analysis.formats.diagram_of_thought.reader import DiagramValidator as DiagramValidator
from .analysis.graders import (
    Grade as Grade,
    compare_answers as compare_answers,
    find_answer as find_answer,
    grade as grade,
)
from .analysis.maths import StepCheck as StepCheck, check_step as check_step, check_steps as check_steps
from .analysis.readers.base import Generation as Generation, Log as Log
from .analysis.stats.intervals import Estimate as Estimate
from .analysis.stats.pairs import Pair as Pair
from .analysis.stats.summary import Summary as Summary
from .auditing.audit import AuditReport as AuditReport, audit as audit
from .auditing.comparison import Comparison as Comparison, compare as compare
from .auditing.inspect_scorer import inspect_scorer as inspect_scorer
from .auditing.rewards import (
    Reward as Reward,
    closeness_reward as closeness_reward,
    compute_score as compute_score,
    correctness_reward as correctness_reward,
    refuted_reward as refuted_reward,
)
from .auditing.sources import read_traces as read_traces
from .common.events import Event as Event, Listener as Listener
from .engine.flows.estimate import CostEstimate as CostEstimate, estimate as estimate
from .engine.flows.flow_files import run_file as run_file
from .engine.flows.jobs.base import LostPart as LostPart
from .engine.flows.operators import (
    aggregate as aggregate,
    flow as flow,
    gather as gather,
    generate as generate,
    given as given,
    perform as perform,
    refine as refine,
    split as split,
)
from .engine.flows.prompts import Prompt as Prompt, prompt as prompt
from .engine.flows.revise import Revision as Revision, revise as revise
from .engine.flows.running import Result as Result
from .engine.flows.thoughts import Pool as Pool, Scored as Scored, Thought as Thought
from .engine.flows.tools import Tool as Tool
from .engine.flows.why import Basis as Basis, why as why
from .engine.models.model import Model as Model
from .engine.runtime.runs import runs as runs
from .engine.runtime.storage.store import RunInfo as RunInfo
from .errors import (
    EmptyPool as EmptyPool,
    GraphError as GraphError,
    InputError as InputError,
    LeaseError as LeaseError,
    ModelError as ModelError,
    Paused as Paused,
    PromptTooLong as PromptTooLong,
    Refused as Refused,
    StoreError as StoreError,
    ThoughtdagError as ThoughtdagError,
)
from .graph import (
    Finding as Finding,
    Graph as Graph,
    Message as Message,
    Thinking as Thinking,
    ToolCall as ToolCall,
    Trace as Trace,
)
from .graph.usage import Cost as Cost, Usage as Usage
from .sessions.session import Session as Session
from .sessions.streams import EventStream as EventStream
from .strategies.evals.annotate import Annotation as Annotation, annotate as annotate
from .strategies.evals.evaluate import aevaluate as aevaluate, evaluate as evaluate
from .strategies.evals.probe import Probing as Probing, probe as probe
from .strategies.evals.reports import EvalReport as EvalReport
from .strategies.evals.tune import Tuning as Tuning, tune as tune
from .strategies.solve import Solution as Solution, asolve as asolve, solve as solve
from .strategies.tasks.solve import TaskSolution as TaskSolution, solve_task as solve_task
from .views.exports.export import export as export
from .views.view import view as view

__version__: str
