"""What versions 0.1 and 0.2 recorded is found wherever its key told the whole call. Any other call is refused."""

import json
import shutil
from pathlib import Path

import pytest
from released import keys

from thoughtdag import InputError, Model, export, generate, runs

NEED_KEYS = ["lambda", "method", "opaque", "numpy"]
UNTOLD = {"0.1": ["partial", "instance", "partials", "instances"], "0.2": ["instance", "instances"]}
"""The plain calls of which that version's key left a part out."""


@pytest.fixture(autouse=True, params=UNTOLD)
def version(request, isolated):
    shutil.copytree(Path(__file__).with_name(f"{request.param}-keys"), ".", dirs_exist_ok=True)
    keys.done.clear()
    return request.param


def stored_id(name):
    return json.loads(Path("runs.json").read_text())[name]


def run(thought, **options):
    return thought.run(**{"model": keys.model, "store": "keys.db"} | options)


@pytest.mark.parametrize("name", [name for name in keys.UNAMBIGUOUS | keys.AMBIGUOUS if name not in NEED_KEYS])
def test_a_flow_of_plain_functions_repeats_nothing(version, name):
    build = (keys.UNAMBIGUOUS | keys.AMBIGUOUS)[name]
    for _ in range(2):
        if name in UNTOLD[version]:
            with pytest.raises(InputError, match="does not say whether this call"):
                run(build())
        else:
            assert run(build()).run == stored_id(name)
    assert keys.done == []


@pytest.mark.parametrize("name", NEED_KEYS)
def test_a_call_that_now_has_a_key_is_refused_and_never_made_again(name):
    build = keys.UNAMBIGUOUS[name]
    with pytest.raises(InputError, match="does not say whether this call"):
        run(build(key="ours"))
    assert keys.done == []
    assert run(build(key="ours"), seed=1).value == name


def test_an_old_result_comes_back_as_its_annotated_type():
    assert run(keys.UNAMBIGUOUS["retried"]()).value == keys.Person(name="Ann")


def test_a_call_that_a_crash_cut_short_keeps_its_idempotency_key():
    with pytest.raises(ConnectionError, match=stored_id("crashed")):
        run(keys.OTHERS["crashed"]())


def test_a_paused_run_goes_on():
    assert (run(keys.paused()).run, keys.done) == (stored_id("paused"), ["Second"])


def test_a_temperature_is_found_in_its_other_spelling():
    run(generate(keys.asking("Cold", temperature=0.0), scope="int"))
    run(generate(keys.asking("Cold", temperature=0), scope="float"))
    assert keys.done == []


def test_an_edited_flow_repeats_no_effect_and_what_its_run_held_is_kept():
    before = json.loads(export(stored_id("edited"), store="keys.db"))
    for _ in range(2):
        run(keys.edited("After"))
    (kept,) = runs("keys.db", text="as stored before")
    assert (json.loads(export(kept.run, store="keys.db"))["graph"], keys.done) == (before["graph"], ["After"])


@pytest.mark.parametrize("model", [keys.unnamed, Model(keys.unnamed, name="named since")], ids=["unnamed", "named"])
def test_the_effects_of_a_run_with_an_unnamed_model_are_not_made_again(model):
    assert (run(keys.posted(), model=model).value, keys.done) == ("unnamed", [])
