"""Compare five drug candidates: search a folder, check each quotation, and rank them with sources.

thoughtdag run examples/research.py:compare --input '"examples/drugs"' --model openai:NAME

Edit one drug's document and run it again: only that drug's findings and the ranking are paid for.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from thoughtdag import Thought, aggregate, gather, generate, given, prompt

DRUGS = ["Alvextra", "Borunib", "Corvalen", "Delmarin", "Ezotrane"]


@dataclass
class Finding:
    claim: str
    quotation: str
    source: str


@dataclass
class Place:
    drug: str
    reason: str
    sources: list[str]


def search(words: str, *, documents: dict[str, str]) -> list[dict[str, str]]:
    """The paragraphs that have all of these words, each with its source."""
    paragraphs = [(name, each) for name, text in documents.items() for each in text.split("\n\n")]
    wanted = words.lower().split()
    return [{"source": name, "text": text} for name, text in paragraphs if all(w in text.lower() for w in wanted)]


@prompt(list[Finding])
def research(drug: str, criteria: str) -> str:
    return f"{criteria}\n\nSearch for {drug}. Report its benefit, harm and cost, each with an exact quotation."


@prompt(str)
def summarise(document: str) -> str:
    return f"State these criteria in one sentence.\n\n{document}"


@prompt(list[Place])
def rank(criteria: str, findings: list[list[Finding]]) -> str:
    return f"{criteria}\n\nRank {', '.join(DRUGS)}, best first, citing the sources of these findings.\n\n{findings}"


def is_quoted(findings: list[Finding], documents: dict[str, str]) -> bool:
    return bool(findings) and all(f.quotation and f.quotation in documents.get(f.source, "") for f in findings)


def is_cited(places: list[Place], findings: list[list[Finding]]) -> bool:
    known = {finding.source for each in findings for finding in each}
    return sorted(p.drug for p in places) == DRUGS and all(p.sources and known.issuperset(p.sources) for p in places)


def compare(folder: str) -> Thought[list[Place]]:
    documents = {path.name: path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("*.md"))}
    researcher = replace(research, tools=[partial(search, documents=documents)])
    criteria = generate(summarise, given(documents["criteria.md"])).first()  # asked once, for all six that use it
    drafts = (generate(researcher, given(drug), criteria, n=2) for drug in DRUGS)
    findings = gather(*(draft.validate(is_quoted, given(documents)).first() for draft in drafts))
    return aggregate(rank, criteria, findings, n=2).validate(is_cited, findings).first()
