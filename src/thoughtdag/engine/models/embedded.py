"""The `local:` models: llama.cpp in this process, with no key, no server, and no network once weights are cached."""

import atexit
import hashlib
import json
import os
import re
import secrets
import shutil
import socket
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from thoughtdag.common.events import Listener
from thoughtdag.common.threads import cores, in_thread
from thoughtdag.engine.models import weights
from thoughtdag.engine.models.base import ChatRequest, Completion, ModelClient, Reply, StreamSink, tool_call
from thoughtdag.engine.models.chat_replies import ReplyBuilder
from thoughtdag.engine.models.chat_requests import chat_body, with_extra_fields
from thoughtdag.engine.models.continuations import Continuer
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.prices import Price
from thoughtdag.engine.models.server_errors import Refusal
from thoughtdag.errors import InputError, ModelError, PromptTooLong
from thoughtdag.graph import Json, Thinking

SLOTS = 4
"""Replies at once. With more, an eval on a CPU gets fewer tokens a second."""
CONTEXT = 8192
"""Tokens, shared by the slots."""
_SAVED_PROMPTS_MIB = 512
_MAX_TOKENS = 1024
"""For a prompt that sets none: small models sometimes never stop."""
_MAX_TOKENS_THINKING = 4096
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(\w+))?")
_SAMPLED_BYTES = 1 << 20


