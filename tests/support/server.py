"""A chat-completions server on loopback, whose behaviour each test scripts."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    """Anything other than an ordinary completion."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    drops: bool = False
    """Whether the connection is dropped before the body's end."""
    pings: tuple = ()
    """Pieces that go before the body, a twentieth of a second apart."""


DROP = object()


def error(status, message, headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def completion(*texts, finish="stop", usage=True, **message):
    choices = [
        {"index": index, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
        for index, text in enumerate(texts)
    ]
    written = sum(len((text or "").split()) for text in texts)
    counts = {"prompt_tokens": 10, "completion_tokens": written} if usage is True else usage
    return Response({"choices": choices} | ({"usage": counts} if counts else {}))


def events(*chunks, done=True):
    lines = [f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n" for chunk in chunks]
    return Response("".join(lines) + "data: [DONE]\n\n" * done, headers={"Content-Type": "text/event-stream"})


def delta(text, finish=None):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]}


def deltas(*pieces, finish="stop", usage=True):
    """A stream of one choice. Each piece is the fields of a delta."""
    chunks = [{"choices": [{"index": 0, "delta": piece}]} for piece in pieces]
    counts = [{"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}] if usage else []
    return events(*chunks, delta(None, finish), *counts)


def question(body):
    return body["messages"][-1]["content"]


class Server:
    """`respond(body)` returns a text for all choices, a list of texts, a Response, or DROP."""

    def __init__(self):
        self.respond = lambda body: f"reply to {question(body)}"
        self.requests, self.headers, self.paths = [], [], []
        self.active = self.most_active = 0
        self._lock = threading.Lock()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *responses):
        """Give these in turn, and the last from then on."""
        left = list(responses)
        self.respond = lambda body: left.pop(0) if len(left) > 1 else left[0]

    def handle(self, body, headers):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.active += 1
            self.most_active = max(self.most_active, self.active)
        try:
            response = self.respond(body)
        finally:
            with self._lock:
                self.active -= 1
        if isinstance(response, str):
            response = [response] * body.get("n", 1)
        return completion(*response) if isinstance(response, list) else response

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass  # clients are killed on purpose


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.owner.paths.append(self.path)
        response = self.server.owner.handle(body, self.headers)
        if response is DROP:
            self.close_connection = True
            return
        self.close_connection |= response.drops
        data = response.body if isinstance(response.body, str | bytes) else json.dumps(response.body)
        data = data if isinstance(data, bytes) else data.encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in ({"Content-Type": "application/json"} | response.headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data) + sum(map(len, response.pings)) + response.drops))
            self.end_headers()
            for ping in response.pings:
                self.wfile.write(ping)
                time.sleep(0.05)
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def calling(*calls, text=None, **message):
    """A reply that calls tools, each given as its name and its arguments."""
    written = [
        {
            "id": f"call-{number}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for number, (name, arguments) in enumerate(calls)
    ]
    return completion(text, finish="tool_calls", tool_calls=written, **message)


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]
