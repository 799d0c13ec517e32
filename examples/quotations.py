"""A check that has nothing to do with mathematics: each quotation must stand in one of the row's documents.

thoughtdag audit examples/summaries.jsonl --check examples/quotations.py:quotations
"""

import re
from collections.abc import Mapping
from typing import Any


def quotations(step: str, row: Mapping[str, Any]) -> bool | str | None:
    documents = [_plain(text) for text in row.get("documents", ())]
    quoted = re.findall(r'["“]([^"”]{12,})["”]', step)
    for words in quoted:
        if not any(_plain(words) in document for document in documents):
            return f'no document says "{words}"'
    return True if quoted else None


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