class EmbeddedModel(ModelClient):
    concurrency = SLOTS
    prompts_cached = 1  # The slots share one context, so two long prompts would push each other out.
    timeout = None  # a slow machine is not a fault, and `max_tokens` bounds each call

    def __init__(self, source: str, model: Model, listener: Listener) -> None:
        self._file: Path | None = None
        if source.lower().endswith(".gguf"):
            self._file = Path(source).expanduser().resolve()
            identity = _fingerprint(self._file)
        elif named := _REPOSITORY.fullmatch(source):
            self._repository, self._quantisation = (
                named[1],
                (named[2] or weights.DEFAULT_QUANTISATION).upper(),
            )
            identity = f"{self._repository}:{self._quantisation}"
        else:
            raise InputError(f"local:{source} names neither a hub repository (OWNER/NAME) nor a .gguf file.")
        super().__init__(f"local:{source}", f"local:{identity}", listener)
        self.limits["n"] = SLOTS
        self._continuer = Continuer(self, self.complete)

    def thinks(self, effort: str | None) -> bool:
        if "smollm" in self.name.lower():  # our own template decides it
            return "smollm3" in self.name.lower() and effort != "none"
        return super().thinks(effort)

    async def list_price(self) -> Price:
        return lambda used: 0.0

    async def start(self) -> None:
        self._engine = await in_thread(self._load)

    def _load(self) -> "_Engine":
        try:
            import xllamacpp  # noqa: F401
        except ImportError as error:
            raise InputError(
                f"The embedded model needs xllamacpp, which does not load here ({error}). Install it with "
                "`pip install xllamacpp`, or use --model openai:NAME or --model ollama:NAME."
            ) from error
        file = self._file or weights.fetch(self._repository, self._quantisation, self.listener)
        with _loading:
            if self.identity not in _engines:
                _engines[self.identity] = _Engine(file, chat_template(self.name))
            return _engines[self.identity]

    async def go_on(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        return await self._continuer.complete(request, n, seed, output)

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        longest = request.max_tokens or (_MAX_TOKENS_THINKING if self.thinks(request.effort) else _MAX_TOKENS)
        prompt = 2 * request.estimate_tokens()
        n = max(1, min(n, (CONTEXT - prompt) // longest))  # the sampler asks again for the rest
        # Streaming is what gives each choice its own token count, and lets a call be stopped.
        body = {"max_tokens": longest} | chat_body(request, n, seed, is_own_server=True)
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.grammar is not None:
            body["grammar"] = request.grammar
            body.pop("response_format", None)
        body = with_extra_fields(body, request)
        builder = ReplyBuilder(self.name, request, n, output)
        abandoned = threading.Event()
        room = prompt + n * body.get("max_tokens", longest)
        try:
            error = await in_thread(lambda: self._engine.stream(body, room, builder, abandoned))
        finally:
            abandoned.set()
        if error is not None:
            refusal = Refusal.read(200, error)
            failure = refusal.failure(self.name)
            raise (failure if isinstance(failure, PromptTooLong) else ModelError(f"{self.name}: {refusal.message}"))
        reply = builder.reply()
        return replace(reply, completions=tuple(with_bare_call(each, request) for each in reply.completions))


class _Engine:
    """One loaded model. It stays for the life of the process, since loading takes seconds."""

    def __init__(self, file: Path, template: str) -> None:
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path, params.chat_template = str(file), template
        params.n_parallel, params.n_ctx, params.kv_unified = SLOTS, CONTEXT, True
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        # A slot that is taken for another kind of prompt would lose the examples, which take seconds to read again.
        params.cache_ram_mib = _SAVED_PROMPTS_MIB
        params.warmup, params.verbosity = False, -1
        # Its HTTP listener cannot be turned off. We never use it, so it gets a key that nobody knows
        # and, where there are such things, a socket file that is deleted at once instead of a port.
        params.ui, params.api_keys = False, [secrets.token_hex(32)]
        private = tempfile.mkdtemp(prefix="thoughtdag-")
        if hasattr(socket, "AF_UNIX") and len(private) < 90:  # a socket's path is limited to about 100 bytes
            params.hostnames = [f"{private}/s.sock"]
        try:
            self._server: Any = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError(
                f"llama.cpp cannot load {file} ({error}). If the file is damaged, delete it and run again."
            ) from error
        finally:
            shutil.rmtree(private, ignore_errors=True)
        self._changed = threading.Condition()
        self._taken = 0
        self._closing = False
        atexit.register(self._close)

    def stream(self, body: dict[str, Json], room: int, builder: ReplyBuilder, abandoned: threading.Event) -> Json:
        """Feed the builder, and return llama.cpp's error if there is one: it returns them, and does not raise."""
        errors = []

        def take(chunk: Json) -> bool:
            if "error" in chunk:
                errors.append(chunk)
            elif not abandoned.is_set():
                builder.add(chunk)
            return abandoned.is_set() or self._closing

        # When the shared context fills, llama.cpp fails every running request, so wait for room.
        with self._changed:
            self._changed.wait_for(lambda: not self._closing and (not self._taken or self._taken + room <= CONTEXT))
            self._taken += room
        try:
            if not abandoned.is_set():
                self._server.handle_chat_completions(body, take)
        finally:
            with self._changed:
                self._taken -= room
                self._changed.notify_all()
        return errors[0] if errors else None

    def _close(self) -> None:
        """A thread that is still inside llama.cpp when the interpreter ends would abort the process."""
        with self._changed:
            self._closing = True
            self._changed.wait_for(lambda: not self._taken)
        del self._server


_engines: dict[str, _Engine] = {}
_loading = threading.Lock()


def chat_template(model: str) -> str:
    """Ours for the SmolLM models. For any other it is empty, which stands for the one in its file."""
    if not (named := re.search(r"SmolLM([23])", model, re.IGNORECASE)):
        return ""
    template = Path(__file__).with_name("smollm.jinja").read_text(encoding="utf-8")
    return f"{{%- set can_think = {str(named[1] == '3').lower()} -%}}\n{template}"


def with_bare_call(completion: Completion, request: ChatRequest) -> Completion:
    """A reply that is only the JSON of a call to an offered tool, as that call. SmolLM3 often leaves out its tags."""
    if completion.parts or completion.cut_off or request.tool_choice == "none" or not request.tools:
        return completion
    try:
        written = json.loads(completion.text)
    except (ValueError, RecursionError):
        return completion
    match written:
        case {"name": name, "arguments": dict(arguments), **rest} if not rest:
            if any(tool["name"] == name for tool in request.tools):
                thinking = (Thinking(completion.reasoning),) if completion.reasoning else ()
                return replace(completion, text="", parts=(*thinking, tool_call(name, arguments)))
    return completion


def _threads() -> int:
    if (chosen := os.environ.get("THOUGHTDAG_THREADS", "")).isdigit() and int(chosen):
        return int(chosen)
    usable = cores()
    return usable if usable <= 4 else max(4, usable // 2)  # beyond that, half are usually hyper-threads


def _fingerprint(file: Path) -> str:
    """Names the weights rather than their path, without reading gigabytes."""
    try:
        with file.open("rb") as stream:
            head = stream.read(_SAMPLED_BYTES)
            size = stream.seek(0, os.SEEK_END)
            summary = hashlib.sha256(head)
            for eighth in range(1, 9):
                stream.seek(max(0, size * eighth // 8 - _SAMPLED_BYTES))
                summary.update(stream.read(_SAMPLED_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read the model {file}: {error.strerror}.") from error
    if not head.startswith(b"GGUF"):
        raise InputError(f"{file} is not a GGUF file.")
    return f"{size}:{summary.hexdigest()[:16]}"
