"""Reading of HTTP bodies as they arrive. It imports the HTTP library, so clients import it when they start."""

from collections.abc import AsyncIterator, Callable

import httpx2


class _Reported(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, alive: Callable[[], None]) -> None:
        self._stream, self._alive = stream, alive

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            self._alive()
            yield data

    async def aclose(self) -> None:
        await self._stream.aclose()


def report_arrivals(response: httpx2.Response, alive: Callable[[], None]) -> None:
    """Call `alive` now, and for each piece of the body. Readers of events hide the pings that a busy server sends."""
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Reported(response.stream, alive)
    alive()


async def events_of(response: httpx2.Response) -> AsyncIterator[str]:
    """The data of each server-sent event, or the whole body if the server did not stream."""
    if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        if not (await response.aread()).startswith(b"data:"):
            yield response.text
            return
        response.headers["content-type"] = "text/event-stream"  # home-made servers often leave it out
    async for event in httpx2.EventSource(response, max_event_size=None):
        if data := event.data.strip():
            yield data


async def lines_of(response: httpx2.Response) -> AsyncIterator[str]:
    """Each line of JSON Lines. `aiter_lines` would also split at U+0085 or U+2028 inside a string."""
    rest = ""
    async for text in response.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in filter(str.strip, lines):
            yield line
    if rest.strip():
        yield rest
