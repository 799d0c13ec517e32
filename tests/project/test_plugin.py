"""The package in examples/plugin: docs/extending.md shows it, and each part works by its name once it is installed."""

import sys
from pathlib import Path

import pytest
from support.manual import blocks
from support.places import ROOT
from support.server import Response, question

from thoughtdag import Generation, InputError, audit

PLUGIN = ROOT / "examples" / "plugin"
PAGE = ROOT / "docs" / "extending.md"
LOG = PLUGIN / "log.jsonl"


@pytest.fixture
def installed(plugin_site, monkeypatch):
    monkeypatch.syspath_prepend(plugin_site)


def test_the_page_shows_the_files():
    files = [PLUGIN / f"acme_{kind}.py" for kind in ("reader", "grader", "check", "analysis", "strategy", "model")]
    assert sorted(files) == sorted(PLUGIN.glob("*.py"))
    assert blocks(PAGE, "python")[:6] == [file.read_text(encoding="utf-8") for file in files]
    (entry_points,) = blocks(PAGE, "toml")
    assert entry_points in (PLUGIN / "pyproject.toml").read_text(encoding="utf-8")


def test_until_it_is_installed_its_parts_go_by_their_files(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])  # loading a file adds its folder
    assert cli("audit", LOG, "--format", "acme").status == 2
    reader, grader = f"{PLUGIN / 'acme_reader.py'}:read", f"{PLUGIN / 'acme_grader.py'}:near"
    assert cli("audit", LOG, "--format", reader, "--grader", grader, "--json").json["traces"][0]["correct"]


@pytest.mark.parametrize("flags", [["--format", "acme"], []], ids=["named", "recognised"])
def test_the_reader_reads_its_log(installed, cli, flags):
    found = cli("audit", LOG, *flags, "--json").json
    assert found["files"][0]["format"] == "acme"
    assert [(trace["answer"], trace["gold"]) for trace in found["traces"]] == [("1000", "999"), ("3", "4")]


def test_the_reader_leaves_other_logs_alone(installed, cli):
    found = cli("audit", ROOT / "examples" / "traces.jsonl", "--json").json
    assert (found["files"][0]["format"], found["summary"]["traces"]) == ("records", 6)


def test_the_grader_accepts_an_estimate(installed, cli):
    def outcomes(*flags):
        return [trace["outcome"] for trace in cli("audit", LOG, *flags, "--json").json["traces"]]

    assert (outcomes(), outcomes("--grader", "near")) == (["wrong", "wrong"], ["correct", "wrong"])


def test_the_check_refutes_a_wrong_weekday(installed, cli):
    ran = cli("audit", LOG, "--check", "weekdays", "--json")
    nights = ran.json["traces"][1]
    assert (cli("audit", LOG).status, ran.status, nights["verified"], nights["refuted"]) == (0, 1, ["1"], ["2"])
    assert nights["findings"][0]["message"] == "weekdays: 2030-01-11 is a Friday, not a Thursday"


def test_the_strategy_reviews_its_draft_as_often_as_it_is_set_to(installed, cli, server):
    server.script("The answer is 10.", "The answer is 11.", "The answer is 12.")
    found = cli("solve", "3 bags of 4 pears?", "--strategy", "reviewed@rounds=2", "--json").json
    assert found["answer"] == "12"
    assert [question(body)[-3:] for body in server.requests[1:]] == ["10.", "11."]


def test_the_model_asks_its_service_once_and_has_a_price(installed, cli, server, monkeypatch):
    monkeypatch.setenv("ACME_URL", server.url)
    server.script(Response({"text": "3 * 4 = 12\nThe answer is 12."}))
    command = ("solve", "3 bags of 4 pears?", "--strategy", "cot", "--model", "acme", "--json")
    first, again = cli(*command).json, cli(*command).json
    (request,) = server.requests
    assert request["prompt"].startswith("3 bags of 4 pears?")
    assert (first["answer"], again["answer"], first["cost"]["dollars"] > 0) == ("12", "12", True)


def test_a_reader_may_be_a_function_also_on_several_cores(monkeypatch):
    def read(log):
        return [Generation(row.fields["said"], gold=row.fields["key"]) for row in log.rows()]

    monkeypatch.setattr("thoughtdag.auditing.parallel.SECONDS_ALONE", 0)
    Path("log.jsonl").write_text('{"said": "The answer is 4.", "key": 4}\n' * 40)
    assert audit("log.jsonl", format=read, jobs=2).summary.outcomes["correct"] == 40
    Path("notes.txt").write_text("The answer is 4.")
    with pytest.raises(InputError, match="no records for the reader read"):
        audit("notes.txt", format=read)


def test_a_broken_plugin_is_named_and_stops_no_other_model(cli, monkeypatch):
    Path("broken-1.dist-info").mkdir()
    Path("broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
    Path("broken-1.dist-info/entry_points.txt").write_text(
        "[thoughtdag.models]\nbad = absent:x\nup = string:capwords\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    ran = cli("solve", "Why?", "--model", "bad")
    assert (ran.status, "uninstall broken" in " ".join(ran.err.split())) == (2, True)
    assert cli("solve", "Why?", "--model", "up", "--json").json["usage"]["samples"] == 1
