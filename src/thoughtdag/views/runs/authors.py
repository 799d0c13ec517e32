"""Attribution of each step to a model's reply or to the strategy, from the run's record and not by text search."""

from thoughtdag.graph import Graph, Node, Written
from thoughtdag.graph.node_text import text_of, title_of
from thoughtdag.runtime.run_records import Record
from thoughtdag.views.runs.drafts import drafts_of
from thoughtdag.views.runs.values import steps_in

_WITHOUT_MODEL = {"recalculation": "recalculated, without the model", "strategy": "the strategy, without the model"}


class Authors:
    def __init__(self, record: Record, steps: Graph) -> None:
        self._calls, self._steps = record.graph, steps
        self._winner = next((draft for draft in drafts_of(record) if draft.won), None)
        self._drafted = (self._winner and steps_in(getattr(self._winner.reply.content, "value", None))) or {}

    def of(self, step: Node) -> tuple[str, Node | None]:
        """Who wrote the step, in words, and the reply's node if the model did."""
        for mark in self._steps.marks(step.id, Written):
            if mark.by != "model":
                return _WITHOUT_MODEL[mark.by], None
            reply = self._calls[mark.reply] if mark.reply and mark.reply in self._calls else None
            return "the model" + (f", asked by {title_of(reply.content)}" if reply else ""), reply
        # The edges lead from the run's value back to this reply, and the step is still as the reply had it.
        if self._winner and self._drafted.get(step.id) == text_of(step.content):
            return f"the model, in draft {self._winner.number}", self._winner.reply
        return "not recorded", None
