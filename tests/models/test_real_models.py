"""The real 135M model, in this process and behind llama-server. It tests the plumbing, not the answers."""

import contextlib
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from support.places import unavailable
from support.waiting import eventually

from thoughtdag import InputError, Listener, Model, ModelError, PromptTooLong, Tool, generate, given, prompt, solve
from thoughtdag.engine.models import embedded, weights

pytestmark = pytest.mark.slow

ONE_CALL = {"tool_choice": "required", "parallel_tool_calls": False}


@prompt(str, temperature=0, max_tokens=60)
def ask(question):
    return question


@prompt(bool, max_tokens=40, tries=6)
def decide(question):
    return question


@pytest.fixture(params=["embedded", "llama-server"])
def real_model(request, monkeypatch):
    if request.param == "embedded":
        return request.getfixturevalue("small_model")
    if not os.environ.get("LLAMA_SERVER_URL"):
        unavailable("LLAMA_SERVER_URL is not set; .ci/run starts such a server")
    monkeypatch.setenv("OPENAI_BASE_URL", os.environ["LLAMA_SERVER_URL"])
    return "openai:small"


def test_the_converted_weights_speak_sense(real_model):
    result = generate(ask, given("What is the capital of France?")).first().run(model=real_model)
    assert "Paris" in result.value
    assert not any(sample.estimated for sample in result.samples.values())


def test_typed_samples_above_the_number_of_slots(real_model):
    result = generate(decide, given("Is the sky blue?"), n=10).run(model=real_model)
    assert [type(value) for value in result.value] == [bool] * 10
    assert result.usage.output_tokens >= 10 * 4


def test_solve_runs_and_replays(real_model):
    first = solve("Ann has 3 bags of 4 pears. How many pears has she?", model=real_model)
    again = solve("Ann has 3 bags of 4 pears. How many pears has she?", model=real_model, offline=True)
    assert first.answer is not None
    assert (again.audit, again.usage.requests) == (first.audit, 0)


def test_a_problem_too_long_for_the_context(real_model):
    with pytest.raises(PromptTooLong, match="too long for the context"):
        solve("one two " * 9000, model=real_model)


def test_a_grammar_binds_the_embedded_model(small_model):
    colour = prompt(str, grammar='root ::= "mauve" | "teal"')(lambda: "Name a colour.")
    assert generate(colour).first().run(model=small_model).value in ("mauve", "teal")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_embedded_model_opens_no_port(small_model):
    generate(ask, given("What is the capital of France?")).run(model=small_model)
    ours = {str(link.readlink()) for link in Path("/proc/self/fd").iterdir() if link.exists()}
    rows = [line.split() for line in Path("/proc/self/net/tcp").read_text().splitlines()[1:]]
    assert [row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in ours] == []


def test_a_damaged_model_file_is_named(small_model):
    Path("text.gguf").write_text("not weights")
    Path("cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    with pytest.raises(InputError, match="not a GGUF file"):
        generate(ask, given("x")).run(model="local:text.gguf")
    with pytest.raises(ModelError, match=r"cannot load .*cut\.gguf"):
        generate(ask, given("x")).run(model="local:cut.gguf")


def test_without_its_wheel_the_embedded_model_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(InputError, match="pip install xllamacpp"):
        generate(ask, given("x")).run(model="local:any/model")


def test_a_failed_download_is_named_and_leaves_no_model(server, tmp_path):
    pytest.importorskip("xllamacpp")
    places = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub"), "THOUGHTDAG_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "thoughtdag", "solve", "1 + 1?", "--model", "local:some/model"]
    ran = subprocess.run(command, env=os.environ | places, capture_output=True, text=True)
    assert ran.returncode == 1
    assert "Cannot download and prepare some/model" in ran.stderr
    assert "Traceback" not in ran.stderr
    assert [file for file in (tmp_path / "cache").rglob("*.*") if file.suffix != ".lock"] == []


@pytest.fixture(params=["embedded", "llama-server"])
def real_model_with_tools(request, small_model):
    """The 360M model is the smallest that calls one."""
    repository = "HuggingFaceTB/SmolLM2-360M-Instruct"
    if request.param == "embedded":
        yield f"local:{repository}:Q8_0"
        return
    if not (program := os.environ.get("LLAMA_SERVER")):
        unavailable("LLAMA_SERVER does not name the program llama-server; .ci/run installs it")
    Path("chat.jinja").write_text(embedded.chat_template(repository))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", weights.fetch(repository, "Q8_0", Listener()), "--chat-template-file", "chat.jinja"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", "2048", "--threads", "1"]

    def is_ready():
        with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(is_ready)
            yield Model("openai:small", base_url=f"http://127.0.0.1:{port}/v1")
        finally:
            process.kill()


def test_a_tool_is_called_and_its_result_is_used(real_model_with_tools):
    cities = []

    def get_weather(city: str) -> str:
        """The weather in a city now."""
        cities.append(city)
        return "Hail, and 17 degrees."

    # Left to itself, so small a model calls a tool only at times, and then does not stop.
    @prompt(int, tools=[Tool(get_weather, key=1)], temperature=0, max_tokens=80, turns=2, tries=1, extra_body=ONE_CALL)
    def degrees(city):
        return f"How many degrees is it in {city}? Use the tool."

    goal = generate(degrees, given("Lisbon")).first()
    assert (goal.run(model=real_model_with_tools).value, cities) == (17, ["Lisbon"])
    assert (goal.run(model=real_model_with_tools, offline=True).value, cities) == (17, ["Lisbon"])
