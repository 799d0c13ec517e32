from pathlib import Path

import pytest
from support.logs import graded, write

from thoughtdag import compare, evaluate


def test_two_logs(cli):
    graded("base/log.jsonl", [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1])
    graded("tuned/log.jsonl", [1, 0, 1, 1, 1, 1, 1, 1, 1, 1])
    ran = cli("compare", "base/log.jsonl", "tuned/log.jsonl", "--json")
    (pair,) = ran.json["pairs"]
    assert [pair[key] for key in ("a", "b", "problems", "only_a", "unpaired_a")] == ["base", "tuned", 10, ["1"], 1]
    assert (pair["difference"], pair["p"], len(pair["only_b"])) == pytest.approx((0.7, 2 * 10 / 2**9, 8))
    assert pair["low"] < 0.7 < pair["high"]
    assert [system["summary"]["traces"] for system in ran.json["systems"]] == [11, 10]
    assert ran.json["systems"][0]["summary"]["with_refuted"] is None
    out = " ".join(cli("compare", "tuned/log.jsonl", "base/log.jsonl").out.split())
    assert ("tuned is ahead of base by 70.0 points" in out, "p = 0.039" in out, "1 only for base" in out) == (True,) * 3
    assert cli("compare", ".", "--json").json["pairs"] == ran.json["pairs"]


def test_the_models_in_one_file(cli):
    parts = [
        Path(graded("x.jsonl", grades, model=model)).read_text()
        for model, grades in zip("abc", ([1, 0], [1, 1], [0, 0]), strict=True)
    ]
    Path("all.jsonl").write_text("{broken\n" + "".join(parts))
    pairs = [(pair.a, pair.b, pair.difference) for pair in compare("all.jsonl").pairs]
    assert pairs == [("a", "b", 0.5), ("a", "c", -0.5), ("b", "c", -1)]
    assert "b is ahead of a by 50.0 points" in cli("compare", "all.jsonl").out


def test_the_strategies_of_a_run():
    write("q.jsonl", {"question": "Q", "answer": 4}, {"question": "R", "answer": 4})
    run = evaluate("q.jsonl", ["direct", "cot"], model=lambda text: "4" if "step" in text else "5").run
    assert [(pair.a, pair.b, pair.difference) for pair in compare(run).pairs] == [("direct", "cot", 1)]


def test_problems_pair_by_text_where_the_ids_differ_and_never_by_id_alone(cli):
    graded("a.jsonl", [1, 1, 0])
    write("b.jsonl", *({"problem_id": 2 - n, "question": f"Q{n}", "gold": n, "response": str(n)} for n in range(3)))
    (pair,) = compare("a.jsonl", "b.jsonl").pairs
    assert (pair.paired_by, pair.problems, pair.only_b) == ("text", 3, ["2"])
    write("c.jsonl", *({"problem_id": n, "question": f"Other {n}", "gold": 1, "response": "1"} for n in range(3)))
    ran = cli("compare", "a.jsonl", "c.jsonl")
    assert (ran.status, "share no problem" in ran.out) == (1, True)


def test_a_page_is_written(cli):
    ran = cli("compare", graded("a.jsonl", [1, 0]), graded("b.jsonl", [1, 1]), "-o", "page.html")
    assert (ran.status, "b.jsonl is ahead of a.jsonl" in Path("page.html").read_text()) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.jsonl"], "holds one system"),
        (["a.jsonl", "bare.jsonl"], "no gold answers"),
        (["a.jsonl"] * 2 + ["-o", "a.jsonl"], "also an input"),
    ],
)
def test_what_cannot_be_compared(cli, arguments, cause):
    graded("a.jsonl", [1, 0])
    write("bare.jsonl", {"response": "4"})
    ran = cli("compare", *arguments)
    assert (ran.status, cause in ran.err) == (2, True)
