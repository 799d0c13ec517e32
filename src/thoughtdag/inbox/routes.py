"""The inbox's HTTP routes. Each path holds a person's token, so there is no session; only a POST changes anything."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import IO
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from thoughtdag import processes
from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import InputError, Refused, ThoughtdagError
from thoughtdag.inbox import pages
from thoughtdag.inbox.forms import Form, answer_in, controls_of, with_uploads_held
from thoughtdag.inbox.refusals import CHANGED
from thoughtdag.inbox.tasks import InboxTask, NotFound, find_task, past_requests, tasks_for
from thoughtdag.processes.answers.inbox_links import Links
from thoughtdag.processes.execution.options import ProcessOptions, settings_of
from thoughtdag.processes.execution.watcher import Watcher

LARGEST_FORM = 25_000_000
"""Bytes, with all of its files."""
_SETTLING_SECONDS = 2.0
"""After an answer, how long to let the run go on, so that the next page shows what follows from it."""

Handler = Callable[[Request, str], Awaitable[Response]]


class Routes:
    def __init__(self, store: Store, links: Links, watcher: Watcher, options: ProcessOptions) -> None:
        self._store, self._links, self._watcher = store, links, watcher
        self._settings, self._clock = settings_of(options), options.get("clock", time.time)

    def app(self) -> Starlette:
        routes = [
            Route("/", self._welcome),
            Route("/inbox/{token}", self._personal(self._inbox)),
            Route("/inbox/{token}/task", self._personal(self._task)),
            Route("/inbox/{token}/task", self._personal(self._answer), methods=["POST"]),
            Route("/inbox/{token}/file", self._personal(self._file)),
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: self._unknown})

    async def _welcome(self, request: Request) -> Response:
        return pages.message(200, "Inbox", "Open the inbox with your personal link. It comes with each notification.")

    async def _unknown(self, request: Request, error: Exception) -> Response:
        return pages.message(getattr(error, "status_code", 404), "Not found", str(NotFound()))

    def _personal(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        """Check the link, and turn each refusal into a page."""

        async def endpoint(request: Request) -> Response:
            visit = None
            try:
                person = await asyncio.to_thread(self._links.holder, request.path_params["token"], self._clock())
                visit = _visit(request, person)
                return await handler(request, person)
            except Refused as error:
                if visit is None:
                    return pages.message(403, "This link does not work", str(error))
                heading = "Nothing more was recorded" if request.method == "POST" else "No longer available"
                return pages.message(409, heading, str(error), visit)
            except NotFound as error:
                return pages.message(404, "Not found", str(error), visit)
            except HTTPException as error:
                return pages.message(error.status_code, "Nothing was recorded", error.detail, visit)
            except ClientDisconnect:
                return Response(status_code=400)
            except ThoughtdagError as error:  # its message names this machine's files, so it is for the log
                self._settings.listener.notice(str(error))
                return pages.message(503, "Please try again", "The store cannot be used just now.", visit)

        return endpoint

    async def _inbox(self, request: Request, person: str) -> Response:
        tasks = await asyncio.to_thread(tasks_for, self._store, person, self._clock())
        past = await asyncio.to_thread(past_requests, self._store, person, {task.request.run for task in tasks})
        return pages.inbox(_visit(request, person), tasks, past, request.query_params.get("recorded", ""))

    async def _task(self, request: Request, person: str) -> Response:
        task = await self._find(request, person)
        return await asyncio.to_thread(pages.task, _visit(request, person), task, self._clock())

    async def _file(self, request: Request, person: str) -> Response:
        wanted = request.query_params.get("of"), request.query_params.get("field")
        files = (await self._find(request, person)).files
        if (file := next((each for each in files if (each.node, each.field) == wanted), None)) is None:
            raise NotFound
        # Always a download: shown here, an uploaded page could act with its reader's link.
        disposition = f"attachment; filename*=utf-8''{quote(file.name, errors='replace')}"
        headers = pages.HEADERS | {"Content-Disposition": disposition}
        return StreamingResponse(_chunks(await asyncio.to_thread(file.open)), 200, headers, "application/octet-stream")

    async def _answer(self, request: Request, person: str) -> Response:
        task, visit = await self._find(request, person), _visit(request, person)
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in request.headers:
            raise HTTPException(411, "The form came without its length.")
        if int(length) > LARGEST_FORM:
            limit = f"A form may have {LARGEST_FORM // 10**6} MB with its files, and this is larger."
            raise HTTPException(413, f"{limit} Go back, and choose a smaller file.")
        if not (turn := request.query_params.get("turn", "")[:9]).isdecimal():
            raise HTTPException(400, "The form is incomplete. Open it again from your inbox.")
        if int(turn) != task.request.turn or request.query_params.get("seen", task.seen) != task.seen:
            again = "You have answered this already. To change the answer, open it again."
            return pages.message(409, "Nothing more was recorded", again if task.corrects else CHANGED, visit, task)
        if task.request.overdue:
            return pages.message(409, "Nothing was recorded", "The deadline has passed.", visit, task)
        async with request.form(max_files=len(controls_of(task)), max_part_size=LARGEST_FORM) as sent:
            form = await asyncio.to_thread(with_uploads_held, sent, task, self._store.location)
        try:
            event = await asyncio.to_thread(self._record, task, person, form, int(turn))
        except (InputError, Refused) as error:
            if isinstance(error, Refused) and not task.corrects:
                # Somebody was quicker. If that has closed the request, finding it says how.
                return pages.message(
                    409, "Nothing more was recorded", CHANGED, visit, await self._find(request, person)
                )
            return await asyncio.to_thread(pages.task, visit, task, self._clock(), form, error)
        await asyncio.wait([self._watcher.attend(task.state)], timeout=_SETTLING_SECONDS)
        return RedirectResponse(f"{visit.home}?recorded={event.event}", 303, pages.HEADERS)

    def _record(self, task: InboxTask, person: str, form: Form, turn: int) -> processes.Event:
        run, id, store, clock = task.request.run, task.request.node, self._settings.store, self._clock
        if task.request.kind != "approval":
            with answer_in(form, task, self._store.location) as output:
                complete = functools.partial(processes.complete, output=output, redo="%redo" in form)
                return complete(run, id, by=person, turn=turn, store=store, clock=clock)
        verdict, _, step = str(form.get("verdict", "")).partition(":")
        if verdict not in ("approve", "reject"):
            raise HTTPException(422, "The form does not say whether to approve or to reject. Open it again.")
        judge = processes.approve if verdict == "approve" else functools.partial(processes.reject, back_to=step or None)
        comment = str(form.get("comment", "")).replace("\r\n", "\n").strip()
        return judge(run, id, by=person, comment=comment, turn=turn, store=store, clock=clock)

    async def _find(self, request: Request, person: str) -> InboxTask:
        run, node = (request.query_params.get(name, "") for name in ("run", "node"))
        return await asyncio.to_thread(find_task, self._store, run, node, person, self._clock())


def _visit(request: Request, person: str) -> pages.Visit:
    """Its addresses are relative, so that a proxy may serve the inbox under any path."""
    token = request.path_params["token"]
    return pages.Visit(person, f"./{token}" if request.url.path.endswith(token) else f"../{token}")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with contextlib.closing(file):
        yield from iter(lambda: file.read(1 << 16), b"")
