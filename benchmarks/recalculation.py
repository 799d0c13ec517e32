"""What the checks would have done to the replies in a log. No model is called.

uv run benchmarks/recalculation.py LOG...

Each reply with a false step is recalculated, as `checked` does it, for as long as that needs no model. Where a problem
has several replies, a vote that discounts the refuted ones is held against a plain one.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace

from thoughtdag import TraceAudit, audit, read_reply
from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.stats.intervals import Mean
from thoughtdag.strategies.agreement import same_answer
from thoughtdag.strategies.faults import first_fault, with_repair
from thoughtdag.strategies.step_parents import linked

METHOD = Method(thinking=False)
COLUMNS = ("replies", "wrong", "refuted", "needs the model", "same grade", "put right", "spoiled")


def in_the_open(each: TraceAudit) -> TraceAudit:
    """A model that was tuned to do its working inside `<think>` would have nothing in its reply to recalculate."""
    trace, output = each.trace, each.trace.output
    if not (output and output.thinking and output.reply):
        return each
    whole = read_reply(f"{output.thinking}\n\n{output.reply}")
    return audit_trace(replace(trace, graph=whole.graph, final=whole.final, output=whole.output), METHOD)


def fate(before: TraceAudit) -> str:
    trace = linked(before.trace)
    while fault := first_fault(trace, METHOD):
        if fault.recalculated is None:
            return "needs the model"
        trace = with_repair(trace, fault, fault.recalculated)
    is_right = bool(audit_trace(replace(trace, findings=()), METHOD).correct)
    return "same grade" if is_right == bool(before.correct) else "put right" if is_right else "spoiled"


def vote(samples: list[TraceAudit], refuted_weight: float) -> float:
    """The chance that the winner is right, if a tie is broken by lot."""
    weights: defaultdict[str | None, float] = defaultdict(float)
    for each in samples:
        if (answer := each.trace.answer) is not None:
            like = (other for other in weights if other is not None and same_answer(other, answer))
            weights[None if each.correct else next(like, answer)] += refuted_weight if each.refuted else 1
    leaders = [answer for answer, weight in weights.items() if weight == max(weights.values())]
    return 1 / len(leaders) if None in leaders else 0.0


def main(logs: list[str]) -> None:
    print(f"{'':32}", *COLUMNS, sep="  ")
    total, votes = Counter[str](), []
    for log in logs:
        traces = [in_the_open(each) for each in audit(log).traces if each.trace.gold is not None]
        counts = Counter(fate(each) for each in traces if each.refuted)
        counts.update(replies=len(traces), wrong=sum(not each.correct for each in traces), refuted=counts.total())
        print(f"{log[-32:]:32}", *(f"{counts[name]:{len(name)}}" for name in COLUMNS), sep="  ", flush=True)
        total += counts
        problems = defaultdict(list)
        for each in traces:
            problems[each.trace.problem_id].append(each)
        if groups := [samples for id, samples in problems.items() if id and len(samples) > 2]:
            votes.append((log, groups))
    print(f"{'all':32}", *(f"{total[name]:{len(name)}}" for name in COLUMNS), sep="  ")
    for log, groups in votes:
        plain = [vote(samples, 1) for samples in groups]
        print(f"\n{log[-32:]}: a plain vote is right on {sum(plain) / len(plain):.1%} of {len(plain)} problems")
        for weight in (0.5, 0.01):
            gains = Mean()
            for samples, base in zip(groups, plain, strict=True):
                gains.add([vote(samples, weight) - base])
            gap = gains.tested(widest=1)
            assert gap is not None
            print(f"  a refuted sample counts {weight}: {gap.difference:+.1%} ({gap.low:+.1%} to {gap.high:+.1%})")


if __name__ == "__main__":
    main(sys.argv[1:])
