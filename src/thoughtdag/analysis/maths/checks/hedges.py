"""Detection of statements that the writer does not assert: hypotheses, questions, and those rejected afterwards."""

import re

from thoughtdag.analysis.maths.grammar.statements import Statement, plain

_REACH = 220

_TRIED = re.compile(
    r"""\b(?:if|whether|unless|does|is\ it\ true\ that|suppos\w+|assum\w+|claim\w*
            |would\ (?:mean|imply|give|require|force|make)|not\ true\ that|not|never
            |false\ that|requires?|wrote|says?)(?:\ that)?[\ :]*\Z
       |(?:如果|假设|是否|若|需要|要求)[^。]*\Z""",
    re.VERBOSE,
)
_REJECTED = re.compile(
    r"""contradict|\bfalse\b|impossib|absurd|incorrect|\bwrong|mistake|\berror|invalid|inconsisten|extraneous|\bfail
       |discard|reject|nonsens|untrue|\bno\ (?:\w+\ ){0,2}solution|\(no\b|\bno[.!,)]|[✗✘❌≠]|\\neq?\b|\bnever\b|violat
       |(?:\bnot|n't|cannot)\ (?:\w+\ ){0,2}?(?:true|correct|possible|valid|hold|work|satisf|equal|match|right|the\ case
                                               |solution|sense|happen|be\b|consistent|feasible|meet|fit)
       |\bis\ not[.,)]|\bisn't[.,)]|\A\ *[?？]|矛盾|不成立|不可能|不对|不等|不符|不满足|不正确|错|无解""",
    re.VERBOSE,
)


_ABSURD = re.compile(
    r"contradict|impossib|absurd|\bfalse\b|not (?:true|possible|hold|equal)|no solution|矛盾|不成立|不可能"
)
_SENTENCE_END = re.compile(r"\.(?:\s|\Z)|。")
_RETRACTED = re.compile(
    r"\boops\b|\bmy (?:mistake|error)|\bi (?:made an? (?:mistake|error)|\w+ed (?:\w+ )?incorrectly)"
)


def is_tried(statement: Statement) -> bool:
    return bool(_TRIED.search(statement.before[-40:]))


def is_rejected_at_once(statement: Statement, sequel: str) -> bool:
    """Whether it is rejected in its own sentence, or called absurd. A calculation retracted later is still an error."""
    following = plain(statement.source[statement.end : statement.end + _REACH])
    return bool(
        _REJECTED.search(_SENTENCE_END.split(following, maxsplit=1)[0])
        or _ABSURD.search(f"{following}\n{sequel[:_REACH].lower()}"[:_REACH])
    )


def is_rejected(statement: Statement, sequel: str) -> bool:
    """`sequel` is the next step, where a statement near the end of this one may be rejected."""
    following = statement.source[statement.end : statement.end + _REACH]
    return bool(
        _REJECTED.search(plain(f"{following}\n{sequel[:_REACH]}"[:_REACH]))
        or _RETRACTED.search(statement.source[statement.end : statement.end + 8 * _REACH].lower())
    )
