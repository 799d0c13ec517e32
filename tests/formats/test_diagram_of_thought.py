import pytest
from hypothesis import given, strategies as st

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.formats.diagram_of_thought.reader import DiagramValidator, read_text
from thoughtdag.graph import Relation, Review

TURNS = [
    ("problem", "What is 6 times 7, plus 1?", ["@node id=1 role=problem"]),
    ("proposer", "6 * 7 = 41", ["@node id=2 role=proposer", "@edge src=1 dst=2 kind=use"]),
    (
        "critic",
        "No.",
        ["@node id=3 role=critic", "@edge src=2 dst=3 kind=critique", "@status target=2 mark=invalidated"],
    ),
    ("proposer", "6 * 7 = 42", ["@node id=4 role=proposer", "@edge src=3 dst=4 kind=refine"]),
    (
        "critic",
        "Yes.",
        ["@node id=5 role=critic", "@edge src=4 dst=5 kind=critique", "@status target=4 mark=validated"],
    ),
    ("summarizer", "The answer is 43.", ["@node id=6 role=summarizer", "@edge src=4 dst=6 kind=use"]),
]


def written(layout):
    def turn(role, text, records):
        backwards = [" ".join([record.split()[0], *record.split()[:0:-1]]) for record in records]
        return layout.format(
            role=role,
            Role=role.title(),
            text=text,
            lines="\n".join(records),
            line=" ".join(records),
            bullets="\n".join(f"- `{record}`" for record in records),
            backwards="\n".join(backwards),
        )

    return "".join(turn(*each) for each in TURNS)


GOOD = written("{lines}\n{text}\n")
LAYOUTS = [
    "{lines}\n{text}\n",
    "{text}\n{lines}\n",
    "{text}\n{lines}\n\n",
    "{text} {line}\n",
    "{line} {text}\n",
    "<{role}>\n{text}\n{lines}\n\n",
    "<{role}>{lines}\n{text}\n",
    "<{role}>{text}</{role}>\n{backwards}\n",
    "{lines}\n<{role}>{text}</{role}>\n",
    "<{role}>{line} {text}</{role}>",
    "**<{Role}>**\r\n{text}\r\n{bullets}\r\n",
    "### **{Role}**\n{text}\n```\n{lines}\n```\n",
    "**{Role}:** {text}\n{line}\n",
]


def codes(text):
    return [finding.code for finding in read_text(text).findings]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_forms_that_real_traces_take(layout):
    trace = read_reply(written(layout))
    assert [node.content.text for node in trace.graph] == [text for _, text, _ in TURNS]
    assert list(trace.graph.edges()) == list(read_text(GOOD).graph.edges())
    assert (trace.findings, trace.answer, trace.problem) == ((), "43", TURNS[0][1])
    assert trace.graph.marks("2") == [Review("2", "invalidated", "3")]


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("@node id=6", "@node id=5", "bad-id", 17),
        ("src=1 dst=2", "src=2 dst=2", "bad-parent", 4),
        ("src=1 dst=2", "src=0 dst=2", "bad-parent", 4),
        ("src=1 dst=2", "src=1 dst=4", "bad-edge-target", 4),
        ("dst=2 kind=use", "dst=2 kind=refine", "bad-edge-kind", 4),
        ("dst=4 kind=refine", "dst=4 kind=use", "bad-edge-kind", 11),
        ("No.", "@edge src=1 dst=3 kind=use", "bad-edge-kind", 9),
        ("dst=2 kind=use", "dst=2 kind=loves", "bad-record", 4),
        ("src=1 dst=2", "src=one dst=2", "bad-record", 4),
        ("No.", "@status target=2 mark=validated", "repeated-status", 9),
        ("No.", "@status target=1 mark=validated", "bad-status", 9),
        ("6 * 7 = 41", "@status target=2 mark=validated", "bad-status", 5),
        ("src=4 dst=6", "src=2 dst=6", "unvalidated-summary", 18),
        ("@status target=4 mark=validated", "", "unvalidated-summary", 18),
        ("6 * 7 = 42", "@edge src=2 dst=4 kind=use", "builds-on-invalidated", 12),
        ("Yes.", "@entails src=4 dst=9", "bad-reference", 16),
        ("Yes.", "@eq src=4 dst=2 witness=9", "bad-reference", 16),
        ("Yes.", "@eq src=4 dst=3", "bad-reference", 16),
        ("Yes.", '@prop id=4 {"gt": [4', "bad-record", 16),
        ("Yes.", "@@len=1@@é", "bad-record", 16),
        ("The answer is 43.", "@@len=99@@short", "cut-off", 19),
        ("@node id=4", "<critic>@node id=4", "role-mismatch", 10),
    ],
)
def test_each_rule(old, new, code, line):
    findings = read_text(GOOD.replace(old, new)).findings
    assert [(found.code, found.line) for found in findings if found.code != "lost-edge"] == [(code, line)]


