"""The command, and the pictures."""

import webbrowser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.image import imread

from thoughtdag import solve
from thoughtdag.views.pages.report_rows import ReportRows


def test_without_an_output_the_browser_opens(cli, jars, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", opened.append)
    ran = cli("view", jars, "--json")
    page = Path(ran.json["output"])
    assert opened == [page.as_uri()]
    assert "How many jars?" in page.read_text(encoding="utf-8")
    assert "No browser" in ran.err


def test_standard_input_and_a_reply_in_plain_text(cli):
    assert cli("view", "-", "-o", "a.HTML", stdin=b"2 + 2 = 5\nThe answer is 5.").status == 0
    assert '"looks":["refuted"]' in Path("a.HTML").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["traces.jsonl", "-o", "a.gif"], ".html, .svg, .png or .pdf"),
        (["traces.jsonl", "-o", "missing/a.html"], "folder is missing"),
        (["old.html", "-o", "old.html"], "also an input"),
        (["nothing", "-o", "old.html"], "no file, folder or run"),
        (["traces.jsonl", "--id", "other", "-o", "old.html"], "no trace with the id 'other'"),
        (["traces.jsonl", "--calls", "-o", "old.html"], "--calls"),
        (["traces.jsonl", "plan.md", "-o", "old.html"], "View it alone"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_lost(cli, jars, arguments, told):
    Path("old.html").write_text("old")
    cli("plan", "init", "--goal", "g", "--state-file", "plan.md")
    ran = cli("view", *arguments)
    assert (ran.status, Path("old.html").read_text()) == (2, "old")
    assert told in ran.err


def test_a_picture_has_the_problem_the_steps_and_a_legend(cli, jars):
    for name in ("a.svg", "b.svg", "a.png", "a.pdf"):
        assert cli("view", jars, "-o", name).status == 0
    svg = Path("a.svg").read_text(encoding="utf-8")
    for text in ("How many jars?", "The lids are red.", r"$\frac{25}{2}$", "rests on a refuted step"):
        assert text in svg
    assert Path("b.svg").read_text(encoding="utf-8") == svg
    red, green = imread("a.png")[..., 0], imread("a.png")[..., 1]
    assert ((red > 0.7) & (green < 0.2)).any()
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


def test_text_in_a_picture_is_never_markup_or_tex(cli, write, monkeypatch):
    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    texts = [
        "--><script>alert(1)</script>\x00",
        r"$\input{x}$ $\href{a}{b}$ $\frac{$ $\hspace{99999}x$",
        "$" + "{" * 99,
    ]
    assert cli("view", write([(text, []) for text in texts]), "-o", "a.svg").status == 0
    root = ElementTree.parse("a.svg").getroot()
    assert not {element.tag.rpartition("}")[2] for element in root.iter()} & {"script", "a", "image"}
    assert float(root.get("width").removesuffix("pt")) < 2000


def test_many_traces_are_charted_or_one_is_picked(cli, write):
    traces = write(*[([(f"The answer is {n}.", [])], {"id": f"t{n}", "problem_id": f"p{n}"}) for n in (1, 2)])
    assert "--answers" in cli("view", traces, "-o", "a.svg").err
    Path("gold.csv").write_text("problem_id,answer\np1,1\np2,3\n")
    cli("view", traces, "--answers", "gold.csv", "-o", "a.svg")
    assert "pass@1 beside PRR" in Path("a.svg").read_text(encoding="utf-8")
    cli("view", traces, "--id", "t2", "-o", "a.svg")
    assert "The answer is 2." in Path("a.svg").read_text(encoding="utf-8")


def test_a_report_past_its_limit_says_so(cli, write, monkeypatch):
    monkeypatch.setattr(ReportRows, "MOST", 2)
    cli("view", write(*[[("The answer is 1.", [])]] * 3), "-o", "a.html")
    assert "cover all 3 traces, and the table 2 of them" in Path("a.html").read_text(encoding="utf-8")


def test_a_solution_and_its_calls(cli):
    solution = solve("3 bags of 4?", model=lambda text: "3 * 4 = 12\nThe answer is 12.")
    assert "3 * 4 = 12" in solution._repr_html_()
    cli("view", solution.run[:6], "--calls", "-o", "a.svg")
    assert "Draft 2" in Path("a.svg").read_text(encoding="utf-8")


def test_a_paused_run_shows_how_far_it_got(cli, server):
    run = cli("solve", "3 bags of 4?", "--max-requests", "0", "--json").json["run"]
    assert cli("view", run, "-o", "a.html").status == 0
    assert "paused" in Path("a.html").read_text(encoding="utf-8")


def test_workers_make_the_same_page(cli, write, monkeypatch):
    monkeypatch.setattr("thoughtdag.auditing.parallel.SECONDS_ALONE", 0)
    traces = write(*[[(f"{number} + 1 = 3", [])] for number in range(5)])
    for jobs in (1, 2):
        assert cli("view", traces, "--jobs", jobs, "-o", f"{jobs}.html").status == 0
    assert Path("1.html").read_bytes() == Path("2.html").read_bytes()
