"""The table of traces, and that no output replaces an input."""

import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from support.logs import graded, write

from thoughtdag import audit, solve

RECORDS = [
    {"response": "4", "gold": 4, "topic": "=sum", "answer": "mine", "n": 1},
    {"response": "<think>Hm", "gold": 4, "tags": ["a"], "n": 2.5},
]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_the_table_has_the_users_own_columns(cli, name):
    assert cli("audit", write("a.jsonl", *RECORDS), "--table", name).status == 0
    table = pandas.read_csv(name) if name == "t.csv" else pandas.read_parquet(name)
    assert table[["outcome", "characters", "n"]].to_numpy().tolist() == [["correct", 1, 1], ["unfinished", 9, 2.5]]
    assert (table["row.answer"][0], table["tags"][1], table["topic"][0].lstrip("'")) == ("mine", '["a"]', "=sum")
    assert list(pandas.DataFrame(audit("a.jsonl").rows()).columns) == list(table.columns)


def test_a_tables_ending_must_be_known(cli):
    assert "End its name with .csv or .parquet" in cli("audit", write("a.jsonl", *RECORDS), "--table", "t.xlsx").err


@pytest.mark.parametrize("command", [["audit", "--csv"], ["audit", "--table"], ["export", "-o"], ["annotate", "-o"]])
def test_a_file_in_an_input_folder_is_not_replaced(cli, command):
    graded("logs/a.jsonl", [1, 0])
    Path("logs/x.csv").write_text(data := "response,gold\n4,4\n")
    ran = cli(command[0], "logs", command[1], "logs/x.csv")
    assert (ran.status, "also an input" in ran.err, Path("logs/x.csv").read_text()) == (2, True, data)


def test_reports_left_in_a_folder_are_not_read_as_data(cli):
    graded("logs/a.jsonl", [1, 0])
    Path("logs/report.txt").write_text(cli("audit", "logs", "--table", "logs/t.csv").out)
    Path("logs/report.json").write_text(cli("audit", "logs", "--table", "logs/t.parquet", "--json").out)
    with Path("logs/now.txt").open("w") as output:
        ran = subprocess.run(
            [sys.executable, "-m", "thoughtdag", "audit", "logs", "--table", "logs/t.csv"], stdout=output
        )
    assert (ran.returncode, len(pandas.read_csv("logs/t.csv"))) == (0, 2)


def test_a_store_is_not_replaced(cli):
    run = solve("Q", "cot", model=lambda _: "4", store="s.db").run
    ran = cli("export", run, "--store", "s.db", "-o", "s.db")
    assert (ran.status, "is a store" in ran.err, cli("audit", run, "--store", "s.db").status) == (2, True, 0)


def test_a_link_to_an_input_is_an_input(cli):
    Path("b.csv").hardlink_to(graded("a.jsonl", [1]))
    assert "also an input" in cli("audit", "a.jsonl", "--csv", "b.csv").err
