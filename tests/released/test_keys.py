"""What version 0.1 recorded is found wherever its key was unambiguous, and nowhere else."""

import json
import shutil
from pathlib import Path

import pytest
from released import keys
from support.scripted import Heard

from thoughtdag import InputError, export, generate

FOLDER = Path(__file__).with_name("0.1-keys")
RUNS = json.loads((FOLDER / "runs.json").read_text())


@pytest.fixture(autouse=True)
def store(isolated):
    shutil.copy(FOLDER / "keys.db", ".")
    keys.done.clear()


def run(thought, store="keys.db", **options):
    return thought.run(model=keys.model, store=store, **options)


@pytest.mark.parametrize("name", keys.UNAMBIGUOUS)
def test_an_unedited_flow_repeats_nothing_and_keeps_its_id(name):
    build = keys.UNAMBIGUOUS[name]
    assert ([run(build()).run for _ in range(2)], keys.done) == ([RUNS[name]] * 2, [])
    assert run(build(), "fresh.db").run == RUNS[name]


def test_an_old_result_comes_back_as_its_annotated_type():
    assert run(keys.UNAMBIGUOUS["retried"]()).value == keys.Person(name="Ann")


@pytest.mark.parametrize("name", keys.AMBIGUOUS)
def test_one_result_for_two_calls_is_given_to_neither(name):
    for _ in range(2):
        with pytest.raises(InputError, match="one result for several different calls"):
            run(keys.AMBIGUOUS[name]())
    assert keys.done == []
    assert run(keys.AMBIGUOUS[name](), seed=1).value == ["a", "b"]


def test_a_call_that_a_crash_cut_short_keeps_its_idempotency_key():
    with pytest.raises(ConnectionError, match=RUNS["crashed"]):
        run(keys.OTHERS["crashed"]())


def test_a_paused_run_goes_on():
    assert (run(keys.paused()).run, keys.done) == (RUNS["paused"], ["Second"])


def test_a_temperature_is_found_in_its_other_spelling():
    run(generate(keys.asking("Cold", temperature=0.0), scope="int"))
    run(generate(keys.asking("Cold", temperature=0), scope="float"))
    assert keys.done == []


@pytest.mark.parametrize(("name", "build"), [("edited", lambda: keys.edited("After")), ("atoms", keys.OTHERS["atoms"])])
def test_a_changed_prompt_starts_anew_and_leaves_the_old_run_as_it_was(name, build):
    before, heard = export(RUNS[name], store="keys.db"), Heard()
    assert run(build(), listener=heard).run == run(build()).run != RUNS[name]
    assert "starts anew" in heard.notices[0]
    assert export(RUNS[name], store="keys.db") == before
    assert name == "atoms" or keys.done == ["After"]
