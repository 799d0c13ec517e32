import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from support.forks import Forks
from support.server import error, question
from support.waiting import eventually, is_alive

from thoughtdag import InputError, Listener, ModelError, Paused
from thoughtdag.plans import PlanFile
from thoughtdag.plans.storage import yaml_tree


@pytest.fixture
def make(written):
    """A plan from atoms written as `id`, `id<needs,needs` or `id|group`."""

    def write(*atoms, check="true", **limits):
        objective = {"goal": "A goal", "base_case": {"type": "command", "value": check}, "constraints": limits}
        plan = written(f"objective: {json.dumps(objective)}\natoms: []\n")
        for atom in atoms:
            atom, _, group = atom.partition("|")
            id, _, needs = atom.partition("<")
            plan.add(id, f"Do {id}", filter(None, needs.split(",")), group)
        return plan

    return write


def worker(**scripts):
    """A shell script for each atom. Others just succeed."""
    cases = "".join(f"{id}) {script};; " for id, script in scripts.items())
    return f'echo "$THOUGHTDAG_ATOM" >> started; case "$THOUGHTDAG_ATOM" in {cases}*) echo done;; esac'


def until(name):
    return f"until [ -e {name} ]; do sleep 0.02; done"


def started():
    return Path("started").read_text().split() if Path("started").exists() else []


def pid_in(name):
    return int(eventually(lambda: Path(name).exists() and Path(name).read_text().strip()))


def test_a_worker_gets_its_claim_on_standard_input_and_may_reply_in_json(make):
    plan = make("a", check="test -e claim.json")
    plan.add("b", "$(touch ran) `touch ran` 'é'", ["a"])
    outcome = plan.run(
        worker(a="""echo '{"summary": "Made", "artifacts": ["x.txt"]}'""", b="cat > claim.json; echo Read")
    )
    claim = json.loads(Path("claim.json").read_text())
    assert (claim["atom_id"], claim["context"]["description"]) == ("b", "$(touch ran) `touch ran` 'é'")
    assert claim["context"]["bindings"] == {"a": {"summary": "Made", "artifacts": ["x.txt"]}}
    assert (outcome.ending, plan.read().control.status, plan.read().bindings["b"].summary) == (
        "completed",
        "completed",
        "Read",
    )
    assert not Path("ran").exists()
    assert plan.add("c", "More")["ready"] == ["c"]
    assert plan.read().control.status == "running"


def test_an_atom_starts_when_its_own_dependencies_end(make):
    plan = make("slow", "quick", "next<quick")
    assert plan.run(worker(slow=until("overtaken"), next="touch overtaken"), timeout=20).failures == ()


def test_no_more_run_at_once_than_the_limit(make):
    make(*"abcdef", max_parallel_agents=2).run("echo 1 >> changes; sleep 0.2; echo -1 >> changes")
    changes = list(map(int, Path("changes").read_text().split()))
    assert max(sum(changes[:n]) for n in range(len(changes))) == 2


def test_iteration_is_the_longest_chain_of_attempts(make):
    plan = make("first|way", "second|way", "aside", "last<first")
    children = [{"id": "x", "description": "X"}, {"id": "y", "description": "Y", "depends_on": ["x"]}]
    outcome = plan.run(worker(first="exit 1", second=f"echo '{json.dumps({'children': children})}'"))
    iterations = {id: atom.iteration for id, atom in plan.read().atoms.items()}
    assert iterations == {"first": 1, "second": 4, "aside": 1, "x": 3, "y": 4, "last": 5}
    assert (outcome.ending, outcome.plan.control.iteration, outcome.plan.control.stall_count) == ("completed", 5, 0)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("sleep 60", "timed out after 1 s"),
        ("trap '' TERM; sleep 60", "timed out after 1 s"),
        ("kill -s SEGV $$", "was killed by SIGSEGV"),
        ("echo out of disk >&2; exit 7", "exited with status 7: out of disk"),
        (r"printf '\377\376junk'", "it is not text"),
        (r"printf 'a\0b'", "it is not text"),
        ("""echo '{"summary": "cut'""", "starts like JSON, but is not"),
        ("""echo '{"summary": ["a"]}'""", '"summary" is not text'),
        ("""echo '{"children": ["a"]}'""", 'needs an "id"'),
        ("""echo '{"children": [{"id": "good", "description": "Again"}]}'""", "already has an atom 'good'"),
        ("""echo '{"children": [{"id": "x", "description": "X", "dependsOn": ["a"]}]}'""", 'as "depends_on"'),
        ("""echo '{"summary": "Made", "artifact": ["a"]}'""", 'write its "artifact" as "artifacts"'),
        ("head -c 5000000 /dev/zero; sleep 60", "printed more than 4 MB"),
    ],
)
def test_a_bad_worker_fails_its_atom_and_leaves_no_process(make, script, reason):
    plan = make("bad|way", "good|way")
    outcome = plan.run(worker(bad=f"sleep 60 & echo $! > child; echo $$ > shell; {script}"), timeout=1)
    assert (outcome.ending, outcome.resolved) == ("completed", ("good",))
    assert reason in plan.read().trail[0].reason
    eventually(lambda: not is_alive(pid_in("child")) and not is_alive(pid_in("shell")), 5)


