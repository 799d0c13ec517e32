"""Merge documents into one that loses little and repeats little. The model is the judge."""

import re
import statistics
from collections.abc import Sequence

from thoughtdag.engine.flows.operators import aggregate, flow, gather, generate, given, refine, split
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Scored, Thought
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.strategies.stepwise import rating
from thoughtdag.strategies.tasks.base import BenchmarkTask

Documents = list[str]

JUDGEMENTS = 3
GROUP = 1800
"""Tokens of the documents that are merged at once. A prompt may hold three drafts of them too."""
GOAL = "Keep all of their information, and say nothing twice."


def _shown(texts: Sequence[str], tag: str) -> str:
    return "".join(f"<{tag}{number}>\n{text}\n</{tag}{number}>\n\n" for number, text in enumerate(texts, 1))


def read_merged(reply: str) -> str:
    if not (tagged := re.findall(r"<merged>(.*?)(?:</merged>|$)", reply, re.DOTALL | re.IGNORECASE)):
        raise ValueError("it has no <merged> block")
    return str(tagged[-1]).strip()


def read_marks(reply: str) -> float:
    """The harmonic mean of the marks for non-redundancy and for retention."""
    marks = re.search(r".*redundancy(.*?)(?:retention|retained)([^\n]*\n?[^\n]*)", reply, re.DOTALL | re.IGNORECASE)
    if marks is None:
        raise ValueError("it does not give both marks")
    return float(statistics.harmonic_mean([rating(marks[1]), rating(marks[2])]))


@prompt(str)
def merge(documents: Documents) -> str:
    return f"{_shown(documents, 'document')}Merge these documents into one. {GOAL} Reply with that document only."


@prompt(str, parse=read_merged)
def merge_with_reasons(documents: Documents) -> str:
    return (
        f"{_shown(documents, 'document')}Merge these documents into one. {GOAL} First list what they share and "
        "what each adds. Then write the merged document between <merged> and </merged>."
    )


@prompt(str)
def combine(drafts: list[str], documents: Documents) -> str:
    return f"{_shown(drafts, 'draft')}Those are drafts. Make a better one from their strengths.\n\n{merge(documents)}"


@prompt(str)
def improve(draft: str, documents: Documents) -> str:
    return f"{_shown([draft], 'draft')}That draft may lack things, or repeat itself. Do better.\n\n{merge(documents)}"


@prompt(float, parse=read_marks)
def judge(draft: str, documents: Documents) -> str:
    return (
        f"{_shown(documents, 'document')}<merged>\n{draft}\n</merged>\n\nMark the merged document out of 10, twice: "
        "for saying nothing twice, and for keeping the documents' information. Reply in this form:\n"
        "Non-redundancy: MARK\nRetention: MARK"
    )


def judged(pool: Pool[str], documents: Thought[Documents]) -> Scored[str]:
    return pool.score(judge, documents, n=JUDGEMENTS)


@flow
def appraisal(answer: Thought[str], groups: Pool[Documents]) -> Pool[float]:
    """Marks that are drawn afresh, since those by which a candidate won are biased in its favour.

    The pool may be empty: marks that cannot be read must not cost the user the merged document.
    """
    marks = [generate(judge, answer, given(group), n=JUDGEMENTS, scope="appraisal") for group in groups.value]
    return gather(*marks, skip_lost=True)


class Merging(BenchmarkTask[Documents, str]):
    name = "merge"
    columns = (("documents", "document*"),)
    is_judged = True
    empty = ""

    def read_input(self, parts: Sequence[Json]) -> Documents:
        documents = [str(each).strip() for part in parts for each in (part if isinstance(part, list) else [part])]
        if sum(map(bool, documents)) < 2:
            raise InputError("The merge task needs at least two documents that are not empty.")
        return list(filter(None, documents))

    def errors(self, answer: str, input: Documents, gold: Json) -> None:
        return None

    def appraised(self, answer: Thought[str], input: Thought[Documents]) -> Thought[list[float]]:
        return appraisal(answer, split(input, tokens=GROUP))

    def attempts(self, input: Thought[Documents], n: int, *, reasoned: bool = False) -> Pool[str]:
        return generate(merge_with_reasons if reasoned else merge, input, n=n)

    def improved(self, draft: Thought[str], input: Thought[Documents], n: int, scope: str = "") -> Pool[str]:
        return refine(improve, draft, input, n=n, scope=scope)

    def best(self, pool: Pool[str], input: Thought[Documents], early: bool) -> Thought[str]:
        return judged(pool, input).keep_best(enough=10 if early else None)

    def graph(
        self,
        input: Thought[Documents],
        *,
        drafts: int = 5,
        keep: int = 3,
        merges: int = 5,
        fixes: int = 10,
        tokens: int = GROUP,
        early: bool = True,
    ) -> Thought[str]:
        @flow
        def merge_group(documents: Pool[str]) -> Thought[str]:
            kept = judged(self.attempts(documents, drafts), documents).keep_best(keep, enough=10 if early else None)
            draft = self.best(gather(kept, aggregate(combine, kept, documents, n=merges)), documents, early)
            return self.best(self.improved(draft, documents, fixes), documents, early) if fixes else draft

        return input.each().reduce(merge_group, tokens=tokens)
