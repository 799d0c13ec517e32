"""One reply in the DAG-MATH format, unrepaired: what its paper measures."""

from pydantic import BaseModel, Field

from thoughtdag.analysis.formats.dag_math import read_text
from thoughtdag.engine.flows.operators import generate
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Trace


class _Step(BaseModel):
    step_id: int
    edge: str
    direct_dependent_steps: list[int] | None
    node: str


class _Steps(BaseModel):
    steps: list[_Step] = Field(min_length=1)


_FORMAT = """Solve the problem in small steps, and reply in JSON. Each step has:
step_id: 1, 2, 3 and so on
edge: why the step follows
direct_dependent_steps: the earlier steps that it uses, or null for a fact from the problem
node: its conclusion, with the calculation
The last step's node is "The final answer is" and the answer."""

_EXAMPLE = (
    "A crate holds 4 rows of 6 jars. 5 jars break. How many are left?",
    '{"steps": [{"step_id": 1, "edge": "The crate has 4 rows of 6 jars.", "direct_dependent_steps": null, '
    '"node": "There are 4 * 6 = 24 jars."}, {"step_id": 2, "edge": "5 of the jars from Step 1 break.", '
    '"direct_dependent_steps": [1], "node": "24 - 5 = 19 jars are left."}, {"step_id": 3, '
    '"edge": "Step 2 gives the jars left.", "direct_dependent_steps": [2], "node": "The final answer is 19."}]}',
)


# A malformed reply is a result to report, so `read_text` refuses none.
@prompt(Trace, parse=read_text, schema=_Steps, system=_FORMAT, examples=[_EXAMPLE], temperature=0.5)
def write_graph(problem: str) -> str:
    return problem


def dag_math(problem: Thought[str]) -> Thought[Trace]:
    return generate(write_graph, problem).first()
