"""The job that samples a prompt from a model. Every reply enters the graph through it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many, edges_from, values_of
from thoughtdag.engine.flows.jobs.model_turns import Intercepting, ModelTurn
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.graph import Edge, Json


@dataclass(eq=False)
class ModelCall(Job):
    role: str
    prompt: Prompt[Any, *tuple[Any, ...]]
    inputs: Sequence[Job]
    indices: range
    scope: str = ""
    _waves: list[Job] = field(default_factory=list, init=False)

    def describe(self) -> Json:
        return [self.prompt.name, self.role, len(self.indices), self.scope, *filter(None, [self.indices.start])]

    def builders(self) -> Sequence[object]:
        return (self.prompt,)

    def waves(self) -> Sequence[Job]:
        """Calls for 1, 2, 4 and so on of the samples. The samples have the same keys as in one call for all."""
        if not self._waves:
            sizes = (2**power for power in range(len(self.indices).bit_length()))
            self._waves = [replace(self, indices=self.indices[size - 1 : 2 * size - 1]) for size in sizes]
        return self._waves

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> Many:
        for parent in inputs:
            if isinstance(parent, Many):
                parent.required()
        values, sampler = values_of(inputs), run.run.sampler_for(self.prompt.model)
        if not sampler.model.is_named:
            run.run.effects.unnamed_model = sampler.model.name
        request = run.run.settings.applied_to(self.prompt.request(*values))
        turn = ModelTurn(
            self.prompt, self.scope, len(self.indices), run, sampler, values, request, self._edges(inputs), self.indices
        )
        if self.prompt.examples and not self.prompt.examples_if_thinking:
            turn = await self._without_examples_if_thinking(turn)
        return await (run.candidates(turn) if isinstance(run, Intercepting) else turn.pool())

    async def _without_examples_if_thinking(self, turn: ModelTurn) -> ModelTurn:
        """A run may learn that its model thinks. What was asked before that keeps its form, so that it is replayed."""
        messages = turn.request.messages
        opening = len(messages) - 1 - 2 * len(self.prompt.examples)
        bare = replace(turn, request=replace(turn.request, messages=(*messages[:opening], messages[-1])))
        if await turn.recorded():
            return turn
        return bare if await turn.sampler.thinks(turn.request.effort) or await bare.recorded() else turn

    def _edges(self, inputs: list[JobResult]) -> tuple[Edge, ...]:
        if self.role in ("generate", "aggregate"):
            return edges_from(inputs, self.role)
        # Only the first parent is what is refined, repaired or judged.
        return edges_from(inputs[:1], self.role) + edges_from(inputs[1:], "context")
