"""The style of each node state: a symbol and a word, and a frame for the main ones, so none relies on colour."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Look:
    name: str
    symbol: str
    tone: Literal["plain", "accent", "good", "warn", "bad", "muted"]
    frame: Literal["solid", "thick", "double", "striped", "dashed", "dotted"] | None
    meaning: str

    @property
    def tag(self) -> str:
        return f"{self.symbol} {self.name}".strip()


REFUTED = Look("refuted", "✗", "bad", "double", "a statement in it is false")
TAINTED = Look("tainted", "▲", "warn", "striped", "rests on a refuted step")
DISCARDED = Look("discarded", "⊘", "muted", "dotted", "replaced, rejected or outscored")
UNUSED = Look("unused", "○", "muted", "dashed", "no later step uses it")
ANSWER = Look("answer", "★", "accent", "thick", "states the result")
VERIFIED = Look("verified", "✓", "good", None, "its calculations hold")
DOUBTED = Look("doubted", "?", "warn", None, "a critic model disagrees")
VALIDATED = Look("validated", "◆", "plain", None, "a critic accepted it")
SUSPECT = Look("suspect", "?", "warn", "thick", "where it leaves the right solutions, and does not return")
RIGHT_ANSWER = Look("right", "✓", "good", "thick", "a right answer")
WRONG_ANSWER = Look("wrong", "✗", "bad", "double", "a wrong answer, or none")
TURNS_OFF = Look("turns off", "?", "warn", "thick", "a wrong sample leaves the right ones here")
IN_REFERENCE = Look("reference", "◆", "plain", None, "the reference solution computes it")
WINNER = Look("winner", "★", "accent", None, "the draft that was kept")
PASSED_OVER = Look("passed over", "○", "muted", None, "another draft was kept")
FAILED = Look("failed", "✗", "bad", "double", "tried, without success")
STOPPED = Look("failed here", "✗", "bad", "double", "the run ended with this error")
PAUSED = Look("paused here", "■", "warn", "thick", "the run goes on from here when it is resumed")
UNREADABLE = Look("unreadable", "✗", "bad", "dotted", "no value could be read from the reply")

ALL_OF = Look("AND", "∧", "plain", None, "needs all of its parts")
ONE_OF = Look("OR", "∨", "plain", None, "needs one of its choices")
STATES = {
    look.name: look
    for look in (
        Look("stopped", "■", "warn", "dashed", "could start, but the plan is stopped"),
        Look("ready", "►", "accent", "thick", "can start now"),
        Look("in progress", "◐", "accent", "striped", "claimed by a worker"),
        Look("running", "◐", "accent", "striped", "under way"),
        Look("waiting", "■", "warn", "thick", "for a person or a timer"),
        Look("resolved", "✓", "good", "solid", "finished"),
        Look("done", "✓", "good", "solid", "finished"),
        FAILED,
        Look("blocked", "○", "plain", "dashed", "waits for other atoms"),
        Look("pending", "○", "plain", "dashed", "not reached yet"),
        Look("not started", "○", "plain", None, "the process has not been run"),
        Look("not selected", "⊘", "muted", "dotted", "another choice was taken"),
        Look("skipped", "⊘", "muted", "dotted", "its branch was not taken"),
    )
}

ORDER = (
    *(ANSWER, WINNER, PASSED_OVER, VERIFIED, VALIDATED, DOUBTED, SUSPECT, REFUTED, TAINTED),
    *(UNUSED, DISCARDED, UNREADABLE),
    *STATES.values(),
)
"""The order of the looks in a legend."""

LINES = {
    "derivation": "leads to the answer",
    "main": "the path that most right samples take; the numbers count samples",
    "follows": "comes next; inferred, as no parents were declared",
    "replaced": "repaired as",
    "choice": "a choice of an OR group",
    "untaken": "not taken",
}
"""The kinds of link that a legend explains."""
