"""The reader of Qwen2.5-Math's harness. The replies are under `code`; `solution` and `answer` are the reference."""

from collections.abc import Iterator

from thoughtdag.analysis.readers.base import Generation, Log, NoTraces
from thoughtdag.analysis.readers.cells import grade_in, number_in, sample_of, unpacked
from thoughtdag.inputs.rows import Fields


def read(log: Log) -> Iterator[Generation]:
    if log.has("num_samples", "num_scores", "acc"):
        raise NoTraces(f"{log.name} holds the totals of Qwen2.5-Math's harness. The replies are in the .jsonl.")
    if not (log.first.name_of("gt") and log.first.name_of("pred") and log.first.name_of("code")):
        return
    for row in log.rows():
        lists = {name: unpacked(row.fields.find(name)) for name in ("code", "score", "pred_score", "finish_reason")}
        record = row.fields | {row.fields.name_of(name) or name: v for name, v in lists.items() if v is not None}
        samples = len(lists["code"]) if isinstance(lists["code"], list) else 1
        for at in range(samples):
            fields = Fields(sample_of(record, at, samples))
            ranking, score = fields.named("pred_score")
            log.took(reply="code", gold="gt", id="idx", recorded=fields.name_of("score"), score=ranking)
            yield Generation(
                fields.find("code") or "",
                fields.find("question") or "",
                fields.find("idx"),
                fields.find_answer("gt"),
                sample=at + 1 if samples > 1 else None,
                stop=fields.find("finish_reason"),
                recorded=grade_in(fields.find("score")),
                metric="score",
                plain_match=True,
                score=number_in(score),
                labels={"difficulty": fields.find("level"), "model": fields.find("model")},
                row=fields,
                line=row.line,
            )