RECORDS = [*(record for _, _, records in TURNS for record in records), "@eq src=2 dst=4 witness=5", "@prop id=4 {}"]


@given(st.permutations(RECORDS))
def test_records_in_any_order_give_the_same_graph(records):
    trace, in_order = read_text("\n".join(records)), read_text("\n".join(RECORDS))
    assert list(trace.graph.edges()) == list(in_order.graph.edges())
    assert sorted(map(repr, trace.graph.all_marks())) == sorted(map(repr, in_order.graph.all_marks()))
    assert (list(trace.validated()), trace.final, audit_trace(trace).closeness) == (["4"], "6", 0.5)
    assert "unvalidated-summary" not in [found.code for found in trace.findings]


def test_records_that_are_listed_by_kind_break_the_protocol():
    by_kind = [record for kind in ("@node", "@edge", "@status") for record in RECORDS if record.startswith(kind)]
    assert codes("\n".join(by_kind)) == ["bad-edge-target"] * 4 + ["bad-status"] * 2


@pytest.mark.parametrize(
    ("old", "new"),
    [("src=3 dst=4", "src=5 dst=4"), ("src=3 dst=4", "src=3 dst=9"), ("kind=refine", "kind=likes"), ("id=6", "id=5")],
)
def test_a_graph_that_lost_an_edge_has_no_closeness(old, new):
    audit = audit_trace(read_text(GOOD.replace(old, new)))
    assert (audit.closeness, audit.trace.findings[-1].code) == (None, "lost-edge")


def test_the_first_status_stands():
    trace = read_text(GOOD.replace("No.", "@status target=2 mark=validated"))
    assert [mark.status for mark in trace.graph.marks("2", Review)] == ["invalidated"]


def test_a_critic_may_give_its_verdict_before_its_edge():
    edge, status = TURNS[4][2][1:]
    assert codes(GOOD.replace(f"{edge}\n{status}", f"{status}\n{edge}")) == []
    assert codes(GOOD.replace(edge, "")) == ["bad-status", "unvalidated-summary"]


def test_raw_text_and_prose_hold_no_records():
    raw = "é\n@node id=9 role=critic\n<critic> "
    trace = read_text(
        GOOD.replace("No.", f"@@len={len(raw.encode())}@@{raw}").replace("Yes.", "As the <critic>, no @edge.")
    )
    assert (trace.graph["3"].content.text, trace.graph["5"].content.text) == (raw, "As the <critic>, no @edge.")
    assert trace.findings == ()


def test_relations_are_kept():
    trace = read_text(GOOD.replace("Yes.", "@entails dst=2 src=4 witness=5"))
    assert trace.graph.marks("4", Relation) == [Relation("4", "entails", "2", "5")]


def test_tags_alone_give_inferred_edges_and_no_closeness():
    audit = audit_trace(read_reply(written("<{role}>{text}")))
    assert [found.code for found in audit.trace.findings] == ["inferred-edges"]
    assert list(audit.trace.graph.edges()) == list(read_text(GOOD).graph.edges())
    assert (audit.closeness, audit.well_formed, audit.trace.answer) == (None, True, "43")


def test_a_false_proposal_that_the_critic_caught_taints_nothing():
    audit = audit_trace(read_text(GOOD))
    assert (audit.refuted, audit.tainted, audit.derivation) == (("2",), set(), {"4", "6"})
    assert [(found.code, found.severity) for found in audit.findings] == [("invalidated-step", "note")]
    assert (audit.closeness, audit.unused) == (0.5, ("2",))


@pytest.mark.parametrize("claim", ["6 * 7 = 44", '@prop id=4 {"gt": [2, 4]}'])
def test_a_false_proposal_that_the_critic_validated_is_an_error(claim):
    audit = audit_trace(read_text(GOOD.replace("6 * 7 = 42", claim)))
    assert [(found.code, found.node) for found in audit.findings if found.severity == "error"] == [
        ("validated-but-false", "4")
    ]
    assert audit.tainted == {"6"}


def test_a_finding_comes_when_its_line_ends():
    validator = DiagramValidator()
    assert validator.feed("@node id=1 role=proposer\n@edge src=1") == []
    assert validator.feed(" dst=1 kind=use") == []
    assert [found.code for found in validator.feed("\nmore")] == ["bad-parent"]


PIECES = [*(piece for role, text, records in TURNS for piece in (f"<{role}>", text, *records)), "@@len=3@@", "é", "@"]


@given(st.lists(st.sampled_from([*PIECES, *"\n\n\n\n\n\n\n   "]), max_size=60), st.lists(st.integers(0, 1500)))
def test_streaming_equals_batch(pieces, cuts):
    data, validator = "".join(pieces).encode(), DiagramValidator()
    ends = sorted(cuts)
    found = [
        each for start, end in zip([0, *ends], [*ends, None], strict=True) for each in validator.feed(data[start:end])
    ]
    whole = read_text(data.decode())
    assert (*found, *validator.close()) == whole.findings
    assert validator.trace == whole
