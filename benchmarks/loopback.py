"""A scripted chat-completions server in a process of its own, for benchmarks of scheduling.

A prompt that starts with a number is answered after that many seconds. GET /span gives the time from
the first request to the last reply since it was last asked.
"""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator


@contextlib.contextmanager
def running_server() -> Iterator[str]:
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def span(url: str) -> float:
    with urllib.request.urlopen(f"{url}/span") as response:
        return float(json.load(response))


def _serve() -> None:
    from aiohttp import web

    times: list[float] = []

    async def complete(request: web.Request) -> web.Response:
        times.append(time.perf_counter())
        body = await request.json()
        await asyncio.sleep(float(body["messages"][-1]["content"].split()[0]))
        times.append(time.perf_counter())
        message, usage = {"role": "assistant", "content": "1"}, {"prompt_tokens": 1, "completion_tokens": 1}
        if not body.get("stream"):
            return web.json_response({"choices": [{"finish_reason": "stop", "message": message}], "usage": usage})
        chunks = [
            {"choices": [{"index": 0, "delta": message}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
            {"choices": [], "usage": usage},
        ]
        events = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
        return web.Response(text=events, content_type="text/event-stream")

    async def report(request: web.Request) -> web.Response:
        seconds = max(times) - min(times)
        times.clear()
        return web.json_response(seconds)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/span", report)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, backlog=512, print=None)


if __name__ == "__main__":
    _serve()
