"""Serving the reader on loopback, to whoever has the token and to nobody else."""

import errno
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessrec.base.errors import SessrecError
from sessrec.base.paths import DataFolder
from sessrec.base.text import encode
from sessrec.web import routes
from sessrec.web.visit import Site

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        " img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # Every address has the token.
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Guard:
    """Refuses a request that lacks the token or names another host, and adds security headers.

    The token is in each address, since a cookie would go to every other port of this host.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token = encode(token)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        if request.headers.get("host") not in self._hosts:
            return PlainTextResponse("This is served only as 127.0.0.1 or localhost.", 403)
        if not secrets.compare_digest(encode(request.query_params.get("token", "")), self._token):
            return PlainTextResponse("Open the whole URL that `sessrec browse` printed.", 403)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        fix = "Give another with --port, or leave that out for any free one."
        raise SessrecError(f"cannot listen on port {port}: {cause}", fix) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    data: DataFolder, config: Path | None, port: int, announce: Callable[[str], None]
) -> None:
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        site = Site(data, config, token=secrets.token_urlsafe(24))
        app = _Guard(routes.application(site), port, site.token)
        settings = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        announce(f"http://127.0.0.1:{port}/?token={site.token}")
        uvicorn.Server(settings).run(sockets=[listener])
