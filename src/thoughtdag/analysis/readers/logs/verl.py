"""The reader of verl's rollouts and validation samples: a file for each training step."""

from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log
from thoughtdag.analysis.readers.cells import grade_in
from thoughtdag.analysis.readers.messages import is_open, problem_in
from thoughtdag.inputs.rows import Fields, identifier


def read(log: Log) -> Iterator[Generation]:
    if not log.has("input", "output", "score", "step"):
        return
    for row in log.rows():
        fields = row.fields
        # Where the reward is shaped, by a penalty for length say, the reward function also gives `acc`.
        grade, recorded = fields.named("acc", "score")
        name, gold = fields.named("gts", "ground_truth")
        log.took(reply="output", gold=name, problem="input", recorded=grade, model="step")
        yield Generation(
            fields.get("output") or "",
            problem_in(fields.get("input")),
            gold=Fields(gold).find("ground_truth", "target", "answer") if isinstance(gold, dict) else gold,
            opened=is_open(fields.get("input")),
            recorded=grade_in(recorded),
            metric=grade or "",
            labels={"model": f"step {identifier(fields.get('step'))}", "task": fields.find("data_source")},
            row=fields,
            line=row.line,
        )
