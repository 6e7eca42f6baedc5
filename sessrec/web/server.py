"""Serving the reader on loopback, to whoever has the token and to nobody else."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessrec.base.paths import DataFolder
from sessrec.base.text import encode
from sessrec.web import ports, routes, secret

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

    def __init__(self, app: ASGIApp, port: int, token: Callable[[], str]) -> None:
        self._app = app
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token = token

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        if request.headers.get("host") not in self._hosts:
            return PlainTextResponse("This is served only as 127.0.0.1 or localhost.", 403)
        given = request.query_params.get("token")
        if not given or not secrets.compare_digest(encode(given), encode(self._token())):
            return PlainTextResponse("Open the whole URL that `sessrec browse` printed.", 403)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)


def _url(port: int, token: str) -> str:
    return f"http://127.0.0.1:{port}/?token={token}"


def running_at(data: DataFolder, port: int | None, tell: Callable[[str], None]) -> str | None:
    """Return the URL of the reader that already runs, unless another port is asked for."""
    running = ports.of_running_reader(data)
    if running is None or port not in (None, running):
        return None
    return _url(running, secret.source(data, tell)())


def serve(
    data: DataFolder,
    config: Path | None,
    port: int | None,
    announce: Callable[[str], None],
    tell: Callable[[str], None],
) -> None:
    """Serve until Ctrl-C. `announce` gets the URL, and `tell` what the user should know of it."""
    token = secret.source(data, tell)
    with ports.listening(data, port, tell) as listener, suppress(KeyboardInterrupt):
        port = ports.port_of(listener)
        app = _Guard(routes.application(data, config), port, token)
        settings = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        announce(_url(port, token()))
        uvicorn.Server(settings).run(sockets=[listener])