def test_backtracking_ends_the_workers_of_the_losing_choice(make, cli):
    plan = make("first|way", "second|way")
    cli("plan", "decompose", "first", "--children", "x,y", "--descriptions", "X|||Y", "--reason", "Size")
    outcome = plan.run(worker(x="echo $$ > pid; sleep 60", y=f"{until('pid')}; exit 1", second="! kill -0 $(cat pid)"))
    assert (outcome.ending, outcome.resolved, [id for id, _ in outcome.failures]) == ("completed", ("second",), ["y"])


@pytest.mark.parametrize(
    ("atoms", "settings", "script", "status", "reason", "attempts"),
    [
        (["a"], {"check": "false"}, "true", 1, "every atom is resolved, but the base case fails: false", 1),
        (["a|way", "b|way"], {}, "false", 1, "way", 2),
        (["a"], {"max_stall_count": 9}, "false", 1, "a failed 3 times", 3),
        (["a"], {"max_stall_count": 2}, "false", 1, "max_stall_count was reached: 2 failed attempts in a row", 2),
        (["a", "b<a", "c<b"], {"max_iterations": 2}, "true", 3, "max_iterations (2) was reached", 2),
    ],
)
def test_why_a_run_stops(make, cli, atoms, settings, script, status, reason, attempts):
    plan = make(*atoms, **settings)
    ran = cli("plan", "run", "--exec", f"echo x >> started; {script}", "--json")
    assert (ran.status, ran.json["success"], len(started())) == (status, False, attempts)
    assert (plan.read().control.status, plan.read().control.stop_reason) == ("stopped", reason)


def test_running_again_goes_on_after_a_limit(make):
    plan = make("a", "b<a", max_iterations=1)
    assert plan.run(worker()).ending == plan.run(worker()).ending == "paused"
    plan.path.write_text(plan.path.read_text().replace('"max_iterations": 1', '"max_iterations": 9'))
    assert plan.run("false").ending == "failed"
    assert (plan.run(worker()).ending, started()) == ("completed", ["a", "b"])


def test_a_stop_request_lets_workers_finish_and_holds_until_it_is_lifted(make):
    plan = make("a", "b<a")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(PlanFile().run, worker(a=until("go")), timeout=20)
        eventually(started)
        plan.stop("Lunch")
        Path("go").touch()
    assert (running.result().ending, running.result().reason, running.result().resolved) == ("paused", "Lunch", ("a",))
    assert (plan.run(worker()).ending, started()) == ("paused", ["a"])
    plan.resume()
    assert plan.run(worker()).ending == "completed"


def test_edits_during_a_run_are_heeded(make):
    plan, notices = make("a|way", "b|way"), []

    class Heard(Listener):
        notice = notices.append

    with ThreadPoolExecutor() as pool:
        running = pool.submit(PlanFile().run, worker(a="sleep 60"), timeout=20, listener=Heard())
        eventually(started)
        text = plan.path.read_text()
        plan.path.write_text("atoms: [")
        eventually(lambda: notices)
        plan.path.write_text(text.replace("selected: a", "selected: b"))
    assert (running.result().ending, running.result().failures, started()) == ("completed", (), ["a", "b"])


