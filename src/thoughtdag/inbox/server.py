"""`serve`: run the inbox's web server, together with a watcher that resumes runs."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import Callable
from typing import Unpack

from thoughtdag.common.threads import run_sync
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import InputError, needing_extra
from thoughtdag.processes.answers.inbox_links import HOST, PORT, Links, checked_address
from thoughtdag.processes.execution.options import ProcessOptions, settings_of
from thoughtdag.processes.execution.tool_functions import Toolbox
from thoughtdag.processes.execution.watcher import Watcher

_GRACE_SECONDS = 5


def serve(
    *,
    host: str = HOST,
    port: int = PORT,
    url: str | None = None,
    ready: Callable[[str], object] | None = None,
    **options: Unpack[ProcessOptions],
) -> None:
    """Serve the web inbox until Ctrl-C or SIGTERM, and meanwhile resume each run of the store that is due.

    Args:
        host: Where to listen. The default is loopback.
        port: The port, or 0 for any free one.
        url: The address by which people reach it, if that differs, as behind a proxy. Links are made with it.
        ready: Called with that address, once the port is open.
        options: As for `processes.resume`. `tools` serves the runs whose own file is not on this machine.

    Raises:
        InputError: It cannot listen there, `url` or `tools` is invalid, or the `inbox` extra is not installed.

    Example:
        >>> inbox.serve(port=8321, store="processes.db", ready=print)  # doctest: +SKIP
        http://127.0.0.1:8321
    """
    with needing_extra("inbox", "The web inbox"):
        import python_multipart  # noqa: F401  # Starlette would miss it only at the first form
        import uvicorn

        from thoughtdag.inbox.routes import Routes

    settings, url = settings_of(options), url and checked_address(url)
    Toolbox(options.get("tools"))  # a file that cannot be loaded is reported now
    with _listening(host, port) as listener, contextlib.closing(open_store(settings.store)) as store:
        links, watcher = Links(store), Watcher(store, options)
        links.address = address = url or _address_of(listener)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback and not address.startswith("https:"):
            settings.listener.notice("Links and answers cross the network unencrypted. Put HTTPS in front, with --url.")
        config = uvicorn.Config(
            Routes(store, links, watcher, options).app(),
            log_config=None,
            access_log=False,  # each path holds somebody's link
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )

        async def both() -> None:
            watching, server = asyncio.create_task(watcher.watch()), uvicorn.Server(config)
            watching.add_done_callback(lambda _: setattr(server, "should_exit", True))
            try:
                await server.serve([listener])
            finally:
                watching.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await watching

        if ready:
            ready(address)
        run_sync(both())


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0].lower()
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port.") from error


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