def test_two_runs_share_a_plan(make):
    make(*"abcdef", "z<a,b,c,d,e,f", max_parallel_agents=2)
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: PlanFile().run(f"sleep 0.1; {worker()}"), range(2)))
    assert ([outcome.ending for outcome in outcomes], sorted(started())) == (["completed"] * 2, list("abcdefz"))


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_after_a_crash_only_the_dead_runs_claims_are_released(make, ending):
    plan = make("done", "theirs", "cut<done")
    plan.claim("theirs", "someone else")
    with Forks() as forks:
        runner = forks.command("plan", "run", "--exec", worker(cut="echo $$ > pid; sleep 60"))
        pid = pid_in("pid")
        os.kill(runner, ending)
        forks.wait(runner)
    eventually(lambda: not is_alive(pid), 5)
    assert plan.read().atoms["cut"].status == ("in_progress" if ending == signal.SIGKILL else "pending")
    outcome = plan.run(worker())
    assert (outcome.ending, started(), outcome.plan.control.iteration) == ("paused", ["done", "cut", "cut"], 2)
    assert "theirs (someone else)" in outcome.reason
    plan.resolve("theirs", "Done", by="someone else")
    assert plan.run(worker()).ending == "completed"


@pytest.mark.parametrize("command", ["no-such-worker --fast", "echo 'unclosed", " "])
def test_a_command_that_cannot_run_costs_no_attempt(make, command):
    plan = make("a|way", "b|way")
    before = plan.path.read_bytes()
    with pytest.raises(InputError, match="cannot be run"):
        plan.run(command)
    assert plan.path.read_bytes() == before


def test_the_model_answers_splits_and_gives_up(make):
    def model(text):
        task = text.rpartition("\n")[2]
        if task == "Do first":
            return {"summary": "No tools", "impossible": True}
        if task == "Do second":
            assert "first failed: the model gave up: No tools" in text
            return {
                "summary": "",
                "parts": [{"description": "One", "after": [2]}, {"description": "Two", "after": [1]}],
            }
        return {"summary": "Uno"} if task == "One" else f"Dos after {'Uno' in text}"

    outcome = make("first|way", "second|way").run(model=model)
    assert (outcome.ending, outcome.plan.bindings["second"].summary) == ("completed", "Uno\nDos after True")


def test_the_model_is_told_of_notes_and_undone_results(make):
    plan, told = make("a"), []
    plan.resolve("a", "Four pages")
    plan.reopen("a", "Too few")
    plan.release(plan.claim(by="one")["atom_id"], by="one", note="See the index")
    plan.run(model=lambda text: told.append(text) or "Nine pages")
    assert "one: See the index" in told[0]
    assert "a: Four pages (a was reopened: Too few)" in told[0]


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_run_parses_no_more_text_for_an_atom_in_a_larger_plan(written, monkeypatch, dump):
    parsed, build = [], yaml_tree._Builder
    monkeypatch.setattr(yaml_tree, "_Builder", lambda text: parsed.append(len(text)) or build(text))
    plan = written(dump({"atoms": [{"id": f"a{n}", "description": "x" * 1000} for n in range(40)]}))
    assert plan.run("echo done").ending == "completed"
    assert sum(length > 20_000 for length in parsed) == 2  # at the start, and for the base case


def test_a_model_that_always_splits_is_made_to_answer(make):
    def model(text, schema):
        return {"summary": "", "parts": [{"description": "Half", "after": []}] * 2} if schema else "Done"

    outcome = make("a").run(model=model)
    assert (outcome.ending, len(outcome.plan.atoms)) == ("completed", 7)


def test_each_attempt_draws_new_samples(make):
    replies = iter(["{", "{", "{", "At last"])
    outcome = make("a").run(model=lambda text: next(replies))
    assert (outcome.ending, len(outcome.failures), outcome.usage.requests) == ("completed", 1, 4)


def test_a_budget_or_a_broken_server_fails_no_atom(make, server):
    plan = make("a", "b<a", "c<b")
    server.script(error(401, "No key"))
    with pytest.raises(ModelError):
        plan.run()
    server.respond = lambda body: f"Did {question(body)[-1]}"
    with pytest.raises(Paused, match="--max-requests"):
        plan.run(max_requests=2)
    assert plan.ready() == ["b"]
    outcome = plan.run()
    assert (outcome.ending, outcome.usage.requests, outcome.plan.control.iteration) == ("completed", 2, 3)
    assert not any(atom.attempts for atom in outcome.plan.atoms.values())
